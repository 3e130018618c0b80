"""The paper's repeated random splits. Unlike the paper's, they keep each group on one side."""

import numpy as np

from cellwarden.arrays import Ints
from cellwarden.errors import InputError
from cellwarden.learning.splits import Split
from cellwarden.relaxometry.classification.paper.methods import SVM
from cellwarden.relaxometry.classification.paper.options import NETWORK_REPEATS, SVM_REPEATS

_TEST_SHARE = 0.25
_DRAWS = 100


def protocol_splits(
    method: str, targets: Ints, groups: Ints, *, repeats: int | None = None, seed: int = 0
) -> list[Split]:
    """For the SVM, 300 splits into halves. For a network, 10 cell-type-aware splits, 75 to 25.

    With a group for each sample, they are the paper's. Fewer repeats give the first of more.
    """
    rng = np.random.default_rng(seed)
    if method == SVM:
        return [_halves(targets, groups, rng) for _ in range(repeats or SVM_REPEATS)]
    splits = [
        cell_type_aware(targets, groups, _TEST_SHARE, rng)
        for _ in range(repeats or NETWORK_REPEATS)
    ]
    if not all(test.size for _, test in splits):
        raise InputError("no group can be held out without taking a whole class from training")
    return splits


def cell_type_aware(targets: Ints, groups: Ints, share: float, rng: np.random.Generator) -> Split:
    """Hold out about `share` of each class, and some of each if the groups allow; never all."""
    _, classes, counts = np.unique(targets, return_inverse=True, return_counts=True)
    _, member = np.unique(groups, return_inverse=True)
    brings = np.zeros((member.max() + 1, counts.size))
    np.add.at(brings, (member, classes), 1)
    wanted = np.maximum(share * counts, 1)
    for _ in range(_DRAWS):
        held, chosen = np.zeros(counts.size), []
        for group in rng.permutation(len(brings)):
            more = held + brings[group]
            nearer = np.sum(((more - wanted) ** 2 - (held - wanted) ** 2) / counts) < 0
            if (nearer or np.any(more[held == 0])) and np.all(more < counts):
                held = more
                chosen.append(group)
        if held.all():
            break
    return _split(np.isin(member, chosen))


def _halves(targets: Ints, groups: Ints, rng: np.random.Generator) -> Split:
    """Blind to the classes, but drawn again if there would be only one to learn."""
    names = np.unique(groups)
    for _ in range(_DRAWS):
        training, test = _split(np.isin(groups, rng.permutation(names)[names.size // 2 :]))
        if np.unique(targets[training]).size > 1:
            return training, test
    raise InputError("there are too few groups for half of them to hold two classes")


def _split(held_out: np.ndarray) -> Split:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
