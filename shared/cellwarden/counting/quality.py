"""Reasons to doubt a count."""

from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells

Flag = Literal["saturated", "out of focus", "too dense"]

_MOST_SATURATED, _LEAST_SHARPNESS, _MOST_BURIED = 0.3, 0.5, 0.22
_FEW = 5
_SAMPLE = 500


def flags(pixels: Numbers, cells: Cells, ceiling: float | None) -> tuple[Flag, ...]:
    if not len(cells):
        clipped = ceiling is not None and np.mean(pixels[::4, ::4] >= ceiling) > _MOST_SATURATED
        return ("saturated",) if clipped else ()
    some = cells[np.arange(0, len(cells), -(-len(cells) // _SAMPLE))]
    found: dict[Flag, bool] = {
        "saturated": saturated_share(pixels, some, ceiling) > _MOST_SATURATED,
        "out of focus": sharpness(pixels, some) < _LEAST_SHARPNESS,
        # Among few cells, one clump can bury a large share by chance.
        "too dense": buried_share(cells) > _MOST_BURIED + 1.5 / len(cells) ** 0.5,
    }
    return tuple(flag for flag, raised in found.items() if raised)


def saturated_share(pixels: Numbers, cells: Cells, ceiling: float | None) -> float:
    """Of the cells. With no known ceiling, several must share the image's highest value."""
    middles = np.median(_ring(pixels, cells, 0.25), axis=1)
    if ceiling is None:
        clipped = np.sum(middles >= pixels.max())
        return float(clipped / len(cells)) if clipped >= _FEW else 0
    # JPEG ripples a plateau.
    return float(np.mean(middles >= ceiling - 0.02 * (ceiling - float(pixels.min()))))


def sharpness(pixels: Numbers, cells: Cells) -> float:
    """How much of a cell's contrast is lost across its outline, on its freest side.

    Some cells in a dome are always off the focal plane, so the sharper ones speak for the image.
    """
    inner, outer = _ring(pixels, cells, 0.75), _ring(pixels, cells, 1.25)
    ground = np.quantile(_ring(pixels, cells, 1.75), 0.25, axis=1)
    contrast = np.maximum(_ring(pixels, cells, 0.25).mean(axis=1) - ground, 1e-30)
    return float(np.quantile(np.quantile(inner - outer, 0.7, axis=1) / contrast, 0.75))


def buried_share(cells: Cells) -> float:
    """The share of cells that overlap two others, and so may hide more."""
    if len(cells) < _FEW:
        return 0
    diameters = cells.diameters_px
    distances, nearest = KDTree(cells.centres).query(cells.centres, [2, 3])
    overlapping = distances < 0.85 * (diameters[:, None] + diameters[nearest]) / 2
    return float(overlapping.all(axis=1).mean())


def _ring(pixels: Numbers, cells: Cells, share: float) -> Numbers:
    """Cells × corners: the pixels under each outline, once it is scaled by `share`."""
    points = cells.centres[:, None] + share * (cells.outlines - cells.centres[:, None])
    x, y = np.moveaxis(np.clip(np.rint(points), 0, np.subtract(pixels.shape[::-1], 1)), -1, 0)
    values: Numbers = pixels[y.astype(int), x.astype(int)].astype(np.float64)
    return values
