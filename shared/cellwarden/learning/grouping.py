"""Which samples must be held out together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cellwarden.arrays import Ints
from cellwarden.learning.classes import some_of, spelled_alike


class _Sample(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def group(self) -> str | None: ...


@dataclass(frozen=True)
class Grouping:
    groups: Ints
    units: str
    """What is held out, in words."""
    warnings: tuple[str, ...]
    """Why a score is not independently validated; empty if it is."""


def group(examples: Sequence[_Sample]) -> Grouping:
    """A sample stands alone if it has no group, or if its whole class lies in one."""
    names = spelled_alike([example.group or "" for example in examples])
    of_class: dict[str, set[str]] = {}
    for example, name in zip(examples, names, strict=True):
        of_class.setdefault(example.label, set()).add(name)
    confined = sorted(label for label, own in of_class.items() if len(own) == 1 and "" not in own)
    keys = [
        row if not name or example.label in confined else name
        for row, (example, name) in enumerate(zip(examples, names, strict=True))
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    causes = []
    if ungrouped := names.count(""):
        whom = "the" if ungrouped == len(names) else f"{ungrouped} of the"
        causes.append(f"{whom} samples were not grouped, as by donor, flask or day")
    if confined:
        causes.append(f"all samples of {some_of(confined)} come from one group each")
    named = sum(isinstance(key, str) for key in numbers)
    units = {"groups": named, "single samples": len(numbers) - named}
    return Grouping(
        np.array([numbers[key] for key in keys]),
        " and ".join(f"{count} {unit}" for unit, count in units.items() if count),
        tuple(f"Not independently validated: {c}, so the score may be too high." for c in causes),
    )
