"""CSV and xlsx files that open correctly in a spreadsheet, and in which text stays text."""

import codecs
import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from cellwarden.errors import InputError

Value = str | float | None
Rows = Iterable[Mapping[str, Value]]
MAX_XLSX_ROWS = 2**20
_FORMULA_SIGNS = ("=", "+", "-", "@")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_csv(path: Path, rows: Rows, header: Iterable[str] = ()) -> None:
    """Write rows under `header` and all their other keys, with numbers at full precision."""
    with path.open("wb") as file:
        dump_csv(file, rows, header)


def write_lines(path: Path, header: Sequence[str], lines: Iterable[Sequence[Value]]) -> None:
    """Several times as fast, for rows that all have these columns."""
    with path.open("wb") as file:
        _dump_lines(file, chain([header], lines))


def dump_csv(file: IO[bytes], rows: Rows, header: Iterable[str] = ()) -> None:
    with _table(rows, header=header) as table:
        _dump_lines(file, table)


def _dump_lines(file: IO[bytes], lines: Iterable[Sequence[Value]]) -> None:
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "replace"))
    writer.writerows(map(_guarded, line) for line in lines)


def dump_xlsx(file: IO[bytes], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Value) -> object:
        if isinstance(value, float) and not math.isfinite(value):
            value = str(value)
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
        text.data_type = "s"
        return text

    with _table(rows, MAX_XLSX_ROWS) as table:
        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet("Cellwarden")
        sheet.freeze_panes = "B2"
        for line in table:
            sheet.append([cell(value) for value in line])
        workbook.save(file)


@contextmanager
def _table(
    rows: Rows, most_lines: float = math.inf, header: Iterable[str] = ()
) -> Iterator[Iterator[list[Value]]]:
    """The header, then each row. The last row may add a column, so many rows wait on disk."""
    columns = dict.fromkeys(header)
    with SpooledTemporaryFile(max_size=4 << 20, mode="w+") as spool:
        for count, row in enumerate(rows, 2):
            if count > most_lines:
                raise InputError(f"a spreadsheet holds at most {most_lines:,} rows; choose CSV")
            columns |= dict.fromkeys(row)
            spool.write(json.dumps(dict(row), default=lambda number: number.item()) + "\n")
        spool.seek(0)

        def lines() -> Iterator[list[Value]]:
            yield [*columns]
            for row in map(json.loads, spool):
                yield [row.get(column) for column in columns]

        yield lines()


def _guarded(value: Value) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_SIGNS) else value
    return "" if value is None else str(value)
