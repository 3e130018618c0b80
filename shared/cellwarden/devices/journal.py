"""A write-ahead journal, for any machine whose acts cannot be undone.

Each line is a checksum and one entry as JSON, and the first line gives the format. An entry is on
the disk before `append` returns, so a crash can cut short only the last, on which nothing rests.
"""

import fcntl
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from cellwarden.assay import Strict
from cellwarden.errors import InputError


class Journal[Entry: Strict]:
    def __init__(self, path: Path, entry: type[Entry], format_version: int) -> None:
        self._path, self._entry, self._version = path, entry, format_version
        self._file: BinaryIO | None = None

    def read(self) -> list[Entry]:
        """It may be read while another process writes."""
        lines = self._path.read_bytes().split(b"\n")[:-1]
        texts = [line[9:] for line in lines]
        for number, (line, text) in enumerate(zip(lines, texts, strict=True), 1):
            if _checked(text) != line + b"\n":
                raise InputError(f"line {number} of {self._path.name} is damaged")
        if texts and texts[0] != self._heading():
            raise InputError(f"{self._path.name} is of a newer format; upgrade Cellwarden")
        try:
            return [self._entry.model_validate_json(text) for text in texts[1:]]
        except ValidationError as error:
            raise InputError(f"{self._path.name} holds an unknown kind of entry") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be its only writer, and make it if need be."""
        with claimed(self._path, f"another run is using {self._path.parent}") as file:
            file.seek(0)
            whole = file.read().rfind(b"\n") + 1
            file.truncate(whole)
            if not whole:
                file.write(_checked(self._heading()))
                sync(self._path.parent)
            self._file = file
            try:
                yield
            finally:
                self._file = None

    def append(self, entry: Entry) -> None:
        assert self._file, "the journal is not open for writing"
        self._file.write(_checked(entry.model_dump_json(exclude_defaults=True).encode()))
        self._file.flush()
        _sync(self._file.fileno())

    def _heading(self) -> bytes:
        return json.dumps({"format_version": self._version}).encode()


@contextmanager
def claimed(path: Path, refusal: str) -> Iterator[BinaryIO]:
    """A file to append to. The system ends the claim however the process ends."""
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(refusal) from None
        yield file


def sync(*paths: Path) -> None:
    """Have files, or the names in folders, outlast a power cut."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def _sync(descriptor: int) -> None:
    # On macOS, fsync leaves the data in the drive's cache.
    if full := getattr(fcntl, "F_FULLFSYNC", None):
        fcntl.fcntl(descriptor, full)
    else:
        os.fsync(descriptor)


def _checked(text: bytes) -> bytes:
    return b"%08x %s\n" % (zlib.crc32(text), text)
