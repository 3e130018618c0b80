"""Tables of the places where someone clicked on cells."""

import re
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.tables import Table, read_tables

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_UNIT = re.compile(r"[\s_(\[]+(px|pixels?|[µμu]m|microns?)[)\]]?$")
_IMAGE = re.compile(r"[^:]+\.(tiff?|png|jpe?g)(?=:|$)", re.IGNORECASE)
"""How Fiji's column Label begins."""
_SUMMARIES = {"mean", "average", "sd", "min", "max", "total", "sum"}
"""Rows that Fiji's Summarize and spreadsheets add."""
_HEADINGS = (
    ("x", "y"),
    ("xm", "ym"),
    ("axis-4", "axis-3"),
    ("axis-3", "axis-2"),
    ("axis-2", "axis-1"),
    ("axis-1", "axis-0"),
    ("centroid-1", "centroid-0"),
    ("centroid x", "centroid y"),
    ("location_center_x", "location_center_y"),
    ("column", "row"),
    ("col", "row"),
)
"""Of x and y: in Fiji, napari (whose last axis is x), scikit-image, QuPath and CellProfiler."""
_Layout = tuple[int, list[int], bool]
"""The first row of dots, the columns of x and y, and whether those are in µm."""


def read_dot_table(path: Path) -> tuple[Floats, bool]:
    """N × 2 of x and y, and whether they are said to be in µm. No rows mean no cells."""
    try:
        tables = [table for table in read_tables(path) if table.numbers.size]
    except OSError as error:
        raise InputError(f"the file cannot be read ({str(error.strerror).lower()})") from error
    if not tables:
        return np.empty((0, 2)), False
    headed = [(table, found) for table in tables if (found := _header(table))]
    if len(headed or tables) > 1:
        raise InputError("several sheets of the workbook could be meant; keep only one")
    table, (first_row, columns, in_um) = headed[0] if headed else (tables[0], _bare(tables[0]))
    if len(named := {m[0] for word in table.words.values() if (m := _IMAGE.match(word))}) > 1:
        raise InputError(f"the table has dots of {len(named)} images; save a table for each")
    summaries = {row for (row, _), word in table.words.items() if word.lower() in _SUMMARIES}
    rows = [row for row in range(first_row, len(table.numbers)) if row not in summaries]
    dots = table.numbers[np.array(rows, int)][:, columns]
    known = np.isfinite(dots)
    if (halves := known.any(axis=1) & ~known.all(axis=1)).any():
        line = table.lines[rows[halves.argmax()]]
        raise InputError(f"line {line} does not give both x and y as numbers")
    if rows and not known.any() and any(row >= first_row for row, c in table.words if c in columns):
        raise InputError("the columns x and y hold no numbers; give plain numbers of pixels")
    # Measuring twice in Fiji lists every point twice.
    dots = dots[known.all(axis=1)]
    return dots[np.sort(np.unique(dots, axis=0, return_index=True)[1])], in_um


def _header(table: Table) -> _Layout | None:
    rows: dict[int, dict[str, tuple[int, str]]] = {}
    for (row, column), word in sorted(table.words.items()):
        unit = _UNIT.search(word.lower())
        name = _UNIT.sub("", word.lower())
        rows.setdefault(row, {}).setdefault(name, (column, unit[1] if unit else "px"))
    for row, named in rows.items():
        for x, y in _HEADINGS:
            if x in named and y in named:
                return row + 1, [named[x][0], named[y][0]], not named[x][1].startswith("p")
    return None


def _bare(table: Table) -> _Layout:
    if table.words or table.numbers.shape[1] != 2:
        raise InputError("no columns are headed x and y; add those headings")
    return 0, [0, 1], False
