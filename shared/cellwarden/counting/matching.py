"""Scores a count, and a segmentation, against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from cellwarden.arrays import Numbers


def count_error(counts: Sequence[int], truths: Sequence[int]) -> float:
    """The mean over images of |count − truth| / truth. An empty image's truth is taken as 1."""
    return float(np.mean(np.abs(np.subtract(counts, truths)) / np.maximum(truths, 1)))


@dataclass(frozen=True)
class Matches:
    """Add those of several images to score them together."""

    matched: int = 0
    found: int = 0
    true: int = 0

    def __add__(self, other: Matches) -> Matches:
        return Matches(
            self.matched + other.matched, self.found + other.found, self.true + other.true
        )

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.found + self.true, 1)


def match(found: Numbers, truth: Numbers) -> Matches:
    """Of two label images, the pairs whose intersection is over half of their union.

    No cell can be in two such pairs.
    """
    both = (found > 0) & (truth > 0)
    found_areas, true_areas = np.bincount(found.ravel()), np.bincount(truth.ravel())
    shape = (len(found_areas), len(true_areas))
    shared = coo_array((np.ones(both.sum()), (found[both], truth[both])), shape)
    shared.sum_duplicates()
    unions = found_areas[shared.row] + true_areas[shared.col] - shared.data
    return Matches(
        int(np.sum(shared.data > unions / 2)),
        int(np.count_nonzero(found_areas[1:])),
        int(np.count_nonzero(true_areas[1:])),
    )
