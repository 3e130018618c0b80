"""The start of a list file: its version, and the names of its columns."""

import re
from typing import NamedTuple

from cellwarden.errors import InputError

HEAD_BYTES = 32 * 2**10
COLLAGE = "collage_file"
BOX = ("image_x", "image_y", "image_w", "image_h")
UNFINISHED = "wait until the run has ended, or copy it again"
_VERSION = re.compile(rb"(?:\xef\xbb\xbf)?(\d{1,3})[ \r]*(\n|\Z)")
_COUNT = re.compile(rb"num-fields\|(\d{1,3})\s*")


class Header(NamedTuple):
    columns: list[str]
    size_bytes: int
    first_row: dict[str, str]
    """As much of it as there is."""


def is_list(head: bytes) -> bool:
    """Other programs also call their files .lst. One with nothing in it yet may be a FlowCam's."""
    return bool(_VERSION.match(head)) or not any(head)


def parse_header(head: bytes) -> Header:
    """From a file's first `HEAD_BYTES`."""
    if not any(head):
        raise InputError(f"the .lst file is empty; {UNFINISHED}")
    if not (version := _VERSION.match(head)):
        raise InputError("the .lst file is not a FlowCam's: it starts with no version number")
    *lines, rest = head.split(b"\n")
    count = _COUNT.fullmatch(lines[1]) if len(lines) > 1 else None
    if len(lines) > 1 and not count:
        raise InputError(
            f"the .lst file has format {version[1].decode()} and does not name its columns; "
            "only format 017 and later can be read, so export the particles as images"
        )
    if not count or len(lines) < (end := 2 + int(count[1])):
        raise InputError(f"the .lst file ends inside its header; {UNFINISHED}")
    columns = [as_text(line).partition("|")[0].strip().casefold() for line in lines[2:end]]
    if missing := [column for column in (*BOX, COLLAGE) if column not in columns]:
        raise InputError(f"the .lst file has no column {missing[0]}, so its images cannot be found")
    first_row = as_text([*lines, rest][end]).strip().split("|")
    size_bytes = sum(len(line) + 1 for line in lines[:end])
    return Header(columns, size_bytes, dict(zip(columns, first_row, strict=False)))


def as_text(written: bytes) -> str:
    """VisualSpreadsheet writes in the code page of Windows."""
    try:
        return written.decode()
    except UnicodeDecodeError:
        return written.decode("cp1252", "replace")
