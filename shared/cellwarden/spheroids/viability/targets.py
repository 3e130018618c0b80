"""What the regression learns: a score for each class, and then the viability if that is known."""

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.spheroids.viability import kernel
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.readout import MIDDLE_PERCENT, UNIT_PERCENT

_STIFF = kernel.RIDGES.index(3)


def targets_of(lessons: Lessons, inputs: Floats, seed: int) -> Floats:
    """A spheroid in a gap counts toward the classes on either side, by how near they are."""
    scores = np.eye(len(lessons.classes))[lessons.targets]
    if (viabilities := lessons.supposed_percent) is None:
        return scores
    if (between := lessons.targets < 0).any():
        ends = np.array([lessons.bands[name] for name in lessons.classes], float)
        nearness = 1 / (np.nanmin(np.abs(viabilities[between, None, None] - ends), axis=2) + 1) ** 2
        scores[between] = nearness / nearness.sum(axis=1, keepdims=True)
    pooled = (viabilities - MIDDLE_PERCENT) / UNIT_PERCENT
    return np.column_stack([scores, _unpooled(pooled, lessons, inputs, seed)])


def _unpooled(pooled: Floats, lessons: Lessons, inputs: Floats, seed: int) -> Floats:
    """Each spheroid is moved from its pool's label by as much as it looks unlike its pool.

    A label is only the pool's mean. Taken as each one's own, it would teach that the differences
    within a pool mean nothing, and that what a pool shares, such as its light, means much.
    """
    groups = np.unique([member.group or "" for member in lessons.members], return_inverse=True)[1]
    pool = np.unique([groups, pooled], axis=1, return_inverse=True)[1]
    first = next(kernel.stages(inputs, pooled[:, None], seed)).predict(inputs)[_STIFF, :, 0]
    own: Floats = pooled + first - (np.bincount(pool, first) / np.bincount(pool))[pool]
    return own
