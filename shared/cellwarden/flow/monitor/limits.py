"""Control limits from the variation between reference runs.

Each measure gets Student's prediction limit for one more run, mean ± t s √(1 + 1/R) for R
references. A score is a run's distance from the mean as a share of that, so every limit lies at 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from cellwarden.arrays import Ints, Numbers
from cellwarden.flow.monitor.runs import MEDIANS

# The chances of a false alarm add up to 2%.
_NEW_KIND = 0.008
_EACH_MEDIAN = 0.0015
_IRREGULAR = 0.004
_ALL_REGIONS = 0.002
_LEAST_SPREAD = 0.01
"""References that happen to agree better than to 1%, or one point, set no tighter limit."""
_LEAST_GAIN_SPREAD = 0.2
"""Chance gains have a long tail, which a few references may not show."""


def gain_scale(gain: float) -> float:
    """On which chance gains are about normal."""
    return float(np.log(gain + 10))


@dataclass(frozen=True)
class Limits:
    """What the references measured, with a row for each."""

    counts: Ints
    measures: Numbers
    sampling: Numbers
    """As `Seen.sampling`, for each reference."""
    gains: Numbers
    """On `gain_scale`, of samples of each size in `rungs`. NaN where the run is smaller."""
    rungs: Ints
    """Rising."""

    def without(self, row: int) -> Limits:
        rows = (self.counts, self.measures, self.sampling, self.gains)
        counts, measures, sampling, gains = (np.delete(values, row, axis=0) for values in rows)
        return Limits(counts, measures, sampling, gains, self.rungs)

    def scores(self, measures: Numbers, gain: float, count: int) -> Numbers:
        """Of the measures, and last of the gain. Only a median can be too low."""
        return np.append(self._of_measures(measures, count), self._of_gain(gain, count))

    def own_scores(self, row: int) -> Numbers:
        """A reference's, against the others."""
        others, count = self.without(row), self.counts[row]
        rung = np.flatnonzero(self.rungs <= count)[-1]
        gain = others._of_gain(self.gains[row, rung], self.rungs[rung])
        return np.append(others._of_measures(self.measures[row], count), gain)

    def _of_measures(self, measures: Numbers, count: int) -> Numbers:
        runs, regions = len(self.counts), len(measures) - len(MEDIANS) - 1
        sampling, usual = self.sampling.mean(axis=0), (1 / self.counts).mean()
        between = np.maximum(self.measures.var(axis=0, ddof=1), sampling * usual)
        between = between.clip(_LEAST_SPREAD**2)
        # A run that is smaller than the references strays further by chance.
        variance = between * (1 + 1 / runs) + sampling * max(1 / count - usual, 0)
        tails = np.repeat(
            [_EACH_MEDIAN / 2, _IRREGULAR, _ALL_REGIONS / regions], [len(MEDIANS), 1, regions]
        )
        reach = -stdtrit(runs - 1, tails) * np.sqrt(variance)
        scores: Numbers = (measures - self.measures.mean(axis=0)) / reach
        return np.append(np.abs(scores[: len(MEDIANS)]), scores[len(MEDIANS) :].clip(0))

    def _of_gain(self, gain: float, count: int) -> float:
        """Chance gains depend on the sample's size, so the limit lies between two rungs'."""
        runs = np.isfinite(self.gains).sum(axis=0)
        spread = np.nanstd(self.gains, axis=0, ddof=1).clip(_LEAST_GAIN_SPREAD)
        mean, reach = (
            np.interp(np.log(count), np.log(self.rungs), values)
            for values in (
                np.nanmean(self.gains, axis=0),
                -stdtrit(runs - 1, _NEW_KIND) * spread * np.sqrt(1 + 1 / runs),
            )
        )
        return max(float((gain - mean) / reach), 0)
