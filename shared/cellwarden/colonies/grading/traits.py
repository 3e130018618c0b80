"""A few fixed measures of a tile, by which one that is unlike the training data is noticed."""

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.grading.patches import in_deviations
from cellwarden.colonies.grading.tiles import Tiles

_OCTAVES, _BATCH = 4, 64
_LEAST_DEVIATIONS = np.array([0.5, 0.08, 0.1, *[0.15] * _OCTAVES, 0.15, 0.1, 0.06], np.float32)
"""No class counts as tighter than this in a trait, even if all its tiles have no crack."""


def traits(tiles: Tiles) -> Numbers:
    """The roots of the three features, then ln of the power in each octave, the skew, ln of the
    kurtosis, and how much the edges share one direction. A quarter turn changes none."""
    if len(tiles) > _BATCH:
        return np.concatenate([traits(tiles[n : n + _BATCH]) for n in range(0, len(tiles), _BATCH)])
    level = pixels = in_deviations(tiles.patches)
    columns = []
    for _ in range(_OCTAVES):
        a, b, c, d = (level[:, y::2, x::2] for y in (0, 1) for x in (0, 1))
        finer, level = level, (a + b + c + d) / 4
        columns.append(np.log(np.maximum(_mean(finer * finer) - _mean(level * level), 0) + 1e-3))
    squares = pixels * pixels
    columns += [np.arcsinh(_mean(squares * pixels)), np.log(_mean(squares * squares) + 0.1)]
    falling = pixels[:, 1:, 1:] - pixels[:, :-1, :-1]
    rising = pixels[:, :-1, 1:] - pixels[:, 1:, :-1]
    first, second, mixed = _mean(falling**2), _mean(rising**2), _mean(falling * rising)
    columns.append(np.hypot(first - second, 2 * mixed) / (first + second + 1e-6))
    return np.column_stack([np.sqrt(tiles.features), *columns]).astype(np.float32)


def for_gate(values: Numbers) -> Numbers:
    """Traits with their variances, as a gate takes them."""
    return np.stack([values, np.broadcast_to(_LEAST_DEVIATIONS**2, values.shape)], axis=1)


def _mean(pixels: Numbers) -> Numbers:
    means: Numbers = pixels.mean(axis=(1, 2))
    return means
