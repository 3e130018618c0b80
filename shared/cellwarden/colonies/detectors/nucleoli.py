"""Nucleoli: dark ovals of 3 to 6 µm."""

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors.blobs import dark_blobs
from cellwarden.colonies.detectors.sampling import Block, Candidates

_NEIGHBOURS = 64
"""In row order, how many later blobs may still lie in the same nucleolus."""


def candidates(block: Block) -> Candidates:
    return dark_blobs(block, 1)


def distinct(found: Candidates) -> Numbers:
    """N × 3: x, y and the radius. A large, flat nucleolus has two peaks, which are merged."""
    circles = np.column_stack([found.points, found.radius_px])
    kept = np.ones(len(circles), bool)
    for ahead in range(1, min(_NEIGHBOURS, len(circles))):
        first, second = circles[:-ahead], circles[ahead:]
        apart = np.hypot(*(first[:, :2] - second[:, :2]).T)
        near = apart < 0.68 * (first[:, 2] + second[:, 2])
        for one in np.flatnonzero(near & kept[:-ahead] & kept[ahead:]):
            circles[one] = (circles[one] + circles[one + ahead]) / 2
            kept[one + ahead] = False
    return circles[kept]
