"""A private copy of a measurement, so that what is checked is what is sent."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.platform.manifest import Manifest
from cellwarden_services.gateways.tree import unreadable

_BLOCK_BYTES = 64 << 10
_ZEROS = bytes(_BLOCK_BYTES)
_LAST_ZEROS = bytes(4 << 10)


class _File(NamedTuple):
    path: Path
    ending: bytes
    has_zeros: bool


@dataclass(frozen=True)
class Copy:
    folder: Path
    manifest: Manifest
    endings: frozenset[bytes]
    """A digest of each file's last bytes, which a writer replaces last."""
    has_zeros: bool
    """Whether a file holds a run of zeros such as preallocation leaves."""

    @classmethod
    def of(cls, source: Source, folder: Path) -> Self:
        """Raises `InputError` if the source cannot be read, and `OSError` if it cannot be kept."""
        files: list[_File] = []

        def store(original: Path) -> tuple[str, int]:
            digest, has_zeros, ending = hashlib.sha256(), False, b""
            with (path := folder / str(len(files))).open("wb") as file:
                for block in _blocks(original):
                    file.write(block)
                    digest.update(block)
                    has_zeros |= block == _ZEROS
                    ending = block if len(block) == _BLOCK_BYTES else ending + block
                files.append(
                    _File(path, _digest(ending), has_zeros or ending.endswith(_LAST_ZEROS))
                )
                return digest.hexdigest(), file.tell()

        folder.mkdir()
        manifest = Manifest.of(source, store)
        for file, place in zip(files, source_in(folder, manifest).files, strict=True):
            place.parent.mkdir(parents=True, exist_ok=True)
            file.path.rename(place)
        endings = frozenset(file.ending for file in files if file.ending)
        return cls(folder, manifest, endings, any(file.has_zeros for file in files))

    @property
    def source(self) -> Source:
        return source_in(self.folder, self.manifest)

    @property
    def content(self) -> str:
        """Equal for equal bytes, whatever the files are called."""
        digests = " ".join(file.sha256 for file in self.manifest.files)
        return hashlib.sha256(f"{digests} {self.manifest.part}".encode()).hexdigest()

    def flush(self) -> None:
        """Make it outlast a power cut, after which the original may be gone."""
        for path in (*self.folder.rglob("*"), self.folder, self.folder.parent):
            # Windows cannot open a folder, and needs none flushed.
            with suppress(PermissionError):
                descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


def source_in(folder: Path, manifest: Manifest) -> Source:
    return manifest.source(folder / "files")


def _blocks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb", buffering=1 << 20) as file:
            while block := file.read(_BLOCK_BYTES):
                yield block
    except OSError as error:
        raise InputError(unreadable(error)) from error


def _digest(ending: bytes) -> bytes:
    """Padding tells nothing about which scan it ends, and has none."""
    return hashlib.sha256(ending).digest()[:16] if ending.strip(ending[:1]) else b""
