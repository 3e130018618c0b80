"""A variational autoencoder (Kingma and Welling 2014) of particles' portraits."""

import math
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import TensorDataset

from cellwarden.arrays import Numbers
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Recipe, train_network

_LATENT = 16
_WIDTH = 96
_BATCH = 256
_STEPS = 3000
_MOST_EPOCHS = 40
"""More would learn a few references by heart, and every new run would seem strange."""
_NOISE = 0.2
"""The decoder's standard deviation, as a share of each value's. It sets how much detail counts."""


class Perceptron(nn.Module):
    """With a straight path beside it, so that inputs unlike the training set stay apart."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.straight = nn.Linear(inputs, outputs)
        self.bent = nn.Sequential(
            *(nn.Linear(inputs, _WIDTH), nn.SiLU()),
            *(nn.Linear(_WIDTH, _WIDTH), nn.SiLU()),
            nn.Linear(_WIDTH, outputs),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.straight(inputs) + self.bent(inputs)
        return outputs


class Autoencoder(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, portraits: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", portraits.mean(dim=0))
        self.register_buffer("spread", portraits.std(dim=0).clamp(min=0.15))
        self.encoder = Perceptron(portraits.shape[1], 2 * _LATENT)
        self.decoder = Perceptron(_LATENT, portraits.shape[1])

    def forward(self, portraits: Tensor) -> Tensor:
        """Each particle's two terms of the negative evidence lower bound."""
        scaled = (portraits - self.centre) / self.spread
        mean, log_spread = self.encoder(scaled).chunk(2, dim=1)
        spread = log_spread.clamp(max=2).exp()
        rebuilt = self.decoder(mean + spread * torch.randn_like(mean))
        misfit = ((rebuilt - scaled) / _NOISE).square().sum(dim=1) / 2
        divergence = ((mean.square() + spread.square() - 1) / 2 - spread.log()).sum(dim=1)
        return torch.stack([misfit, divergence], dim=1)

    def codes(self, portraits: Tensor) -> Tensor:
        """The latent mean, and the logarithm of what it fails to rebuild."""
        scaled = (portraits - self.centre) / self.spread
        mean = self.encoder(scaled)[:, :_LATENT]
        misfit = (self.decoder(mean) - scaled).square().mean(dim=1, keepdim=True)
        return torch.cat([mean, (misfit + 1e-4).log()], dim=1)


def train_autoencoder(
    portraits: Numbers, *, seed: int, progress: Progress, logs: Path | None, effort: float
) -> Autoencoder:
    inputs = torch.from_numpy(portraits)
    recipe = Recipe(
        partial(Autoencoder, inputs),
        _evidence,
        partial(torch.optim.AdamW, lr=5e-3, fused=True),
        epochs=min(math.ceil(effort * _STEPS * _BATCH / len(inputs)), _MOST_EPOCHS),
        batch_size=_BATCH,
    )
    nothing = TensorDataset(inputs[:0], inputs[:0])
    network = train_network(
        recipe, TensorDataset(inputs, inputs), nothing, seed=seed, progress=progress, logs=logs
    )
    assert isinstance(network.module, Autoencoder)
    return network.module


def _evidence(terms: Tensor, _: Tensor) -> dict[str, Tensor]:
    misfit, divergence = terms.mean(dim=0)
    return {"loss": misfit + divergence, "misfit": misfit, "divergence": divergence}
