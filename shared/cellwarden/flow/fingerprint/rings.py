"""A linear second opinion from rings around the particle.

It cannot learn a few examples by heart as the convolutions do, so it carries the rare classes.
"""

import numpy as np
import torch
from torch import Tensor, nn

from cellwarden.arrays import Numbers
from cellwarden.flow.fingerprint.network import objective
from cellwarden.flow.fingerprint.scatter import class_scatter
from cellwarden.flow.fingerprint.variation import varied

_RINGS, _PENALTY = 8, 15.0


class Rings(nn.Module):
    """Light, shade and grain in each ring, and how far from round the rings are."""

    def __init__(self, side_px: int) -> None:
        super().__init__()
        along = torch.arange(side_px) - (side_px - 1) / 2
        y, x = (axis.flatten() for axis in torch.meshgrid(along, along, indexing="ij"))
        radius, angle, step = torch.hypot(x, y), torch.atan2(y, x), side_px / 2 / (_RINGS + 0.5)
        rings = torch.exp(-(((radius[:, None] / step - torch.arange(_RINGS)) / 0.75) ** 2))
        self.rings = rings / rings.sum(dim=0)
        self.waves = torch.cat(
            [
                self.rings * wave(n * angle)[:, None]
                for wave in (torch.cos, torch.sin)
                for n in (1, 2, 3, 4)
            ],
            dim=1,
        )
        # With one channel, a product with a band is much quicker than a convolution.
        self.box = ((along[:, None] - along).abs() <= 1) / 3
        self.boxes = self.box @ self.box @ self.box

    def forward(self, tiles: Tensor) -> Tensor:
        grey = tiles.mean(dim=1, keepdim=True)
        soft, softer = self.box @ grey @ self.box, self.boxes @ grey @ self.boxes
        grain, spots = grey - soft, soft - softer
        parts = [
            tiles.relu(),
            (-tiles).relu(),
            grain.abs(),
            grain * grain,
            spots.relu(),
            (-spots).relu(),
        ]
        maps = torch.cat(parts, dim=1).flatten(2)
        cos, sin = (grey.flatten(1) @ self.waves).square().chunk(2, dim=1)
        figures = [
            (maps @ self.rings).flatten(1),
            (cos + sin).sqrt(),
            maps.amax(dim=2),
            maps.mean(dim=2),
        ]
        return (torch.cat(figures, dim=1) + 1e-4).sqrt()


def measure(tiles: Numbers, seed: int) -> Tensor:
    """2 × particles × features: of the tiles, and of a varied copy."""
    rings, batches = Rings(tiles.shape[-1]), torch.split(torch.from_numpy(tiles), 64)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        pairs = [torch.stack([rings(b.float()), rings(varied(b.float()))]) for b in batches]
    return torch.cat(pairs, dim=1)


def discriminant(measured: Tensor, members: Numbers) -> nn.Linear:
    """Fisher's, with every class as common. It needs few examples, but sorted ones."""
    features = measured.flatten(0, 1).double().numpy()
    means, scatter = class_scatter(features, np.tile(members, (2, 1)) + 1e-9)
    slopes = np.linalg.solve(scatter, (means - means.mean(axis=0)).T).T
    offsets = -(slopes * (means + means.mean(axis=0))).sum(axis=1) / 2
    linear = nn.Linear(*slopes.T.shape)
    linear.load_state_dict({"weight": torch.tensor(slopes), "bias": torch.tensor(offsets)})
    return linear


def regress(measured: Tensor, mixes: Numbers, weights: Numbers) -> nn.Linear:
    """Ridge logistic regression with the network's objective, which can learn from mixtures."""
    features = measured.flatten(0, 1)
    mean, spread = features.mean(dim=0), features.std(dim=0) + 1e-3
    standard, own = (features - mean) / spread, torch.from_numpy(mixes).repeat(2, 1)
    weight = torch.from_numpy(weights / weights.mean()).float().repeat(2)
    wanted = {"composition": own, "overall": weight @ own / len(own), "weight": weight}
    linear = nn.Linear(len(mean), own.shape[1])
    for parameter in linear.parameters():
        nn.init.zeros_(parameter)
    optimiser = torch.optim.LBFGS(
        linear.parameters(), max_iter=100, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = objective(linear(standard), wanted)["loss"]
        total = total + _PENALTY / len(mixes) * linear.weight.square().sum() / 2
        torch.autograd.backward(total)
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    with torch.no_grad():
        linear.weight /= spread
        assert linear.bias is not None
        linear.bias.sub_(linear.weight @ mean)
    return linear
