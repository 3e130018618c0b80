"""The fingerprint network, and how it learns from mixtures."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellwarden.flow.fingerprint.variation import varied

_STAGES = ((32, 0), (48, 1), (96, 0))
"""The width after each halving, and the convolutions that follow it."""
FEATURES = _STAGES[-1][0]
"""The last columns of `describe`, from which the classes are read."""


def _layer(before: int, after: int, size: int = 3, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(before, after, size, stride, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]


class Classifier(nn.Module):
    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList()
        for width, more in _STAGES:
            layers = _layer(channels, width, 3 if self.stages else 4, 2)
            layers += [part for _ in range(more) for part in _layer(width, width)]
            self.stages.append(nn.Sequential(*layers))
            channels = width
        self.head = nn.Linear(FEATURES, classes)

    def describe(self, tiles: Tensor) -> Tensor:
        """The mean of every stage's channels. The early ones keep what no class needed."""
        means = []
        for stage in self.stages:
            tiles = stage(tiles)
            means.append(functional.adaptive_avg_pool2d(tiles, 1).flatten(1))
        return torch.cat(means, dim=1)

    def forward(self, tiles: Tensor) -> Tensor:
        if self.training:
            with torch.autocast(tiles.device.type, enabled=False):
                tiles = varied(tiles.float())
        for stage in self.stages:
            tiles = stage(tiles)
        logits: Tensor = self.head(tiles.mean(dim=(2, 3)))
        return logits


def objective(logits: Tensor, wanted: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The log loss of naming a particle's control, if the softmax is each class's density.

    `composition` is that of the control, and `overall` that of what it was drawn from. With
    pure controls this is the cross-entropy, with the classes' frequencies taken out of the logits.
    """
    densities = logits.softmax(dim=1) + 2e-3
    own, overall = ((densities * wanted[name]).sum(dim=1) for name in ("composition", "overall"))
    return {"loss": ((overall.log() - own.log()) * wanted.get("weight", 1)).mean()}
