"""A table's header and the columns under it, wherever in the sheet they lie."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.dose.table import headings
from cellwarden.dose.units import is_unit, split_amount
from cellwarden.errors import InputError
from cellwarden.tables import Table
from cellwarden.tables.numerals import is_numeral

_LONGEST_PREAMBLE, _MOST_LISTED, _MOST_COLUMNS = 100, 20, 2000
_STARTS_WITH_A_NUMBER = re.compile(r"[-+]?[.,]?\d")


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    numbers: Floats
    """NaN where a cell is empty or holds words."""
    texts: Sequence[str]

    @cached_property
    def words(self) -> set[str]:
        return headings.words(self.heading)

    @cached_property
    def is_numeric(self) -> bool:
        filled = [text for text in self.texts if text and text.casefold() not in headings.NO_VALUE]
        numeric = np.isfinite(self.numbers).sum() + sum(text.endswith("%") for text in filled)
        return bool(2 * numeric > len(filled))


@dataclass(frozen=True)
class Frame:
    columns: Sequence[Column]
    lines: Ints

    def named(self, name: str) -> Column:
        """By heading, with or without its unit, by a part of it, or by its number from 1."""
        wanted = _plain(name)
        for found in (
            [c for c in self.columns if _plain(c.heading) == wanted],
            [c for c in self.columns if _plain(c.heading.split("(")[0]) == wanted],
            [c for n, c in enumerate(self.columns, 1) if str(n) == wanted],
            [c for c in self.columns if headings.words(name) <= c.words and headings.words(name)],
        ):
            if len(found) == 1:
                return found[0]
            if found:
                raise InputError(f"{name} could mean {listed(found)}; give the column's number")
        raise InputError(f"no column is called {name}; the headings are {listed(self.columns)}")


def listed(columns: Sequence[Column]) -> str:
    names = [column.heading or "(none)" for column in columns[:_MOST_LISTED]]
    return ", ".join(names) + ", …" * (len(columns) > _MOST_LISTED)


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().split())


def frame_of(table: Table, named: Sequence[str]) -> Frame:
    """`named` are the headings that the user gave for the doses."""
    height, width = table.numbers.shape
    if height < 2 or width < 2:
        raise InputError("there is no table of doses and responses in it")
    if width > _MOST_COLUMNS:
        raise InputError(f"the table is past the limit of {_MOST_COLUMNS:,} columns")
    top = [_cells(table, row) for row in range(min(height, _LONGEST_PREAMBLE))]
    header = _header_row(table, top, named)
    if header is None:
        return _frame(table, [""] * width, range(height))
    names, first = top[header], header + 1
    if names[0].endswith(":") and not top[first][sum(map(bool, names)) - 1]:
        names = [*names[1:], ""]
    if _gives_units(top[first]):
        units = (cell.strip("()[]") for cell in top[first])
        names = [
            f"{n} ({unit})" if unit.strip("-") else n for n, unit in zip(names, units, strict=True)
        ]
        first += 1
    # Files that were joined end to end repeat their header.
    start = next(column for column, cell in enumerate(top[header]) if cell)
    rows = [
        row
        for row in range(first, height)
        if table.text(row, start) != top[header][start] or _cells(table, row) != top[header]
    ]
    frame, numbers = _frame(table, names, rows), table.numbers[header]
    if not _lists_doses(numbers, top[header]):
        return frame
    doses = numbers[1:][[bool(cell) for cell in top[header][1:]]]
    return _unfolded(frame, doses) or frame


def _gives_units(cells: Sequence[str]) -> bool:
    bare = [cell.strip("()[]") for cell in cells]
    has_unit = any(is_unit(cell) or cell in ("%", "-") for cell in bare)
    return has_unit and not any(map(_STARTS_WITH_A_NUMBER.match, bare))


def _cells(table: Table, row: int) -> list[str]:
    return [table.text(row, column) for column in range(table.numbers.shape[1])]


def _frame(table: Table, names: Sequence[str], rows: Sequence[int]) -> Frame:
    columns = [
        Column(name, table.numbers[list(rows), column], [table.text(row, column) for row in rows])
        for column, name in enumerate(names)
    ]
    return Frame([c for c in columns if c.heading or any(c.texts)], table.lines[list(rows)])


def _header_row(table: Table, top: Sequence[Sequence[str]], named: Sequence[str]) -> int | None:
    """The first row that names doses above numbers, or else the last of words above numbers."""
    wanted = {_plain(name) for name in named if not name.isdigit()}
    is_value = np.array([[bool(_STARTS_WITH_A_NUMBER.match(c)) for c in row] for row in top])
    # A heading may start with a digit too, as 5-FU and 24 h do.
    is_data = [any(is_numeral(split_amount(c.rstrip("% "))[0]) for c in row) for row in top]
    filled = [sum(map(bool, row)) for row in top]
    rows = [
        row
        for row in range(len(top) - 1)
        if filled[row] > 1
        and 2 * filled[row] >= filled[row + 1] - 8
        and any((row, column) in table.words for column in range(len(top[row])))
    ]
    for row in rows:
        # Under a title comes the header, which has no numbers where the title has its words.
        has_units = _gives_units(top[row + 1])
        for column, cell in enumerate(top[row]):
            below = top[row + 1][column]
            if (_plain(cell) in wanted if wanted else headings.names_doses(cell)) and (
                is_value[row + 1].any() or (has_units and not headings.names_doses(below))
            ):
                is_listed = is_value[row + 1 : row + 30, column].sum() >= min(3, len(top) - row - 1)
                if is_listed and not is_data[row]:
                    return row
    above = [row for row in rows if is_value[row + 1].sum() > 1 and not is_data[row]]
    across = [row for row in range(len(top) - 1) if _lists_doses(table.numbers[row], top[row])]
    numbered = [row for row in rows if headings.names_doses(top[row][0]) and is_data[row + 1]]
    return above[-1] if above and not across else next(iter(across or numbered), None)


def _lists_doses(numbers: Floats, cells: Sequence[str]) -> bool:
    """Whether a row is a corner and then doses in order, as above a matrix."""
    given = [(x, cell) for x, cell in zip(numbers[1:], cells[1:], strict=True) if cell]
    given = [(x, cell) for x, cell in given if not _is_control(cell)]
    if len(given) < 3 or not np.isnan(numbers[0]):
        return False
    if all(split_amount(cell)[1] for _, cell in given):
        return True
    steps = np.diff([x for x, _ in given if x != 0])
    is_ordered = (steps >= 0).all() or (steps <= 0).all()
    return bool(len(steps) > 1 and steps.any() and is_ordered)


def _is_control(cell: str) -> bool:
    return any(headings.is_control(cell, kind) for kind in (headings.NEGATIVE, headings.POSITIVE))


def _unfolded(frame: Frame, doses: Floats) -> Frame | None:
    """The long form of a table that has doses across its top, and drugs or doses down its side."""
    corner, *rest = frame.columns
    across = [column for column in rest if column.heading]
    if len(across) != len(doses):
        return None
    parts = re.split(r"\s*\\\s*|\s+(?:/|x|×|vs\.?)\s+", corner.heading)
    # With no second drug and no dose 0, numbers across the top count replicates or hours.
    if corner.is_numeric and len(parts) != 2 and (doses > 0).all():
        return None
    count = len(frame.lines)
    unit = headings.split_unit(corner.heading)[1]
    side, top = "drug", f"dose ({unit})" if unit else "dose"
    if all(headings.names_a_replicate(text) for text in corner.texts if text):
        side = "replicate"
    elif corner.is_numeric:
        side, top = parts if len(parts) == 2 else ("dose 1", "dose 2")
        side, top = (name if headings.names_doses(name) else f"dose {name}" for name in (side, top))
    columns = [
        Column(side, np.tile(corner.numbers, len(across)), [*corner.texts] * len(across)),
        Column(top, np.repeat(doses, count), [c.heading for c in across for _ in range(count)]),
        Column(
            "response",
            np.concatenate([column.numbers for column in across]),
            [text for column in across for text in column.texts],
        ),
    ]
    return Frame(columns, np.tile(frame.lines, len(across)))
