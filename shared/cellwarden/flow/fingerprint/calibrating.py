"""From how held-out particles were read to what `shares` needs, and to a score."""

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.flow.fingerprint.card import Calibration, Pool
from cellwarden.flow.fingerprint.controls import Material, evenly
from cellwarden.flow.fingerprint.placing import BINS_IN_A_CLASS
from cellwarden.flow.fingerprint.shares import Mixture, histogram
from cellwarden.learning import evaluation
from cellwarden.learning.classifier_card import Accuracy
from cellwarden.learning.runtime import log_softmax

_LIMIT_SPREADS = 2.7
_RUN = 100
"""A group of this many particles shows how a whole run can differ."""
_TEMPERATURES = np.exp(np.linspace(-1, 2, 31))


def compositions(material: Material, probabilities: Numbers) -> Floats:
    """Of each particle's control, with the shares that nobody measured estimated.

    Particles that look more like a class than half of its members do are taken to be of it. How
    many of those a control has says how much of the class it holds.
    """
    rows, pool = np.unique(np.nan_to_num(material.measured, nan=-1), axis=0, return_inverse=True)
    assumed, found = evenly(material.measured), np.empty(rows.shape)
    for index, looks in enumerate(probabilities.T):
        own = material.labels == index
        typical = looks >= np.quantile(looks[own], 1 - assumed[own, index].mean() / 2)
        found[:, index] = (np.bincount(pool, typical) + 0.1) / np.bincount(pool)
    return evenly(material.measured, found[pool])


def temperature(logits: Numbers, mixes: Floats) -> float:
    """The one that makes each particle's control most probable, with every class as common."""
    weights = (mixes / mixes.sum(axis=0)).sum(axis=1)
    overall = weights @ mixes

    def loss(value: float) -> float:
        densities = np.exp(log_softmax(logits / value)) + 1e-3
        return float(weights @ np.log(densities @ overall / (densities * mixes).sum(axis=1)))

    return float(min(_TEMPERATURES, key=loss))


def limit(distances: Numbers) -> float:
    """The distance past which a particle fits no class. It turns away at most 4% of these.

    It comes from the bulk of the distances, since clumps and debris in the controls make the tail.
    """
    median, upper, most = np.quantile(distances, [0.5, 0.84, 0.96])
    return float(max(median * (upper / median) ** _LIMIT_SPREADS, most))


def calibration(readings: Ints, mixes: Floats, groups: Ints) -> Calibration:
    """`readings` are the particles' bins, and then their bins under each drift."""
    known = readings[0] >= 0
    readings, mixes, groups = readings[:, known], mixes[known], groups[known]
    bins, count = readings[0], mixes.shape[1]
    rows, pool = np.unique(mixes.round(6), axis=0, return_inverse=True)
    pools = [_pool(row, readings[:, pool == n], groups[pool == n]) for n, row in enumerate(rows)]
    plain = Calibration(pools=tuple(pools), run_variance=(0.0,) * count, runs=0)
    mixture, excess = Mixture(plain), []
    for run in np.flatnonzero(np.bincount(groups) >= _RUN):
        own = groups == run
        _, linear, _ = mixture.fit(histogram(bins[own], count))
        misses = linear.T[bins[own]] - mixes[own]
        excess.append(misses.mean(axis=0) ** 2 - misses.var(axis=0) / own.sum())
    if not excess:
        return plain
    variances = np.maximum(np.mean(excess, axis=0), 0).tolist()
    return Calibration(pools=plain.pools, run_variance=variances, runs=len(excess))


def _pool(composition: Floats, readings: Ints, groups: Ints) -> Pool:
    counts = np.array([histogram(bins, len(composition)) for bins in readings])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    is_main = readings[0] // BINS_IN_A_CLASS == composition.argmax()
    sizes = np.unique(groups, return_counts=True)[1]
    return Pool(
        composition=composition.tolist(),
        counts=counts[0].tolist(),
        effective=evaluation.effective_count(is_main, groups),
        # Particles that stand alone are all of one run, for all that is known.
        groups=max(np.count_nonzero(sizes > 1), 1),
        drifts=(shares[1:] - shares[0]).round(5).tolist(),
    )


def score(material: Material, logits: Numbers, bins: Ints, mixes: Floats, folds: int) -> Accuracy:
    """A dead cell in the live control is no error of the network, so purity is taken out."""
    grouping, count = material.grouping, len(material.classes)
    words = f"{folds}-fold cross-validation over {grouping.units.replace('samples', 'particles')}"
    plain = evaluation.score(
        logits,
        bins < 0,
        material.labels,
        grouping.groups,
        validation=words,
        independent=not grouping.warnings,
    )
    if (mixes.max(axis=1) == 1).all():
        return plain
    rates = np.linalg.lstsq(mixes, np.eye(count)[logits.argmax(axis=1)])[0].clip(0)
    rates /= rates.sum(axis=1, keepdims=True)
    confusion = rates * mixes.sum(axis=0)[:, None]
    accuracy = float(confusion.trace() / confusion.sum())
    stretch = 1 / np.linalg.svd(np.unique(mixes, axis=0))[1].min()
    ends = accuracy + stretch * (np.array(plain.accuracy_interval) - plain.accuracy)
    corrected = {
        "accuracy": accuracy,
        "accuracy_interval": ends.clip(0, 1).tolist(),
        "balanced_accuracy": float(rates.diagonal().mean()),
        "confusion": confusion.round().astype(int).tolist(),
        "validation": f"{words}, corrected for the controls' purity",
    }
    return Accuracy(**plain.model_dump() | corrected)
