"""Tiles with their grades, ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellwarden.arrays import Ints, Numbers
from cellwarden.colonies.grading.tiles import Tiles
from cellwarden.colonies.grading.traits import traits
from cellwarden.learning.agreement import Votes
from cellwarden.learning.grouping import Grouping
from cellwarden.learning.splits import Split, grouped_folds

TIED = -1
_TUNING_FOLDS = 3


@dataclass(frozen=True)
class Sample:
    """What was given a grade: one tile, or a whole image."""

    image: str
    label: str
    """The consensus of `votes`; empty for a tie."""
    votes: Votes
    group: str | None
    line: str | None
    tiles: Tiles
    marked: Sequence[float] | None = None
    """A tile's three features as a person measured them."""


@dataclass(frozen=True)
class Course:
    """What one fit may see. Any validation data must come out of this."""

    tiles: Tiles
    traits: Numbers
    targets: Ints
    """Indices below `class_count`. A class may be missing."""
    groups: Ints
    class_count: int
    seed: int

    def __getitem__(self, rows: Ints) -> Course:
        own = self.traits[rows], self.targets[rows], self.groups[rows]
        return Course(self.tiles[rows], *own, self.class_count, self.seed)

    def some(self, count: int) -> Ints:
        """At most so many random rows, for which the largest classes give up tiles first."""
        order = np.random.default_rng(self.seed).permutation(len(self.targets))
        order = order[np.argsort(self.targets[order], stable=True)]
        in_class = np.arange(len(order)) - np.searchsorted(self.targets[order], self.targets[order])
        return np.sort(order[np.argsort(in_class, stable=True)[:count]])

    @cached_property
    def folds(self) -> list[Split]:
        """For tuning. A class that lies in one group is taken apart, or none could learn it."""
        groups = self.groups.copy()
        for target in np.unique(self.targets):
            if not np.ptp(groups[rows := np.flatnonzero(self.targets == target)]):
                groups[rows] = -1 - rows
        return grouped_folds(self.targets, groups, _TUNING_FOLDS, self.seed)


@dataclass(frozen=True)
class Lessons:
    samples: Sequence[Sample]
    classes: tuple[str, ...]
    grouping: Grouping
    """Of `samples`."""
    simulated: bool
    warnings: tuple[str, ...]

    @cached_property
    def targets(self) -> Ints:
        """Each sample's index in `classes`, or `TIED`."""
        return np.array([self.classes.index(s.label) if s.label else TIED for s in self.samples])

    @cached_property
    def owners(self) -> Ints:
        """Each tile's index in `samples`."""
        return np.repeat(np.arange(len(self.samples)), [len(s.tiles) for s in self.samples])

    def course(self, seed: int) -> Course:
        """Of every tile, the tied ones included."""
        tiles = Tiles.joined([sample.tiles for sample in self.samples])
        own = traits(tiles), self.targets[self.owners], self.grouping.groups[self.owners]
        return Course(tiles, *own, len(self.classes), seed)

    def folds(self, count: int, seed: int) -> list[Split]:
        """Of the samples. A tie is held out with its group, and is never trained on."""
        tied, groups = self.targets == TIED, self.grouping.groups
        folds = grouped_folds(np.where(tied, len(self.classes), self.targets), groups, count, seed)
        return [(rows[~tied[rows]], held) for rows, held in folds]
