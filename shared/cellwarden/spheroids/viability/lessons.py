"""The spheroids that a model learns from, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.learning.card import Member
from cellwarden.learning.grouping import Grouping, group
from cellwarden.learning.splits import Split, grouped_folds
from cellwarden.spheroids.viability.bands import Bands

_FEW_GROUPS = 10
"""Up to this many are left out one at a time."""


@dataclass(frozen=True)
class Lessons:
    members: Sequence[Member]
    columns: tuple[str, ...]
    values: Floats
    """Spheroids × columns; NaN where one was not measured."""
    jpegs: Sequence[Numbers]
    """Each spheroid's frame for the paper's network; none if they come from tables."""
    classes: tuple[str, ...]
    bands: Bands
    targets: Ints
    """Indices of `classes`, and −1 for a viability that no class stands for."""
    measured_percent: Floats
    """The viability of each one or of its pool; NaN where only its class is known."""
    um_per_px: float | None
    simulated: bool
    warnings: tuple[str, ...]

    @property
    def is_table(self) -> bool:
        return not self.jpegs

    @cached_property
    def supposed_percent(self) -> Floats | None:
        """The measured viability, or else the middle of the class's band. None if some lack it."""
        if not np.isnan(self.measured_percent).any():
            return self.measured_percent
        if not self.bands:
            return None
        ends = (self.bands[name] for name in self.classes)
        middles = np.array([((low or 0) + (high or 100)) / 2 for low, high in ends])
        return np.where(
            np.isnan(self.measured_percent), middles[self.targets], self.measured_percent
        )

    @cached_property
    def grouping(self) -> Grouping:
        """A lone pool between the classes stays whole, as it is no class that must be learned."""
        classed = np.flatnonzero(self.targets >= 0).tolist()
        found = group([self.members[row] for row in classed])
        numbers = {
            self.members[row].group: own for row, own in zip(classed, found.groups, strict=True)
        }
        numbers.pop(None, None)
        groups = np.zeros(len(self.targets), np.intp)
        groups[classed] = found.groups
        for row in np.flatnonzero(self.targets < 0).tolist():
            name, new = self.members[row].group, len(groups) + row
            groups[row] = numbers.setdefault(name, new) if name else new
        return replace(found, groups=groups)

    @property
    def groups(self) -> Ints:
        return self.grouping.groups

    def folds(self, count: int, seed: int) -> list[Split]:
        groups = np.unique(self.groups).size
        count = groups if groups <= _FEW_GROUPS else count
        return grouped_folds(self.targets + 1, self.groups, count, seed)

    def __getitem__(self, rows: Ints) -> Lessons:
        return replace(
            self,
            members=[self.members[row] for row in rows],
            values=self.values[rows],
            jpegs=[self.jpegs[row] for row in rows] if self.jpegs else (),
            targets=self.targets[rows],
            measured_percent=self.measured_percent[rows],
        )
