"""Opens a file by its content, whatever its name says."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cellwarden.errors import InputError
from cellwarden.images.stack import Stack

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def opened(image: Path | bytes) -> Iterator[Stack]:
    """The file's stack. Whatever goes wrong in decoding it becomes an `InputError`."""
    with io.BytesIO(image) if isinstance(image, bytes) else _file(image) as file:
        start = file.read(8)
        file.seek(0)
        if start.startswith(_TIFF):
            from cellwarden.images.formats.tiff import open_tiff as open_stack
        elif start.startswith(b"\x89PNG"):
            from cellwarden.images.formats.png import open_png as open_stack
        elif start.startswith(b"\xff\xd8\xff"):
            from cellwarden.images.formats.jpeg import open_jpeg as open_stack
        elif any(start):
            raise InputError("the file is not a TIFF, PNG or JPEG image; export it as a TIFF")
        elif start:
            raise InputError("the file starts with zeros, as if never written; copy it again")
        else:
            raise InputError("the file is empty")
        with decoding(), warnings.catch_warnings(action="ignore"):
            stack = open_stack(file)
        yield stack


def _file(path: Path) -> BinaryIO:
    try:
        if not path.is_file():
            raise InputError("it is not a file" if path.exists() else "no such file")
        return path.open("rb")
    except OSError as error:
        raise InputError(f"the file cannot be read ({str(error.strerror).lower()})") from error


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise every kind of error for a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            "the file is damaged or truncated and cannot be decoded, so copy or export it again"
        ) from error
