"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
import zlib
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path

from cellwarden.errors import InputError
from cellwarden.tables.numerals import decimal_mark
from cellwarden.tables.table import Table, require_few_cells
from cellwarden.tables.text import require_readable_size

MAX_UNPACKED_BYTES = 512 * 2**20
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARTS = ("xl/", "content.xml")
"""An xlsx has the first, and an ods the second."""
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d{1,9})"')
_SAMPLED_CELLS = 2000


def is_workbook(path: Path) -> bool:
    """Whether a file starts as a spreadsheet does."""
    with path.open("rb") as file:
        return file.read(4) in (_ZIP, _OLE)


def read_workbook(path: Path) -> tuple[Table, ...]:
    """Every visible sheet."""
    tables = []
    for name, rows in read_cells(path).items():
        texts = (cell for row in rows for cell in row if cell and isinstance(cell, str))
        mark = decimal_mark(islice(texts, _SAMPLED_CELLS))
        tables.append(replace(Table.of(list(enumerate(rows, 1)), mark), name=name))
    return tuple(tables)


def read_cells(path: Path) -> dict[str, list[list[str | float]]]:
    """The rows of every visible sheet, by its name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    require_readable_size(path)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if not any(name.startswith(_PARTS) for name in archive.namelist()):
                    raise InputError("the file is a zip archive; unzip it, and use what it holds")
                _require_small_sheets(archive)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            "the file is cut short, damaged, locked by a password, or not a spreadsheet"
        ) from error
    return {
        name: [[cell if type(cell) is float else str(cell) for cell in row] for row in sheet]
        for name, sheet in sheets.items()
    }


def _require_small_sheets(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could fill the memory."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"the file unpacks past the limit of {MAX_UNPACKED_BYTES >> 20} MB")
    for name in archive.namelist():
        with archive.open(name) as member:
            if last := _LAST_CELL.search(member.read(4096)):
                columns = reduce(lambda n, letter: 26 * n + letter - ord("@"), last[1], 0)
                require_few_cells(int(last[2]), columns)
