"""A file's text, whichever way it is encoded."""

from pathlib import Path

from cellwarden.errors import InputError

MAX_FILE_BYTES = 128 * 2**20
# Digits say nothing about a language, so among all code pages "µs" passes for Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def require_readable_size(path: Path) -> None:
    """Refuse a text file or workbook that is past the size limit."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is past the limit of {MAX_FILE_BYTES >> 20} MB for a table")


def read_text(path: Path, first_bytes: int = -1) -> str:
    """The text of a file, or of its start, with plain line feeds."""
    from charset_normalizer import from_bytes

    require_readable_size(path)
    with path.open("rb") as file:
        match = from_bytes(file.read(first_bytes), cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError("the file is damaged, or is neither text nor a format that can be read")
    return text.replace("\r\n", "\n").replace("\r", "\n")
