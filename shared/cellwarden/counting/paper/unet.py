"""The paper's U-Net. It gives the order of the layers, but no widths."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from cellwarden.counting.paper.frames import Kind

_UP_CONVOLUTIONS = 3


class Unet(nn.Module):
    """From grey tiles to the logits of each `Kind`, at every pixel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(_UP_CONVOLUTIONS + 1)]
        rising = list(pairwise(reversed(widths)))
        self.contracting = nn.ModuleList(_level(*both) for both in pairwise([1, *widths]))
        self.doubling = nn.ModuleList(nn.ConvTranspose2d(*both, 2, stride=2) for both in rising)
        self.extending = nn.ModuleList(_level(*both) for both in rising)
        self.classes = nn.Conv2d(width, len(Kind), 1)
        # Most pixels are background, which a short training should not have to find out.
        self.classes.bias = nn.Parameter(3.0 * (torch.arange(len(Kind)) == Kind.BACKGROUND.value))

    def forward(self, tiles: Tensor) -> Tensor:
        skipped: list[Tensor] = []
        for level in self.contracting:
            skipped.append(level(max_pool2d(skipped[-1], 2) if skipped else tiles))
        features = skipped.pop()
        for double, level in zip(self.doubling, self.extending, strict=True):
            features = level(torch.cat([skipped.pop(), double(features)], dim=1))
        logits: Tensor = self.classes(features)
        return logits


def _level(before: int, after: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in (before, after):
        convolution = nn.Conv2d(channels, after, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
