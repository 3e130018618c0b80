"""How far from every class a sample must lie to be called unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import fdtri

from cellwarden.learning.clusters import Clusters
from cellwarden.learning.contract import Lesson
from cellwarden.learning.discriminant import Discriminant, fit_discriminant
from cellwarden.learning.splits import Split

_KEPT = 0.965
"""The share of a class's own samples that should fall inside its limit. About 98% then do."""
_LEAST_FREEDOM = 3
"""A fold with less has no spread to measure the held-out samples by."""
# Only a wide gap that no day or donor explains is closed to new samples.
_fit = partial(fit_discriminant, pooling=20, clusters=Clusters(clear=0.93, groups=3))


@dataclass(frozen=True)
class Gate:
    clouds: Discriminant
    limit: float


def fit_gate(lesson: Lesson, folds: Sequence[Split]) -> Gate:
    """The limit that theory gives, widened where held-out samples lie further than it expects."""
    clouds = _fit(lesson)
    distances = clouds.distances(lesson.inputs)
    seen, (count, kinds) = distances.min(axis=1), distances.shape
    # A feature that never varies adds nothing to a distance, so count those that do.
    features = lesson.inputs.shape[2]
    unbiased = count / max(count - kinds, 1)
    live = float(np.clip(np.minimum(seen, 4 * features + 10).mean() * unbiased, 1, features))
    median, limit = live * fdtri(live, clouds.freedom, [0.5, _KEPT])

    nearest: list[float] = []
    for train, test in folds:
        held = test[np.isin(lesson.targets[test], lesson.targets[train])]
        if held.size and train.size - np.unique(lesson.targets[train]).size >= _LEAST_FREEDOM:
            others = _fit(lesson.subset(train))
            nearest += others.distances(lesson.inputs[held]).min(axis=1).tolist()
    if nearest:
        limit *= max(1, np.median(nearest) / median)
        # Rounding down keeps one wild training sample from opening the gate to everything.
        limit = max(limit, min(np.quantile(nearest, _KEPT, method="lower"), 4 * limit))
    return Gate(clouds, float(limit))
