"""A linear second opinion from rings around the particle.

It cannot learn a few examples by heart as the convolutions do, so it carries the rare classes.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellwarden.arrays import Numbers
from cellwarden.flow.fingerprint.network import objective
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
        self.box = torch.full((1, 1, 3, 3), 1 / 9)

    def forward(self, tiles: Tensor) -> Tensor:
        grey = tiles.mean(dim=1, keepdim=True)
        soft = functional.conv2d(grey, self.box, padding=1)
        softer = functional.conv2d(
            functional.conv2d(soft, self.box, padding=1), self.box, padding=1
        )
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


def regress(rings: Rings, tiles: Numbers, mixes: Numbers, weights: Numbers, seed: int) -> nn.Linear:
    """Ridge logistic regression on the tiles and a varied copy, with the network's objective."""
    batches = torch.split(torch.from_numpy(tiles), 256)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        plain = [rings(batch.float()) for batch in batches]
        features = torch.cat([*plain, *(rings(varied(batch.float())) for batch in batches)])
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
        total = total + _PENALTY / len(tiles) * linear.weight.square().sum() / 2
        torch.autograd.backward(total)
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    with torch.no_grad():
        linear.weight /= spread
        assert linear.bias is not None
        linear.bias.sub_(linear.weight @ mean)
    return linear
