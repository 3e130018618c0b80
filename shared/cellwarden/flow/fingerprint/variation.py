"""Tiles as another run might show them."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from cellwarden.arrays import Numbers

_USUAL_BLUR, _USUAL_CONTRAST, _USUAL_SIZE = 0.3, 1.05, 1.025


def varied(tiles: Tensor) -> Tensor:
    """Each is turned, shifted, and given another focus, contrast and noise, to learn from."""
    count, channels, side, _ = tiles.shape

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape, device=tiles.device)

    def sometimes(chance: float) -> Tensor:
        return torch.rand(count, device=tiles.device) < chance

    # The others keep to whole pixels, and stay as sharp as the tiles that are read later.
    free = sometimes(0.6)
    quarters = 4 * torch.rand(count, device=tiles.device)
    angle = torch.where(free, quarters, quarters.floor()) * math.pi / 2
    cos, sin = torch.stack([angle.cos(), angle.sin()]) * torch.exp(0.02 * normal() * free)
    mirror = 1 - 2 * sometimes(0.5)
    x, y = (0.02 * side * normal(2)).round().T * 2 / side
    affine = torch.stack([cos * mirror, -sin, x, sin * mirror, cos, y], dim=1).view(count, 2, 3)
    tiles = _warped(tiles, affine, "bilinear")
    tiles = tiles.lerp(_blurred(tiles), (0.4 * normal(1, 1, 1)).clamp(-0.8, 1))
    tiles *= torch.exp(0.12 * normal(1, 1, 1) + 0.03 * normal(channels, 1, 1))
    return (
        tiles
        + 0.04
        * normal(1, 1, 1)
        * torch.randn_like(tiles[:8]).repeat(-(-count // 8), 1, 1, 1)[:count]
    )


def drifted(stored: Numbers) -> list[Numbers]:
    """All in another focus, all in another contrast, and all larger, as much as runs differ."""
    tiles = torch.from_numpy(stored).float()
    larger = _warped(tiles, (torch.eye(2, 3) / _USUAL_SIZE).expand(len(tiles), 2, 3), "bicubic")
    changed = tiles.lerp(_blurred(tiles), _USUAL_BLUR), tiles * _USUAL_CONTRAST, larger
    return [one.numpy() for one in changed]


def _warped(tiles: Tensor, affine: Tensor, mode: str) -> Tensor:
    grid = functional.affine_grid(affine, list(tiles.shape), align_corners=False)
    return functional.grid_sample(tiles, grid, mode, align_corners=False)


def _blurred(tiles: Tensor) -> Tensor:
    rows = functional.pad(tiles, (1, 1, 1, 1))
    rows = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
    return (rows[..., :-2, :] + rows[..., 1:-1, :] + rows[..., 2:, :]) / 9
