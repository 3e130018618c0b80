"""Reads a table of features: a row for each spheroid, or for each spheroid on each day."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.errors import InputError
from cellwarden.learning.composition import is_given
from cellwarden.spheroids.viability.columns import Role, on_day, plain, role
from cellwarden.spheroids.viability.table import FeatureTable
from cellwarden.tables import Table, read_head, read_tables

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
MAX_FEATURES, MAX_ROWS = 300, 100_000
_LONGEST_PREAMBLE = 50
_MORPHOLOGY = re.compile(
    r"area|diameter|perimeter|circular|round|solidity|volume|radius|eccentric|gr[ea]y|intensity"
)
_ONE_SPHEROID = re.compile(r"sphero|organoid|drop|^id$")
"""These hold for all of a spheroid's days, where the name of a picture does not."""


def is_table(path: Path) -> bool:
    """Whether a file has a column of morphology, as a sheet of labels or of doses has not."""
    if path.suffix.casefold() not in SUFFIXES or not path.is_file():
        return False
    try:
        return any(_Sheet.of(table) for table in read_head(path))
    except InputError:
        return False


def read_table(path: Path) -> FeatureTable:
    sheets = [sheet for table in read_tables(path) if (sheet := _Sheet.of(table))]
    if not sheets:
        raise InputError("no column has a heading of morphology, such as area or circularity")
    if len(sheets) > 1:
        raise InputError("several sheets of the workbook hold features; save each as its own file")
    sheet = sheets[0]
    if not 0 < len(sheet.rows) <= MAX_ROWS:
        raise InputError(f"the table has {len(sheet.rows):,} rows; it needs 1 to {MAX_ROWS:,}")
    if twice := [h for h, count in Counter(map(plain, sheet.headings)).items() if h and count > 1]:
        raise InputError(f"the heading {twice[0]} is there twice")
    features = {sheet.headings[c]: sheet.numbers(c) for c in sheet.numeric(Role.FEATURE)}
    if not features:
        raise InputError("no column of morphology holds numbers")
    names, firsts, features = _by_spheroid(sheet, features)
    if len(features) > MAX_FEATURES:
        raise InputError(f"there are {len(features):,} features, past the limit of {MAX_FEATURES}")

    def texts(column: int) -> tuple[str, ...]:
        cells = sheet.texts(column)
        return tuple(cells[row] for row in firsts)

    used = {*sheet.numeric(Role.FEATURE), *sheet.having(Role.IDENTITY)}
    others = [c for c, heading in enumerate(sheet.headings) if heading and c not in used]
    groups, doses = sheet.having(Role.GROUP), sheet.numeric(Role.DOSE)
    return FeatureTable(
        names,
        tuple(features),
        np.column_stack(list(features.values())),
        texts(groups[0]) if groups else ("",) * len(names),
        {sheet.headings[c]: texts(c) for c in others},
        sheet.table.numbers[sheet.rows[firsts], doses[0]] if doses else None,
    )


@dataclass(frozen=True)
class _Sheet:
    table: Table
    headings: list[str]
    header: int

    @classmethod
    def of(cls, table: Table) -> _Sheet | None:
        """A title above the header may name a feature too, but has fewer cells."""
        height, width = table.numbers.shape
        found = []
        for row in range(min(height, _LONGEST_PREAMBLE)):
            words = [table.words.get((row, column), "") for column in range(width)]
            if any(_MORPHOLOGY.search(plain(w)) and role(w) is Role.FEATURE for w in words):
                found.append(cls(table, [table.text(row, c) for c in range(width)], row))
            if np.isfinite(table.numbers[row]).sum() > width / 2:
                break
        widest = max(found, key=lambda sheet: sum(map(bool, sheet.headings)), default=None)
        return widest if widest and sum(map(bool, widest.headings)) > 1 else None

    @cached_property
    def rows(self) -> Ints:
        """Those with a number, which a repeated header or a closing remark has not."""
        below = np.flatnonzero(~np.isnan(self.table.numbers).all(axis=1))
        return below[below > self.header]

    def having(self, wanted: Role) -> list[int]:
        return [column for column, heading in enumerate(self.headings) if role(heading) is wanted]

    def texts(self, column: int) -> list[str]:
        cells = (self.table.text(row, column) for row in self.rows.tolist())
        return [cell if is_given(cell) else "" for cell in cells]

    def numeric(self, wanted: Role) -> list[int]:
        """The columns with more numbers than words."""
        counts = np.isfinite(self.table.numbers[self.rows]).sum(axis=0)
        return [c for c in self.having(wanted) if counts[c] > len(self._words(c))]

    def numbers(self, column: int) -> Floats:
        if words := self._words(column):
            line, word = words[0]
            raise InputError(f"on line {line}, {word!r} under {self.headings[column]} is no number")
        values = self.table.numbers[self.rows, column]
        return np.where(np.isfinite(values), values, np.nan)

    def _words(self, column: int) -> list[tuple[int, str]]:
        table = self.table
        rows = self.rows[np.isnan(table.numbers[self.rows, column])].tolist()
        found = ((int(table.lines[row]), table.words.get((row, column), "")) for row in rows)
        return [(line, word) for line, word in found if is_given(word) and word[0] != "#"]


def _by_spheroid(
    sheet: _Sheet, features: dict[str, Floats]
) -> tuple[tuple[str, ...], Ints, dict[str, Floats]]:
    """Each spheroid's name, its first row, and its features with a column for each day."""
    identities, day_columns = sheet.having(Role.IDENTITY), sheet.having(Role.DAY)
    lasting = [c for c in identities if _ONE_SPHEROID.search(plain(sheet.headings[c]))]
    if not (day_columns and identities):
        return _names(sheet, identities), np.arange(len(sheet.rows)), features
    naming = [*sheet.having(Role.GROUP), *(lasting or identities[:1]), *sheet.having(Role.DOSE)]
    keys = list(zip(*map(sheet.texts, naming), strict=True))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    spheroid = np.array([numbers[key] for key in keys])
    days = _days(sheet, day_columns[0])
    # Of a drop's several pieces, the largest is the spheroid.
    size = next((own for name, own in features.items() if "area" in plain(name)), -sheet.rows)
    order = np.argsort(-np.nan_to_num(size, nan=-np.inf), stable=True)
    wide = {}
    for day in np.unique(days).tolist()[: MAX_FEATURES + 1]:
        rows = order[days[order] == day]
        present, largest = np.unique(spheroid[rows], return_index=True)
        for name, values in features.items():
            column = wide[on_day(name, day)] = np.full(len(numbers), np.nan)
            column[present] = values[rows[largest]]
    names = tuple(
        ", ".join(f"{sheet.headings[c]} {cell}" for c, cell in zip(naming, key, strict=True))
        for key in numbers
    )
    return names, np.unique(spheroid, return_index=True)[1], wide


def _days(sheet: _Sheet, column: int) -> Floats:
    """From cells such as 2, D2 or 48 h."""
    found = [re.search(r"\d+(\.\d+)?", cell) for cell in sheet.texts(column)]
    if None in found:
        line = sheet.table.lines[sheet.rows[found.index(None)]]
        raise InputError(f"line {line} has no number under {sheet.headings[column]}")
    return np.array([float(match[0]) for match in found if match])


def _names(sheet: _Sheet, identities: list[int]) -> tuple[str, ...]:
    """The first column that tells all rows apart, or else their lines."""
    for cells in map(sheet.texts, identities):
        if len(set(filter(None, cells))) == len(cells):
            return tuple(cells)
    return tuple(f"line {line}" for line in sheet.table.lines[sheet.rows])
