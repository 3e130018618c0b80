"""The block of numbers in a table, told apart from its titles, headers and footers."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import MIN_POINTS
from cellwarden.relaxometry.readers.labels import Label, unit_in_title
from cellwarden.tables import Table

_HEADER_ROWS = 3
_GAP = re.compile(r"\W*|#.*|n\.?/?[ad]\.?|null|none|missing|-?inf", re.I)
"""How people and spreadsheets mark a missing value."""
_NEARLY_A_NUMBER = re.compile(r"(\D{1,8} |\W{0,2})\d[\d.,．e+-]* ?\D{0,3}")
"""As `(12.5)`, `12.5 ms` and `ca. 12.5` are."""


@dataclass(frozen=True)
class Column:
    """One column of a block."""

    label: Label
    values: Floats
    """NaN where a value is missing."""
    words: dict[int, str]
    """The cells with words, by row."""

    @property
    def is_text(self) -> bool:
        """Whether it holds names or notes, and not numbers that were typed wrongly."""
        if not self.words or len(self.words) <= np.isfinite(self.values).sum():
            return False
        first = next(iter(self.words.values()))
        return self.label.is_grouping or not (_NEARLY_A_NUMBER.fullmatch(first) and self._varies)

    @property
    def _varies(self) -> bool:
        return len(set(self.words.values())) > len(self.words) / 2


@dataclass(frozen=True)
class Block:
    """Columns that run down the same rows."""

    columns: tuple[Column, ...]
    lines: Ints
    title: str
    """All the text above the header."""

    @classmethod
    def of(cls, table: Table) -> Block:
        """Find the numbers in a table. Curves that run along rows become columns."""
        if not np.isfinite(table.numbers).any():
            raise InputError(
                "the file holds no numbers, so it is not a measurement in a known format"
                if table.numbers.size
                else "the file is empty"
            )
        title = ""
        if (row := _row_of_times(table)) is not None:
            title, table = _text_above(table, row), table.transposed(row)
        rows = _body(table)
        _require_whole_last_line(table, rows)
        position = dict(zip(rows.tolist(), range(rows.size), strict=True))
        words: list[dict[int, str]] = [{} for _ in range(table.numbers.shape[1])]
        for (row, column), word in table.words.items():
            if row in position and not _GAP.fullmatch(word):
                words[column][position[row]] = word
        values = np.ascontiguousarray(table.numbers[rows].T)
        top, labels = _header(table, int(rows[0]), np.isfinite(values).sum(axis=1))
        columns = tuple(map(Column, map(Label, labels), values, words, strict=True))
        return cls(columns, table.lines[rows], title + _text_above(table, top))

    @cached_property
    def numeric(self) -> list[Column]:
        """The columns of numbers, with those whose numbers are all missing."""
        return [
            column
            for column in self.columns
            if not column.is_text
            and (column.label.text or column.words or np.isfinite(column.values).any())
        ]

    def checked(self, column: Column) -> Floats:
        """A column's values, none of which may be a word."""
        if column.words:
            row = min(column.words)
            raise InputError(
                f'line {self.lines[row]} has "{column.words[row][:40]}" where a number belongs; '
                "correct or empty that cell"
            )
        return column.values

    def unit_s(self, label: Label) -> float | None:
        """The seconds in the unit that a header states, or else the title."""
        return label.unit_s or unit_in_title(self.title)


def ascends(values: Floats) -> bool:
    """Whether the numbers among `values` could be times in their order."""
    times = values[np.isfinite(values)]
    return times.size > 1 and times[0] >= 0 and bool(np.all(times[1:] > times[:-1]))


def _row_of_times(table: Table) -> int | None:
    """The row with the times, if the curves run along the rows below it."""
    finite = np.isfinite(table.numbers)
    counts = finite.sum(axis=1)
    rows = np.flatnonzero(counts >= max(MIN_POINTS, counts.max() / 2))
    if rows.size < 2 or not ascends(table.numbers[rows[0]]):
        return None
    are_named = all((int(row), 0) in table.words for row in rows)
    is_matrix = not finite[rows[0], 0] and finite[rows[1], 0]
    return int(rows[0]) if are_named or (rows.size < MIN_POINTS and not is_matrix) else None


def _body(table: Table) -> Ints:
    """The rows of data: from the first of two in a row, to the last with a leading number."""
    finite = np.isfinite(table.numbers)
    counts = finite.sum(axis=0)
    numeric = counts >= counts.max() / 2
    lead = int(np.argmax(numeric))
    leads = finite[:, lead]
    candidates = np.flatnonzero(leads).tolist()
    start = next((row for row in candidates if leads[row + 1 : row + 2].all()), candidates[0])
    if start and _is_faulty_data(table, start - 1, lead):
        start -= 1
    # A row below that leads with a word is a total; one that leads with nothing is a longer curve.
    is_data = finite[:, numeric].sum(axis=1) > 0
    is_data[:start] = False
    for row, column in table.words:
        if row > candidates[-1] and column <= lead:
            is_data[row] = False
    return np.flatnonzero(is_data)


def _is_faulty_data(table: Table, row: int, lead: int) -> bool:
    """Whether a row of numbers with no time before them is data, and not a header of numbers."""
    word, values = table.text(row, lead), table.numbers[row, lead + 1 :]
    values = values[np.isfinite(values)]
    if not values.size or not (_GAP.fullmatch(word) or _NEARLY_A_NUMBER.fullmatch(word)):
        return False
    if row and table.text(row - 1, lead) and table.text(row - 1, table.numbers.shape[1] - 1):
        return True
    are_times = values.size > 2 and (ascends(values) or ascends(values[::-1]))
    return not are_times and not np.array_equal(values, values.round())


def _require_whole_last_line(table: Table, rows: Ints) -> None:
    if table.ends_mid_line and rows.size > 1 and rows[-1] == len(table.numbers) - 1:
        before, last = np.isfinite(table.numbers[rows[-2:], -1])
        if before and not last:
            raise InputError(f"the file is cut short within line {table.lines[-1]}; copy it again")


def _header(table: Table, start: int, counts: Ints) -> tuple[int, list[str]]:
    """The header's first row and each column's label. It grows upward until the labels differ."""
    labels = [""] * len(counts)
    top = start
    while top > max(0, start - _HEADER_ROWS):
        cells = [table.text(top - 1, column) for column in range(len(counts))]
        first = Label(cells[0])
        if not any(cells[1:]) and not (top == start and first.unit_s and len(first.words) < 4):
            break
        if top < start and not _are_units(labels):
            # A group's name stands above the first of its columns only.
            for column in range(2, len(cells)):
                cells[column] = cells[column] or cells[column - 1]
        labels = [
            ("_" if below.isdigit() else " ").join(filter(None, (above, below)))
            for above, below in zip(cells, labels, strict=True)
        ]
        top -= 1
        named = [label for label, count in zip(labels, counts, strict=True) if count]
        is_incomplete = top == start - 1 and (_are_units(named) or _has_caption(table, top))
        if len(set(named)) == len(named) and not is_incomplete:
            break
    return top, labels


def _has_caption(table: Table, row: int) -> bool:
    """Whether a header of bare times has their name above it, as `TI (ms)` over a matrix."""
    if not row or np.isnan(table.numbers[row, 1:]).all() or table.text(row - 1, 0):
        return False
    return Label(table.text(row - 1, 1)).is_time


def _are_units(labels: list[str]) -> bool:
    return Label(next(filter(None, labels), "")).is_unit


def _text_above(table: Table, row: int) -> str:
    return " ".join(word for (r, _), word in table.words.items() if r < row)
