"""A run as the monitor sees it."""

import zlib
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Ints, Numbers
from cellwarden.flow.monitor.gaussians import Gaussians, terms
from cellwarden.flow.monitor.traits import Traits
from cellwarden.flow.particles import Particles

MOST_PARTICLES = 5000
"""Of a run. Runs differ by far more than samples of this size do."""
MEDIANS = ("brightness", "halo", "sharpness", "size")
_MARKS = 16


def shuffled(count: int) -> Ints:
    """The rows to test, in an order of which every beginning is a random sample."""
    return np.random.default_rng(0).permutation(count)[:MOST_PARTICLES]


def marks(particles: Particles) -> Numbers:
    """The smallest checksums of a run's images. Another sample of that run shares some."""
    sums = [zlib.crc32(np.ascontiguousarray(crop).data) for crop in particles.crops]
    return np.resize(np.unique(sums)[:_MARKS], _MARKS)


def same_run(marks: Numbers, others: Numbers) -> int | None:
    """The row of `others` that is the same run. One shared image could be a blank."""
    shared = [len(np.intersect1d(marks, row)) for row in others]
    return int(np.argmax(shared)) if max(shared, default=0) >= 2 else None


@dataclass(frozen=True)
class Seen:
    """The values from which a run's measures come, with a row for each particle."""

    medians: Numbers
    """A column for each of `MEDIANS`."""
    flags: Numbers
    """Whether it is irregular, and then whether it is in each region of the mixture."""

    @classmethod
    def of(cls, traits: Traits, codes: Numbers, mixture: Gaussians, irregular: float) -> Seen:
        regions = mixture.memberships(terms(codes)).argmax(axis=1)
        within = regions[:, None] == np.arange(len(mixture.counts))
        return cls(
            np.column_stack([getattr(traits, name) for name in MEDIANS]),
            np.column_stack([traits.irregularity > irregular, within]),
        )

    def measures(self) -> Numbers:
        """The medians, and then the shares as Anscombe's angles, whose variance is 1 / 4n."""
        shares = (self.flags.sum(axis=0) + 3 / 8) / (len(self.flags) + 3 / 4)
        return np.concatenate([np.median(self.medians, axis=0), np.arcsin(np.sqrt(shares))])

    def sampling(self, block: int = 40) -> Numbers:
        """The variance that sampling gives each measure, times the number of particles."""
        whole = len(self.medians) // block * block
        medians = np.median(self.medians[:whole].reshape(-1, block, len(MEDIANS)), axis=1)
        return np.append(medians.var(axis=0, ddof=1) * block, [1 / 4] * self.flags.shape[1])
