"""The tables in a file, whichever kind it is."""

from functools import lru_cache
from pathlib import Path

from cellwarden.tables.delimited import parse_table
from cellwarden.tables.table import Table
from cellwarden.tables.text import read_text
from cellwarden.tables.workbook import is_workbook, read_workbook

_HEAD_BYTES = 16 * 2**10
_HEAD_LINES = 32


def read_tables(path: Path) -> tuple[Table, ...]:
    """A workbook's sheets or a text file's one table. Reading a file again costs nothing."""
    status = path.stat()
    return _parsed(path.absolute(), status.st_mtime_ns, status.st_size)


def read_head(path: Path) -> tuple[Table, ...]:
    """Like `read_tables`, but a long text table may be cut to its first rows."""
    if path.stat().st_size > _HEAD_BYTES and not is_workbook(path):
        text = read_text(path, _HEAD_BYTES)
        if text.count("\n") >= _HEAD_LINES:
            return (parse_table(text[: text.rindex("\n") + 1]),)
    return read_tables(path)


@lru_cache(maxsize=2)
def _parsed(path: Path, _modified_ns: int, _size: int) -> tuple[Table, ...]:
    tables = read_workbook(path) if is_workbook(path) else (parse_table(read_text(path)),)
    for table in tables:
        table.numbers.flags.writeable = False
    return tables
