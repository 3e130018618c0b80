"""How far from every class a sample must lie to be called unknown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from cellwarden.learning.contract import Lesson
from cellwarden.learning.discriminant import Discriminant, fit_discriminant
from cellwarden.learning.splits import Split

_KEPT = 0.965
"""The share of a class's own samples that should fall inside its limit. About 98% then do."""
_POOLING = 20


@dataclass(frozen=True)
class Gate:
    clouds: Discriminant
    limit: float


def fit_gate(lesson: Lesson, folds: Sequence[Split]) -> Gate:
    """The limit that theory gives, widened where held-out samples lie further than it expects."""
    clouds = fit_discriminant(lesson, pooling=_POOLING)
    member = np.unique(lesson.targets, return_inverse=True)[1]
    seen = clouds.distances(lesson.inputs)[np.arange(len(member)), member]
    # A feature that never varies adds nothing to a distance, so count those that do.
    features = lesson.inputs.shape[2]
    unbiased = len(member) / max(len(member) - member.max() - 1, 1)
    live = float(np.clip(np.minimum(seen, 4 * features + 10).mean() * unbiased, 1, features))
    median, limit = live * fdtri(live, clouds.freedom, [0.5, _KEPT])

    nearest: list[float] = []
    for train, test in folds:
        held = test[np.isin(lesson.targets[test], lesson.targets[train])]
        if held.size and train.size:
            others = fit_discriminant(lesson.subset(train), pooling=_POOLING)
            nearest += others.distances(lesson.inputs[held]).min(axis=1).tolist()
    if nearest:
        limit *= max(1, np.median(nearest) / median)
        # Rounding down keeps one wild training sample from opening the gate to everything.
        limit = max(limit, min(np.quantile(nearest, _KEPT, method="lower"), 4 * limit))
    return Gate(clouds, float(limit))
