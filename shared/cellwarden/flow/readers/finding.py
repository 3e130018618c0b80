"""Sorts the files under a folder, or in a zip, into runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.flow.readers.flowcam import members
from cellwarden.flow.readers.names import LIST, ZIP, is_image
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.flow.readers.shelves import Files, Folder, Shelf, Zip, require_few

_NOTHING = "holds no FlowCam run (.lst) and no TIFF, PNG or JPEG image"
_FEW = 10_000


class Group(NamedTuple):
    """The files of one run, or one zip."""

    place: str
    """The folder, or the file, that stands for it."""
    names: Sequence[str] | InputError


def find_runs(path: Path, options: ReadOptions) -> Iterator[Source | Refusal]:
    """The runs in a file or anywhere under a folder; never nothing."""
    try:
        if path.is_dir():
            found = _in_folder(path, options)
            yield next(found, Refusal(str(path), f"the folder {_NOTHING}"))
            yield from found
        elif not path.is_file():
            cause = "it is not a file or folder" if path.exists() else "no such file or folder"
            raise InputError(cause)
        elif path.suffix.casefold() == ZIP:
            parts = parts_of(Zip(path), options)
            yield from (Source(path, (path,), part if len(parts) > 1 else None) for part in parts)
        else:
            yield _around(path)
    except InputError as error:
        yield Refusal(str(path), str(error))


def parts_of(archive: Zip, options: ReadOptions) -> dict[str, Sequence[str] | InputError]:
    """A zip's runs, by name."""
    inner = InputError("it is a zip inside a zip; unpack the outer one first")
    parts = {
        place.rstrip("/") or "top folder": inner if place.casefold().endswith(ZIP) else names
        for place, names in _groups(archive, options)
    }
    if not parts:
        raise InputError(f"the zip {_NOTHING}")
    return parts


def _groups(shelf: Shelf, options: ReadOptions) -> Iterator[Group]:
    pooled: list[str] = []
    for folder, names in shelf.folders():
        if isinstance(names, InputError):
            yield Group(folder, names)
            continue
        if runs := members.runs_among(shelf, names):
            yield from (Group(folder if len(runs) == 1 else run[0], run) for run in runs)
        elif unlisted := members.unlisted(names):
            yield Group(folder, unlisted)
        elif options.pool:
            pooled += filter(is_image, names)
            require_few(pooled)
        elif images := list(filter(is_image, names)):
            yield Group(folder, images)
        yield from (Group(name, [name]) for name in names if name[-4:].casefold() == ZIP)
    if pooled:
        yield Group("", pooled)


def _in_folder(root: Path, options: ReadOptions) -> Iterator[Source | Refusal]:
    for place, names in _groups(Folder(root), options):
        if isinstance(names, InputError):
            yield Refusal(str(root / place), str(names))
        elif place.casefold().endswith(ZIP):
            yield from find_runs(root / place, options)
        else:
            yield _source(root, place, names)


def _around(file: Path) -> Source:
    """The FlowCam run to which a file belongs, or else the file by itself."""
    if members.may_belong(file.name):
        shelf = Folder(file.parent)
        names, _ = shelf.entries("")
        for run in members.runs_among(shelf, names):
            if file.name in run:
                return _source(file.parent, run[0], run)
        if not file.name.casefold().endswith(LIST) and file.name in members.unlisted(names):
            raise InputError(members.NO_LIST)
    return Source(file, (file,))


def _source(root: Path, place: str, names: Sequence[str]) -> Source:
    files = Files(root, names)
    return Source(root / place, tuple(files) if len(files) <= _FEW else files)
