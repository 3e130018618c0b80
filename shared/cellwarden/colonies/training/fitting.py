"""Fits a detector's SVM, with a grid search over C and γ.

Its vectors are a few hundred cluster centres (the reduced SVM of Lee and Mangasarian), so that
neither fitting nor detecting slows down as the marks grow.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.linalg import solve

from cellwarden.arrays import Floats, Numbers
from cellwarden.colonies.detectors.svm import Svm

_VECTORS = 400
_GAMMAS, _CS = (0.3, 0.8), (1, 20)
"""γ is in units of one over the number of features."""
_BIAS = -1
"""What is unlike every vector gets the bias alone, and must not be a detection."""
_FOLDS, _MOST_IN_SEARCH, _NEWTON_STEPS = 3, 15_000, 25


def fit(features: Numbers, answers: Numbers, groups: Numbers, start: Svm | None = None) -> Svm:
    """The rows are in random order. The search never splits a group between its folds.

    From a `start`, only a correction to it is learned, so that a few marks cannot undo it.
    """
    rows, folds = np.arange(len(answers))[:_MOST_IN_SEARCH], folds_of(groups[:_MOST_IN_SEARCH])
    offsets = start.margins(features) if start else np.full(len(answers), _BIAS, float)
    plain = 1 / np.sqrt(features.shape[1]) / (features.std(axis=0) + 1e-3)
    scales = [start.scale] if start else [plain * np.sqrt(gamma) for gamma in _GAMMAS]

    def solved(seen: Numbers, centres: Numbers, scale: Numbers, c: float) -> Svm:
        blank = Svm(scale, (centres * scale).astype(np.float32), np.zeros(len(centres)), 0)
        return _weighed(blank, features[seen], answers[seen], offsets[seen], c)

    def rough(seen: Numbers, scale: Numbers, c: float) -> Svm:
        return solved(seen, features[seen[: _VECTORS // 2]], scale, c)

    def errors(setting: tuple[Numbers, float]) -> int:
        wrong = 0
        for fold in np.unique(folds):
            svm, held = rough(rows[folds != fold], *setting), rows[folds == fold]
            margins = svm.margins(features[held]) + offsets[held]
            wrong += int(np.count_nonzero((margins > 0) != answers[held]))
        return wrong

    scale, c = min(product(scales, _CS), key=errors)
    # Only what lies near the boundary or beyond it shapes an SVM, so the vectors go there.
    margins = rough(rows, scale, c).margins(features) + offsets
    hard = features[np.argsort(np.where(answers, margins, -margins))]
    centres = _centres(hard[: max(len(hard) // 5, 4 * _VECTORS)] * scale) / scale
    svm = solved(np.arange(len(answers)), centres, scale, c)
    if not start:
        return replace(svm, bias=_BIAS)
    vectors, weights = (
        np.vstack([start.vectors, svm.vectors]),
        np.append(start.weights, svm.weights),
    )
    return replace(start, vectors=vectors, weights=weights)


def folds_of(groups: Numbers) -> Numbers:
    return np.unique(groups, return_inverse=True)[1] % _FOLDS


def _centres(points: Numbers) -> Numbers:
    from sklearn.cluster import KMeans

    distinct = np.unique(points.round(2), axis=0)
    if len(distinct) < 2 * _VECTORS:
        return np.asarray(distinct[:: 1 + (len(distinct) > _VECTORS)])
    clusters = KMeans(_VECTORS, init="random", n_init=1, max_iter=10, random_state=0)
    return np.asarray(clusters.fit(distinct).cluster_centers_)


def _weighed(svm: Svm, features: Numbers, answers: Numbers, offsets: Numbers, c: float) -> Svm:
    """Minimises wᵀKw + C Σ max(0, 1 - y f)² by Newton's method (Keerthi and DeCoste)."""
    design = svm.kernel(features).astype(np.float64)
    signs, size = np.where(answers, 1.0, -1.0), design.shape[1]
    prior = 1e-3 * np.eye(size) + svm.kernel(svm.vectors / svm.scale)
    weights: Floats = np.zeros(size)
    values = offsets
    for _ in range(_NEWTON_STEPS):
        active = signs * values < 1
        rows, wanted = design[active], (signs - offsets)[active]
        step = solve(prior / c + rows.T @ rows, rows.T @ wanted, assume_a="sym") - weights
        change = design @ step
        lengths = 0.5 ** np.arange(6)
        costs = [
            (weights + t * step) @ prior @ (weights + t * step)
            + c * np.square((1 - signs * (values + t * change)).clip(0)).sum()
            for t in lengths
        ]
        length = lengths[np.argmin(costs)]
        weights, values = weights + length * step, values + length * change
        if np.abs(change).max() < 0.02:
            break
    return replace(svm, weights=weights.astype(np.float32))
