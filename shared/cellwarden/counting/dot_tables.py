"""Tables of the places where someone clicked on cells."""

import re
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.tables import Table, read_tables

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_UNIT = re.compile(r"[\s_(\[]+(px|pixels?|[µμunm]m|microns?)[)\]]?$")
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


def read_dot_table(path: Path) -> Floats:
    """N × 2 of x and y in pixels. A table with no rows marks an image with no cells."""
    try:
        tables = [table for table in read_tables(path) if table.numbers.size]
    except OSError as error:
        raise InputError(f"the file cannot be read ({str(error.strerror).lower()})") from error
    if not tables:
        return np.empty((0, 2))
    headed = [(table, found) for table in tables if (found := _header(table))]
    if len(headed or tables) > 1:
        raise InputError("several sheets of the workbook could be meant; keep only one")
    table, (first_row, columns) = headed[0] if headed else (tables[0], _bare(tables[0]))
    dots = table.numbers[first_row:, columns]
    known = np.isfinite(dots)
    if (halves := known.any(axis=1) & ~known.all(axis=1)).any():
        line = table.lines[first_row + halves.argmax()]
        raise InputError(f"line {line} does not give both x and y as numbers")
    return dots[known.all(axis=1)]


def _header(table: Table) -> tuple[int, list[int]] | None:
    """The row below the first that names x and y, and their columns."""
    rows: dict[int, dict[str, tuple[int, str]]] = {}
    for (row, column), word in sorted(table.words.items()):
        unit = _UNIT.search(word.lower())
        name = _UNIT.sub("", word.lower())
        rows.setdefault(row, {}).setdefault(name, (column, unit[1] if unit else "px"))
    for row, named in rows.items():
        for x, y in _HEADINGS:
            if x in named and y in named:
                if not (unit := named[x][1]).startswith("p"):
                    raise InputError(f"x and y are in {unit}; export them in pixels")
                return row + 1, [named[x][0], named[y][0]]
    return None


def _bare(table: Table) -> tuple[int, list[int]]:
    if table.words or table.numbers.shape[1] != 2:
        raise InputError("no columns are headed x and y; add those headings")
    return 0, [0, 1]
