"""Z′: how well a plate's positive and negative controls are told apart."""

import numpy as np
from numpy.typing import ArrayLike

from cellwarden.dose.results import ZPrime

_DRAWS = 4000


def z_prime(negatives: ArrayLike, positives: ArrayLike) -> ZPrime | None:
    """1 − 3(σ₊ + σ₋)/|μ₊ − μ₋|, or None without two of each whose means differ.

    The interval is from generalised pivots, for normal scatter.
    """
    groups = [np.asarray(group, float) for group in (negatives, positives)]
    if min(map(len, groups)) < 2 or groups[0].mean() == groups[1].mean():
        return None
    counts, means, spreads = np.array([[len(g), g.mean(), g.std(ddof=1)] for g in groups]).T
    value = 1 - 3 * spreads.sum() / np.ptp(means)
    rng = np.random.default_rng(0)
    spreads = spreads * np.sqrt((counts - 1) / rng.chisquare(counts - 1, (_DRAWS, 2)))
    means = rng.normal(means, spreads / np.sqrt(counts))
    low, high = np.quantile(1 - 3 * spreads.sum(axis=1) / np.ptp(means, axis=1), [0.025, 0.975])
    return ZPrime(
        z_prime=value,
        interval=(low, high),
        quality="excellent" if value >= 0.5 else "marginal" if value > 0 else "unusable",
        negatives=len(groups[0]),
        positives=len(groups[1]),
    )
