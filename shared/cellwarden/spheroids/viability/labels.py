"""Makes classes and viabilities of the labels as they were typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.learning.classes import spelled_alike
from cellwarden.spheroids.viability import bands

_NUMBER = re.compile(r"(?P<number>[-+]?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?P<sign>%?)", re.IGNORECASE)
_MOST_CODES = 5
"""Up to this many different whole numbers are the names of classes."""
_HIGHEST_FRACTION = 2
_POSSIBLE_PERCENT = (-50, 300)
"""A metabolic assay is relative to its controls, and strays past both ends."""


def percentages(cells: Sequence[str]) -> Floats:
    """NaN for an empty cell. Bare numbers are fractions if none is over 2."""
    matches = [_NUMBER.fullmatch(cell) for cell in cells]
    if odd := [cell for cell, match in zip(cells, matches, strict=True) if cell and not match]:
        raise InputError(f"{odd[0]!r} is no viability, as 85% is")
    values = np.array([float(m["number"].replace(",", ".")) if m else np.nan for m in matches])
    bare = np.array([bool(match and not match["sign"]) for match in matches], bool)
    if bare.any() and values[bare].max() <= _HIGHEST_FRACTION:
        values[bare] = (100 * values[bare]).round(9)
    low, high = _POSSIBLE_PERCENT
    if (wild := values[(values < low) | (values > high)]).size:
        raise InputError(f"{wild[0]:g} is no viability; give each in percent, as 85% is")
    return values


def are_viabilities(labels: Sequence[str]) -> list[bool]:
    """Whether each label is a viability, and not the name of a class."""
    matches = [_NUMBER.fullmatch(label) for label in labels]
    bare = {match["number"] for match in matches if match and not match["sign"]}
    are_codes = len(bare) <= _MOST_CODES and all(map(str.isdigit, bare))
    return [bool(match and (match["sign"] or not are_codes)) for match in matches]


@dataclass(frozen=True)
class Labels:
    names: list[str | None]
    """Each spheroid's class; None for a viability that no class stands for."""
    measured_percent: Floats
    bands: bands.Bands

    @classmethod
    def of(cls, typed: Sequence[str], measured: Floats, alive_above: float | None) -> Labels:
        """Each spheroid has a label, a measured viability, or both."""
        numeric = np.array(are_viabilities(typed))
        of_labels = percentages([t if own else "" for t, own in zip(typed, numeric, strict=True)])
        measured = np.where(np.isnan(measured), of_labels, measured)
        names = spelled_alike(["" if own else t for t, own in zip(typed, numeric, strict=True)])
        classes = sorted(set(names) - {""})
        if alive_above is not None:
            if np.isnan(measured).any():
                raise InputError("to part alive from dead by viability, every sample needs one")
            names, known = [""] * len(names), bands.alive_and_dead(alive_above)
        elif not classes:
            known = bands.PAPER
        elif known := bands.of_the_paper(classes):
            others = {n: b for n, b in bands.PAPER.items() if b not in known.values()}
            known = {**known, **others}
        elif not (known := _observed(names, measured)) and "" in names:
            raise InputError(
                "some samples have a class and others only a viability; give each both"
            )
        found = [n or bands.class_of(own, known) for n, own in zip(names, measured, strict=True)]
        return cls(found, measured, {name: known[name] for name in known if name in found})


def _observed(names: Sequence[str], measured: Floats) -> bands.Bands:
    """Bands that meet halfway between the classes, if these lie in order of viability."""
    ranges = []
    for name in set(names) - {""}:
        own = measured[(np.array(names) == name) & ~np.isnan(measured)]
        if not own.size:
            return {}
        ranges.append((float(own.min()), float(own.max()), name))
    ranges.sort()
    if any(below[1] >= above[0] for below, above in pairwise(ranges)):
        return {}
    cuts = [None, *((below[1] + above[0]) / 2 for below, above in pairwise(ranges)), None]
    return {own[2]: band for own, band in zip(ranges, pairwise(cuts), strict=True)}
