"""Tells from its name which spot each image of a folder shows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NoReturn

from cellwarden.counting.options import Layout, written
from cellwarden.errors import InputError

Place = tuple[int, int]
_ROW = re.compile(r"(?<![a-z])(?:row|r|y)[ _-]?([0-9]+)")
_COLUMN = re.compile(r"(?<![a-z])(?:column|col|c|x)[ _-]?([0-9]+)")
_WELL = re.compile(r"(?<![a-z0-9])([a-z]{1,2})(?:[_-]| - )?([0-9]+)(?![0-9])")
_NEW_WORD = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=well|tile|scan|spot)(?!s)")
_NUMBER = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class Placed:
    layout: Layout
    """The one asked for, or its transpose if the names say so."""
    places: dict[str, Place]
    """Rows and columns from 1, by name. A name unlike the others has none."""
    notes: tuple[str, ...] = ()


def place(names: Sequence[str], layout: Layout) -> Placed:
    """Names are without their extensions. Raises `InputError` rather than risk a shift."""
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"two images are named {twice[0]}; keep one image for each spot")
    if labelled := _labelled(names):
        fitting = filter(None, (_fitted(reading, layout) for reading in labelled))
        return next(fitting, None) or _refuse(labelled[0], layout)
    numbers = {name: [int(number) for number in _NUMBER.findall(name)] for name in names}
    usual = Counter(len(found) for found in numbers.values() if found).most_common(1)
    numbers = {
        name: found for name, found in numbers.items() if usual and len(found) == usual[0][0]
    }
    readings = list(_readings(numbers))
    for reading in readings:
        if placed := _fitted(reading, layout):
            return placed
    series = [
        dict(zip(numbers, column, strict=True))
        for column in zip(*numbers.values(), strict=True)
        if len(set(column)) == len(column)
    ]
    for numbered in reversed(series):
        if placed := _in_order(numbered, layout):
            return placed
    if readings and not series:
        _refuse(readings[0], layout)
    raise InputError(
        f"the names of its {len(names)} images do not tell which spots of a {written(layout)} "
        "chip they show; name them like r03c12, or number them from 1, row by row"
    )


def _words(name: str) -> str:
    """In lower case, with `WellB03` and `tileX3Y2` taken apart."""
    return _NEW_WORD.sub("_", name).lower()


def _labelled(names: Sequence[str]) -> list[dict[str, Place]]:
    """The readings by the words for row and column that tell the most spots apart.

    A name may hold lookalikes, such as Fiji's `C1-`, an objective's `x10` or the drug `Y27632`.
    """
    pairs = {
        name: [(int(row), int(column)) for row, column in found]
        for name in names
        if (found := list(product(_ROW.findall(_words(name)), _COLUMN.findall(_words(name)))))
    }
    if 2 * len(pairs) <= len(names):
        return []
    readings = list(zip(*pairs.values(), strict=False))
    most = max(len(set(places)) for places in readings)
    return [
        dict(zip(pairs, places, strict=True)) for places in readings if len(set(places)) == most
    ]


def _readings(numbers: dict[str, list[int]]) -> Iterator[dict[str, Place]]:
    """The ways to read a row and a column from every name that give each its own place."""
    wells = [
        [(_letters(row), int(column)) for row, column in _WELL.findall(_words(name))]
        for name in numbers
    ]
    pairs = [list(pairwise(found)) for found in numbers.values()]
    for candidates in (wells, pairs):
        for places in reversed(list(zip(*candidates, strict=False))):
            if len(set(places)) == len(places):
                yield dict(zip(numbers, places, strict=True))


def _letters(row: str) -> int:
    """A is 1, Z is 26 and AA is 27."""
    return sum((ord(letter) - 96) * 26**power for power, letter in enumerate(reversed(row)))


def _fitted(places: dict[str, Place], layout: Layout) -> Placed | None:
    rows, columns = zip(*places.values(), strict=True)
    # One 0 among the rows or the columns shows that both count from 0, unless one then overflows.
    zeros = (0 in rows, 0 in columns)
    for way in (layout, layout[::-1]):
        for down, right in ((any(zeros), any(zeros)), zeros):
            fits = max(rows) + down <= way[0] and max(columns) + right <= way[1]
            if fits and len(set(places.values())) == len(places):
                return Placed(way, {name: (r + down, c + right) for name, (r, c) in places.items()})
    return None


def _refuse(places: dict[str, Place], layout: Layout) -> NoReturn:
    first_at: dict[Place, str] = {}
    for name, at in places.items():
        if first_at.setdefault(at, name) != name:
            raise InputError(f"{first_at[at]} and {name} show one spot; keep one image for each")
    rows, columns = (max(axis) + (0 in axis) for axis in zip(*places.values(), strict=True))
    raise InputError(
        f"the images' names reach row {rows} and column {columns}, which a {written(layout)} chip "
        "lacks; give the chip's own --chip"
    )


def _in_order(numbers: dict[str, int], layout: Layout) -> Placed | None:
    """Row by row. A gap in the numbers is a missing spot."""
    spots, low, high = layout[0] * layout[1], min(numbers.values()), max(numbers.values())
    notes: tuple[str, ...] = ()
    if high - low + 1 == spots or (low == 0 and high < spots):
        indices = {name: number - low for name, number in numbers.items()}
    elif low > 0 and high <= spots:
        indices = {name: number - 1 for name, number in numbers.items()}
        if high < spots:
            notes = ("The images were taken to be numbered from 1, not from 0.",)
    elif len(numbers) == spots and high - low >= 2 * spots:
        indices = {name: rank for rank, name in enumerate(sorted(numbers, key=numbers.__getitem__))}
    else:
        return None
    places = {name: (i // layout[1] + 1, i % layout[1] + 1) for name, i in indices.items()}
    return Placed(layout, places, notes)
