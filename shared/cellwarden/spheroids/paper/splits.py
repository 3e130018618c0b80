"""The paper's splits, made by pool so that no pool's label is both learned and tested."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Ints
from cellwarden.learning.splits import Split, grouped_folds, grouped_holdout
from cellwarden.spheroids.paper.options import FOLDS

FEWEST = 4
_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Splits:
    rest: Ints
    test: Ints
    folds: list[Split]
    """Of the rest, as rows of the whole."""


def split(targets: Ints, groups: Ints, seed: int) -> Splits:
    """A fifth for the test, or more if it would lack a class, and five folds of the rest.

    A row with no class is in none.
    """
    rows = np.flatnonzero(targets >= 0)
    pools = np.bincount(np.unique([targets[rows], groups[rows]], axis=1)[0])
    share = max(_TEST_SHARE, 1 / max(int(pools.min()), 2))
    rest, test = (rows[own] for own in grouped_holdout(targets[rows], groups[rows], share, seed))
    # A lone group is taken apart, since there must be something to validate on.
    own = groups[rest] if np.ptp(groups[rest]) else rest
    folds = grouped_folds(targets[rest], own, FOLDS, seed)
    return Splits(rest, test, [(rest[train], rest[held]) for train, held in folds])
