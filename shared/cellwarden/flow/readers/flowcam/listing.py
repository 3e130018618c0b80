"""The rows of a list file, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.readers.flowcam.header import (
    BOX,
    COLLAGE,
    HEAD_BYTES,
    UNFINISHED,
    Header,
    parse_header,
)
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.flow.readers.shelves import Shelf

MAX_LIST_BYTES = 8 * 2**30
"""About 15 million particles."""
_BLOCK_BYTES = 2**20
_WHOLE_END = re.compile(rb"(-[0-9a-f]{12}\}?|\.tiff?)\s*$", re.IGNORECASE)
"""A row ends in a GUID, or in older versions in its collage."""


class Rows(NamedTuple):
    ids: Numbers
    boxes: Numbers
    """Left, top, width and height in the collage."""
    diameters_um: Numbers
    um_per_px: Numbers
    collages: list[bytes]


@dataclass(frozen=True)
class Listing:
    shelf: Shelf
    name: str
    header: Header
    options: ReadOptions

    @classmethod
    def open(cls, shelf: Shelf, name: str, options: ReadOptions) -> Listing:
        with shelf.open(name) as file:
            if shelf.size_bytes(name) > MAX_LIST_BYTES:
                raise InputError(f"the .lst file is past the limit of {MAX_LIST_BYTES >> 30} GB")
            header = parse_header(file.read(HEAD_BYTES))
        if (column := f"{options.diameter}_diameter") not in header.columns:
            raise InputError(f"the .lst file has no column {column}; try the other --diameter")
        return cls(shelf, name, header, options)

    def blocks(self) -> Iterator[Rows]:
        before, rest = 0, b""
        with self.shelf.open(self.name) as file:
            file.read(self.header.size_bytes)
            while block := file.read(_BLOCK_BYTES):
                *lines, rest = (rest + block).split(b"\n")
                if len(rest) > HEAD_BYTES:
                    break
                if lines := [line for line in lines if line and not line.isspace()]:
                    yield self._parsed(lines, before)
                    before += len(lines)
        if not rest.strip():
            return
        if rest.count(b"|") == len(self.header.columns) - 1 and _WHOLE_END.search(rest):
            yield self._parsed([rest], before)
        elif not self.options.partial:
            raise InputError(f"the .lst file is cut off in row {before + 1:,}; {UNFINISHED}")

    def _parsed(self, lines: list[bytes], before: int) -> Rows:
        try:
            return self._rows(lines, before)
        except ValueError as error:
            if len(lines) == 1:
                cause = f"row {before + 1:,} of the .lst file is damaged, so copy the run again"
                raise InputError(cause) from error
        for index, line in enumerate(lines):
            self._parsed([line], before + index)
        raise AssertionError("a block is sound if each of its rows is")

    def _rows(self, lines: list[bytes], before: int) -> Rows:
        columns = self.header.columns
        if {line.count(b"|") for line in lines} != {len(columns) - 1}:
            raise ValueError("a row has another number of fields than the header")
        wanted = (*BOX, f"{self.options.diameter}_diameter", "id", "cal_const")
        present = [column for column in wanted if column in columns]
        table = np.loadtxt(
            [line.replace(b",", b".") for line in lines],
            delimiter="|",
            usecols=[columns.index(column) for column in present],
            comments=None,
            encoding="latin1",
            ndmin=2,
        )
        if not ((table >= 0) & (table < 2**31)).all():
            raise ValueError("a place or a size is negative or no number")
        values = dict(zip(present, table.T, strict=True))
        from_end = len(columns) - columns.index(COLLAGE)
        return Rows(
            values.get("id", np.arange(len(lines)) + before + 1).astype(int),
            table[:, :4].astype(int),
            table[:, 4],
            values.get("cal_const", np.zeros(len(lines))),
            [line.rsplit(b"|", from_end)[-from_end] for line in lines],
        )
