"""Measurements in CSV, other text tables and workbooks."""

from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import MIN_POINTS, Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.block import Block
from cellwarden.relaxometry.readers.columns import Extract, in_columns
from cellwarden.relaxometry.readers.labels import Label
from cellwarden.relaxometry.readers.matrix import as_matrix
from cellwarden.relaxometry.readers.series import Curve, Map
from cellwarden.tables import Table, read_head, read_tables


def parts(path: Path) -> list[str | None]:
    """The names of the measurements in a table; None for its only one."""
    try:
        if list(_contents(read_head(path))) == [""]:
            return [None]
    except InputError:
        pass  # The first rows alone may be too few to tell the layout.
    names = list(_contents(read_tables(path)))
    return [None] if len(names) == 1 else [*names]


def extract(source: Source) -> Curve | Map:
    """The signal and times of one measurement, as the table gives them."""
    tables = read_tables(source.path)
    contents = _contents(tables)
    if source.part is None and len(contents) > 1:
        raise InputError(f"the table holds {len(contents)} measurements, and one must be chosen")
    name = next(iter(contents)) if source.part is None else source.part
    if name not in contents:
        raise InputError(f"the table has no curve named {name}")
    found = contents[name]()
    is_last = name == next(reversed(contents))
    if isinstance(found, Curve) and is_last and tables[0].ends_mid_line:
        return found.without_cut_number()
    return found


def read(source: Source, options: ReadOptions) -> Measurement:
    return extract(source).measurement(options)


def is_prose(table: Table) -> bool:
    """Whether a text is notes: words, with no run of numbers and no header of a curve."""
    numbers = int(np.isfinite(table.numbers).sum())
    is_headed = any(Label(word).unit_s for word in table.words.values()) and len(table.words) < 5
    return len(table.words) > numbers and not is_headed and not _has_data(table)


@lru_cache(maxsize=1)
def _contents(tables: tuple[Table, ...]) -> dict[str, Extract]:
    if not tables:
        raise InputError("the workbook has no visible sheet")
    sheets = [table for table in tables if _has_data(table)] if len(tables) > 1 else []
    if len(sheets) < 2:
        return _unique(_in_table((sheets or tables)[0]))
    found: list[tuple[str, str, Extract]] = []
    for sheet in sheets:
        try:
            found += [(sheet.name, name, extractor) for name, extractor in _in_table(sheet)]
        except InputError as error:
            found.append((sheet.name, "", partial(_fail, error)))
    names = [name for _, name, _ in found]
    if all(names) and len(set(names)) == len(names):
        return {name: extractor for _, name, extractor in found}
    return _unique((f"{sheet}_{name}" if name else sheet, each) for sheet, name, each in found)


def _in_table(table: Table) -> list[tuple[str, Extract]]:
    block = Block.of(table)
    matrix = as_matrix(block) if len(block.numeric) > 3 else None
    return list(in_columns(block)) if matrix is None else [("", lambda: matrix)]


def _has_data(sheet: Table) -> bool:
    """Whether a sheet is more than notes and settings."""
    finite = np.isfinite(sheet.numbers)
    runs = [int(np.sum(finite.sum(axis=axis) >= MIN_POINTS)) for axis in (0, 1)]
    is_timed = any(Label(word).is_time for (row, _), word in sheet.words.items() if row == 0)
    return max(runs) > 1 or (is_timed and runs[0] == 1)


def _unique(named: Iterable[tuple[str, Extract]]) -> dict[str, Extract]:
    contents: dict[str, Extract] = {}
    for name, extractor in named:
        contents[f"{name} ({len(contents) + 1})" if name in contents else name] = extractor
    return contents


def _fail(error: InputError) -> NoReturn:
    raise error
