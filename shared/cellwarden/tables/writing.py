"""CSV files that open correctly in a spreadsheet."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

_FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(path: Path, rows: Sequence[Mapping[str, str | float | None]]) -> None:
    """Write rows under a header of all their keys, with numbers at full precision."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_SIGNS) else value
    return "" if value is None else str(value)
