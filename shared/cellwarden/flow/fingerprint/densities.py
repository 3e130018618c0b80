"""Densities of points in a plane, for contour plots."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from cellwarden.arrays import Numbers
from cellwarden.flow.fingerprint.card import Extent

GRID = 96


def extent_of(points: Numbers) -> Extent:
    """A box with a margin around all but the strays."""
    low, high = np.quantile(points, [0.002, 0.998], axis=0)
    margin = 0.15 * (high - low) + 1e-3
    (left, bottom), (right, top) = (low - margin).tolist(), (high + margin).tolist()
    return left, right, bottom, top


def axes(extent: Extent) -> tuple[Numbers, Numbers]:
    """The x of each column of a density, and the y of each row."""
    middles = (np.arange(GRID) + 0.5) / GRID
    left, right, bottom, top = extent
    return left + middles * (right - left), bottom + middles * (top - bottom)


def density(points: ArrayLike, extent: Extent) -> Numbers:
    """The share of the points in each square, bottom row first, smoothed by a Gaussian kernel."""
    x, y = np.reshape(points, (-1, 2)).T
    grid, _, _ = np.histogram2d(y, x, GRID, [extent[2:], extent[:2]])
    if not len(x):
        return grid
    # Scott's rule would merge the two humps of a mixed sample, so a few squares are the most.
    spreads = GRID * np.array(
        [x.std() / (extent[1] - extent[0]), y.std() / (extent[3] - extent[2])]
    )
    across, up = np.clip(spreads * len(x) ** (-1 / 6), 1.2, 3.5)
    return cv2.GaussianBlur(
        grid / len(x), (0, 0), across, sigmaY=up, borderType=cv2.BORDER_CONSTANT
    )


def levels(grid: Numbers, shares: Sequence[float]) -> list[float]:
    """For each share, the height of the contour that encloses it."""
    heights = np.sort(grid, axis=None)[::-1]
    enclosed = np.cumsum(heights)
    return [float(heights[np.searchsorted(enclosed, share * enclosed[-1])]) for share in shares]
