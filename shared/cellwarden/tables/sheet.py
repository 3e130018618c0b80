"""Sheets of names and labels, in which every cell stays the text that was typed."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cellwarden.errors import InputError
from cellwarden.tables.delimited import SEPARATORS, split_rows
from cellwarden.tables.text import read_text
from cellwarden.tables.workbook import is_workbook, read_cells

MAX_ROWS = 500_000
_LONGEST_PREAMBLE = 50
_KEPT_AS_TEXT = re.compile(r"""'([=+\-@\d].*)|="(.*)\"""")
"""How spreadsheets keep a cell from being taken for a formula or a number."""
_END = "end"
_Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: dict[str, str]
    """By the header in lower case; "" where the cell is empty."""


def read_sheet(path: Path, key_columns: Collection[str]) -> list[SheetRow]:
    """The rows below the first row that names one of `key_columns`, in a workbook or in text."""
    return read_titled_sheet(path, key_columns)[1]


def read_titled_sheet(path: Path, key_columns: Collection[str]) -> tuple[_Rows, list[SheetRow]]:
    """Also each line above the header, with its number and its cells."""
    readings = [(rows, _from_header(rows, key_columns)) for rows in _readings(path, key_columns)]
    found = [(rows[: -len(below)], below) for rows, below in readings if below]
    if not found:
        raise InputError(f"no column has the heading {' or '.join(key_columns)}")
    if len(found) > 1:
        raise InputError("several sheets of the workbook could be meant; keep only one")
    above, ((header_line, headings), *body) = found[0]
    header = [_heading(cell) for cell in headings]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"line {header_line} has the heading {twice[0]} twice")
    rows = []
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(
                f"line {line} has more cells than the header; "
                "put quotation marks around text that holds the separator"
            )
        if any(cells) and [_heading(cell) for cell in cells] != header:
            padded = zip(header, cells + [""] * len(header), strict=False)
            rows.append(SheetRow(line, {name: cell for name, cell in padded if name}))
    return above, rows


def _readings(path: Path, keys: Collection[str]) -> Iterator[_Rows]:
    """Each sheet's rows."""
    if is_workbook(path):
        for sheet in read_cells(path).values():
            _require_few(sheet)
            yield [(n, _tidy(row)) for n, row in enumerate(sheet, 1)]
        return
    lines = read_text(path).split("\n")
    _require_few(lines)

    def split(separator: str, some: Sequence[str]) -> _Rows:
        return [(n + 1, _tidy(row)) for n, row in split_rows(some, separator)]

    def width(separator: str) -> int:
        below = _from_header(split(separator, lines[:_LONGEST_PREAMBLE]), keys)
        return len(below[0][1]) if below else 0

    # Titles and headings hold spaces, so a space separates only where nothing else does.
    separator = max(filter(width, SEPARATORS[:-1]), key=width, default=" ")
    # A quotation mark that is left open swallows all that follows, and so this last line too.
    rows = split(separator, [*lines, _END])
    if _from_header(rows, keys) and rows.pop()[1] != [_END]:
        raise InputError(
            f"a quotation mark after line {rows[-1][0] if rows else 1} is never closed"
        )
    yield rows


def _from_header(rows: _Rows, keys: Collection[str]) -> _Rows:
    for index, (_, cells) in enumerate(rows[:_LONGEST_PREAMBLE]):
        if any(_heading(cell) in keys for cell in cells):
            return rows[index:]
    return []


def _heading(cell: str) -> str:
    return cell.lstrip("# ").casefold()


def _tidy(cells: Sequence[str | float]) -> list[str]:
    texts = (" ".join(c.split()) if isinstance(c, str) else f"{c:.15g}" for c in cells)
    return [m[1] or m[2] if (m := _KEPT_AS_TEXT.fullmatch(text)) else text for text in texts]


def _require_few(rows: Sequence[object]) -> None:
    if len(rows) > MAX_ROWS:
        raise InputError(f"the sheet is past the limit of {MAX_ROWS:,} rows")
