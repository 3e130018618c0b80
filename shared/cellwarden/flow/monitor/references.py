"""Measures the reference runs, each as if it were new."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import kmeans_plusplus

from cellwarden.arrays import Ints, Numbers
from cellwarden.flow.monitor.baseline import Baseline
from cellwarden.flow.monitor.card import FEWEST_PARTICLES, FEWEST_REFERENCES
from cellwarden.flow.monitor.familiar import Familiar
from cellwarden.flow.monitor.gaussians import Gaussians
from cellwarden.flow.monitor.limits import Limits, gain_scale
from cellwarden.flow.monitor.newcomers import newcomers
from cellwarden.flow.monitor.runs import Seen
from cellwarden.flow.monitor.traits import Traits
from cellwarden.learning.contract import Progress

_FOLDS = 10
_MOST_POINTS = 40_000
_MOST_REGIONS = 48
_POINTS_A_REGION = 600
_IRREGULAR_SHARE = 0.2


def baseline(
    codes: Sequence[Numbers],
    traits: Sequence[Traits],
    marks: Numbers,
    *,
    seed: int,
    progress: Progress,
) -> Baseline:
    """From `FEWEST_REFERENCES` runs or more, each with its particles in random order."""
    counts = np.array([len(run) for run in codes])
    regions = int(np.clip(counts.sum() // _POINTS_A_REGION, 4, _MOST_REGIONS))
    rng = np.random.default_rng(seed)

    def fitted(runs: Ints) -> Familiar:
        points = rng.permutation(np.concatenate([codes[run] for run in runs]))[:_MOST_POINTS]
        starts, _ = kmeans_plusplus(points[:5000], regions, random_state=int(rng.integers(2**31)))
        return Familiar.of(Gaussians.fitted(points, starts), [codes[run] for run in runs])

    # A mixture fits the particles that made it too well, even after their sums are taken out.
    rungs, folds = _rungs(counts), np.arange(len(codes)) % _FOLDS
    gains = np.full((len(codes), len(rungs)), np.nan)
    for fold in np.unique(folds):
        others = fitted(np.flatnonzero(folds != fold))
        reached = (folds == fold)[:, None] & (counts[:, None] >= rungs)
        for run, rung in np.argwhere(reached).tolist():
            progress(fold / (folds.max() + 1), "comparing the references")
            gains[run, rung] = gain_scale(newcomers(codes[run][: rungs[rung]], others).gain)

    familiar = fitted(np.arange(len(codes)))
    irregularity = np.concatenate([run.irregularity for run in traits])
    irregular = float(np.quantile(irregularity, 1 - _IRREGULAR_SHARE))
    seen = [Seen.of(*run, familiar.mixture, irregular) for run in zip(traits, codes, strict=True)]
    measures, sampling = np.stack([(run.measures(), run.sampling()) for run in seen], axis=1)
    return Baseline(familiar, irregular, marks, Limits(counts, measures, sampling, gains, rungs))


def _rungs(counts: Ints) -> Ints:
    """Sample sizes about a factor of 2 apart, up to one that three references in four reach."""
    top = np.sort(counts)[min(len(counts) // 4, len(counts) - FEWEST_REFERENCES)]
    steps = 1 + int(np.ceil(np.log2(top / FEWEST_PARTICLES)))
    return np.unique(np.geomspace(FEWEST_PARTICLES, top, steps).round().astype(np.intp))
