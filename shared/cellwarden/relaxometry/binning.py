"""Logarithmic binning of echoes, and the exponential kernel averaged over the same bins."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers


@dataclass(frozen=True)
class Bins:
    """Runs of consecutive times, each of which stands for its mean."""

    starts: Ints
    counts: Ints
    times_s: Floats
    spreads_s: Floats
    """The standard deviation of the times within each bin."""

    @classmethod
    def logarithmic(cls, times_s: Floats, per_decade: float) -> Bins:
        """Bins of equal width in the log of the time since the start, for ascending times.

        Early times stay on their own, however late the first one is.
        """
        elapsed = times_s - times_s[0]
        step = elapsed[elapsed > 0][0] if elapsed[-1] > 0 else 1.0
        position = np.log10(1 + elapsed / step) + 1e-9
        starts = np.flatnonzero(np.diff(np.floor(position * per_decade), prepend=-np.inf))
        return cls.starting_at(times_s, starts)

    def paired(self, times_s: Floats) -> Bins:
        """Much the same bins, each with as many odd echoes as even ones."""
        return self.starting_at(times_s, np.unique(self.starts // 2 * 2))

    @classmethod
    def starting_at(cls, times_s: Floats, starts: Ints) -> Bins:
        counts = np.diff(starts, append=times_s.size)
        means = np.add.reduceat(times_s, starts) / counts
        deviations = times_s - np.repeat(means, counts)
        return cls(starts, counts, means, np.sqrt(np.add.reduceat(deviations**2, starts) / counts))

    @property
    def weights(self) -> Floats:
        """√n, which gives every bin's mean the noise of one echo."""
        return np.sqrt(self.counts)

    def mean(self, values: Numbers) -> Numbers:
        """Average the last axis over each bin."""
        means: Numbers = np.add.reduceat(values, self.starts, axis=-1) / self.counts
        return means

    def decay(self, constants_s: Floats) -> Floats:
        """exp(−t/T) averaged over each bin: bins × time constants.

        Two points at mean ± spread match the bin's first three moments when echoes are evenly
        spaced, so the error is of fourth order in the bin's relative width.
        """
        rates = -1 / constants_s
        early = np.exp(np.outer(self.times_s - self.spreads_s, rates).clip(-200, None))
        late = np.exp(np.outer(self.times_s + self.spreads_s, rates).clip(-200, None))
        mean: Floats = (early + late) / 2
        return mean
