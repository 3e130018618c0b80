"""The one reader of tables as people save them, and the one CSV writer."""

from cellwarden.tables.delimited import parse_table
from cellwarden.tables.reading import read_head, read_tables
from cellwarden.tables.sheet import SheetRow, read_sheet
from cellwarden.tables.table import Table
from cellwarden.tables.text import read_text
from cellwarden.tables.writing import write_csv

__all__ = [
    "SheetRow",
    "Table",
    "parse_table",
    "read_head",
    "read_sheet",
    "read_tables",
    "read_text",
    "write_csv",
]
