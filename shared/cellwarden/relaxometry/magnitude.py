"""A first guess at the signs of magnitude data."""

import numpy as np

from cellwarden.arrays import Floats


def guess_signed(rms: Floats, floor: float) -> Floats:
    """With no model yet: negate each column up to the point that leaves it smoothest."""
    size: Floats = np.sqrt(np.maximum(rms**2 - floor, 0))
    if len(size) < 3:
        return size
    null = size.argmin(axis=0)
    # A recovery from saturation starts near zero and may have no negative point at all.
    starts_at_zero = size[0] < 0.1 * size.max(axis=0)
    first_positive = np.stack([np.where(starts_at_zero, 0, null), null, null + 1])
    candidates = np.where(np.arange(len(size))[:, None] < first_positive[:, None, :], -size, size)
    roughness = np.sum(np.diff(candidates, min(3, len(size) - 1), axis=1) ** 2, axis=1)
    smoothest: Floats = candidates[roughness.argmin(axis=0), :, np.arange(null.size)].T
    return smoothest
