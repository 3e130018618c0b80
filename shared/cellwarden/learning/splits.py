"""Splits that keep each biological group on one side, and every class on both where they can."""

import numpy as np

from cellwarden.arrays import Ints

Split = tuple[Ints, Ints]
"""The rows to train on, and the rows held out."""


def grouped_folds(targets: Ints, groups: Ints, count: int, seed: int) -> list[Split]:
    """Hold every group out once, in at most `count` folds with like shares of each class."""
    _, member = np.unique(groups, return_inverse=True)
    shares = np.zeros((member.max() + 1, targets.max() + 1))
    np.add.at(shares, (member, targets), 1 / np.bincount(targets)[targets])
    order = np.random.default_rng(seed).permutation(len(shares))
    # Groups that hold much of a class go first, each to the fold that has least of what it brings.
    order = order[np.argsort(-shares[order].max(axis=1).round(9), kind="stable")]
    held = np.zeros((min(count, len(shares)), shares.shape[1]))
    fold = np.empty(len(shares), np.intp)
    for group in order:
        fold[group] = np.argmin(held @ shares[group] + 1e-9 * held.sum(axis=1))
        held[fold[group]] += shares[group]
    row_fold = fold[member]
    return [
        (np.flatnonzero(row_fold != k), np.flatnonzero(row_fold == k)) for k in np.unique(row_fold)
    ]


def grouped_holdout(targets: Ints, groups: Ints, share: float, seed: int) -> Split:
    """Hold out about `share` of each class; 1/`share` is rounded to a whole number."""
    folds = grouped_folds(targets, groups, round(1 / share), seed)
    return max(folds, key=lambda split: np.unique(targets[split[1]]).size)
