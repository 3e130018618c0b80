"""The block of numbers in a table, told apart from its titles, headers and footers."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import MIN_POINTS
from cellwarden.relaxometry.readers.labels import Label, unit_in_title
from cellwarden.tables import Table

_HEADER_ROWS = 3
_GAP = re.compile(r"\W*|#.*|n\.?/?[ad]\.?|null|none|missing", re.I)
"""How people and spreadsheets mark a missing value."""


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
        return len(self.words) > int(np.isfinite(self.values).sum())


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
        position = {int(row): index for index, row in enumerate(rows)}
        words: list[dict[int, str]] = [{} for _ in range(table.numbers.shape[1])]
        for (row, column), word in table.words.items():
            if row in position and not _GAP.fullmatch(word):
                words[column][position[row]] = word
        values = table.numbers[rows].T
        top, labels = _header(table, int(rows[0]), [np.isfinite(v).any() for v in values])
        columns = tuple(map(Column, map(Label.of, labels), values, words))
        return cls(columns, table.lines[rows], title + _text_above(table, top))

    @property
    def numeric(self) -> list[Column]:
        """The columns of numbers, with those whose numbers are all missing."""
        named = any(column.label.text for column in self.columns)
        return [
            column
            for column in self.columns
            if not column.is_text
            and (np.isfinite(column.values).any() or (named and column.label.text))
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
    leads = finite[:, np.argmax(numeric)]
    words = Counter(r for (r, c), w in table.words.items() if numeric[c] and not _GAP.fullmatch(w))
    candidates = np.flatnonzero(leads).tolist()
    starts = (r for r in candidates if 2 * words[r] < numeric.sum() and leads[r + 1 : r + 2].all())
    start = next(starts, candidates[0])
    # A row below that leads with a word is a total; one that leads with nothing is a longer curve.
    is_data = finite[:, numeric].sum(axis=1) > 0
    is_data[:start] = False
    for row, column in table.words:
        if row > candidates[-1] and column <= np.argmax(numeric):
            is_data[row] = False
    return np.flatnonzero(is_data)


def _header(table: Table, start: int, numeric: list[np.bool]) -> tuple[int, list[str]]:
    """The header's first row and each column's label. It grows upward until the labels differ."""
    labels = [""] * len(numeric)
    top = start
    while top > max(0, start - _HEADER_ROWS):
        cells = [table.text(top - 1, column) for column in range(len(numeric))]
        if not any(cells[1:]):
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
        named = [label for label, is_numeric in zip(labels, numeric, strict=True) if is_numeric]
        if len(set(named)) == len(named) and not (top == start - 1 and _are_units(named)):
            break
    return top, labels


def _are_units(labels: list[str]) -> bool:
    return Label.of(next(filter(None, labels), "")).is_unit


def _text_above(table: Table, row: int) -> str:
    return " ".join(word for (r, _), word in table.words.items() if r < row)
