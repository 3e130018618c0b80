"""A folder and a zip, as one kind of place in which files lie under relative names."""

import io
import os
import weakref
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, overload

from cellwarden.assay import natural_order
from cellwarden.errors import InputError
from cellwarden.images.finding import HIDDEN

MAX_FILES = 2_000_000
MAX_FILE_BYTES = 512 * 2**20
"""Of a file that is read whole."""
MAX_INDEX_BYTES = 32 * 2**20
"""Of a zip's list of names, which takes six times as much memory: about 400,000 files."""
MAX_UNPACKING, _ANY_UNPACKING_BYTES = 100, 256 * 2**20
_NATURALLY_SORTED = 100_000
"""More names are sorted as plain text, since the keys would take too much memory."""
_ENCRYPTED = 1


class Shelf(ABC):
    @abstractmethod
    def folders(self) -> Iterator[tuple[str, list[str] | InputError]]:
        """Each folder's name, which is empty or ends in a slash, with its files' full names."""

    @abstractmethod
    def size_bytes(self, name: str) -> int: ...

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._open(name) as file:
                yield file
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise _unreadable(name, error) from error

    def read(self, name: str) -> bytes:
        try:
            if (size_bytes := self.size_bytes(name)) > MAX_FILE_BYTES:
                raise InputError(
                    f"{name} is past the limit of {MAX_FILE_BYTES >> 20} MB for a file"
                )
            with self._open(name) as file:
                return file.read(size_bytes)
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise _unreadable(name, error) from error


class Folder(Shelf):
    def __init__(self, root: Path) -> None:
        self.root, self._start = root, f"{root}{os.sep}"

    def folders(self) -> Iterator[tuple[str, list[str] | InputError]]:
        waiting, seen = [""], set()
        while waiting:
            folder = waiting.pop()
            if (place := (self.root / folder).resolve()) in seen:
                continue
            seen.add(place)
            try:
                files, subfolders = self.entries(folder)
            except InputError as error:
                yield folder, error
            else:
                waiting += reversed(subfolders)
                yield folder, files

    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        """The files and the subfolders in one folder."""
        files, subfolders = list[str](), list[str]()
        try:
            with os.scandir(self._start + folder) as entries:
                for entry in entries:
                    if entry.name.startswith(HIDDEN):
                        continue
                    if entry.is_dir():
                        subfolders.append(f"{folder}{entry.name}/")
                    elif entry.is_file() or (entry.is_symlink() and not Path(entry).exists()):
                        files.append(folder + entry.name)
                        require_few(files)
        except OSError as error:
            raise _unreadable("the folder", error) from error
        return _ordered(files), _ordered(subfolders)

    # A `Path` for each file would cost as much as decoding it.
    def size_bytes(self, name: str) -> int:
        return os.stat(self._start + name).st_size  # noqa: PTH116

    def _open(self, name: str) -> IO[bytes]:
        return open(self._start + name, "rb", buffering=0)  # noqa: PTH123


class Zip(Shelf):
    def __init__(self, path: Path) -> None:
        try:
            file = _ZipBytes(path)
            weakref.finalize(self, file.close)
            self._zip = zipfile.ZipFile(file)
            file.indexing = False
        except OSError as error:
            raise _unreadable("the zip", error) from error
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise InputError("the zip is truncated or damaged, so copy or pack it again") from error
        self._members = {
            name: member
            for member in self._zip.infolist()
            if (name := member.filename.replace("\\", "/").removeprefix("./").lstrip("/"))
            and not name.endswith("/")
            and not any(step.startswith(HIDDEN) for step in name.split("/"))
        }
        members = self._members.values()
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise InputError("the zip has a password; unpack it first")
        # The other methods unpack without a bound, whatever size a file declares.
        if {member.compress_type for member in members} - {0, zipfile.ZIP_DEFLATED}:
            raise InputError("the zip is packed by a method other than Deflate; unpack it first")
        unpacked_bytes = sum(member.file_size for member in members)
        if unpacked_bytes > max(MAX_UNPACKING * path.stat().st_size, _ANY_UNPACKING_BYTES):
            raise InputError(
                f"the zip unpacks to {unpacked_bytes / 2**30:.3g} GB, past the limit of "
                f"{MAX_UNPACKING} times its own size; if you trust it, unpack it first"
            )

    def folders(self) -> Iterator[tuple[str, list[str]]]:
        folders: dict[str, list[str]] = {}
        for name in self._members:
            folders.setdefault(name[: name.rfind("/") + 1], []).append(name)
        return ((folder, _ordered(folders[folder])) for folder in _ordered(list(folders)))

    def size_bytes(self, name: str) -> int:
        return self._members[name].file_size

    def _open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._members[name])


class _ZipBytes(io.FileIO):
    """zipfile asks for the whole index in one call, before it makes an object of each entry."""

    indexing = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.indexing and (size or 0) > MAX_INDEX_BYTES:
            raise InputError(
                f"the zip's list of names is past the limit of {MAX_INDEX_BYTES >> 20} MB, which "
                "is about 400,000 files; unpack it first"
            )
        return super().read(size)


class Files(Sequence[Path]):
    """Paths that are made when they are asked for: a million would take 300 MB."""

    def __init__(self, root: Path, names: Sequence[str]) -> None:
        self.root, self.names = root, names

    def __len__(self) -> int:
        return len(self.names)

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Path]: ...
    def __getitem__(self, index: int | slice) -> Path | Sequence[Path]:
        if isinstance(index, slice):
            return Files(self.root, self.names[index])
        return self.root / self.names[index]

    def __contains__(self, path: object) -> bool:
        inside = isinstance(path, Path) and path.is_relative_to(self.root) and path
        return bool(inside and inside.relative_to(self.root).as_posix() in self.names)


def require_few(names: Sequence[str]) -> None:
    if len(names) > MAX_FILES:
        raise InputError(f"the folder is past the limit of {MAX_FILES:,} files; split it")


def _ordered(names: list[str]) -> list[str]:
    names.sort(key=natural_order if len(names) <= _NATURALLY_SORTED else None)
    return names


def _unreadable(name: str, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"{name} cannot be read ({error.strerror.lower()})")
    return InputError(f"{name} is damaged inside the zip, so copy or pack it again")
