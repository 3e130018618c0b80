"""From a source to the reader that suits it."""

from collections.abc import Sequence

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.flow.readers.finding import parts_of
from cellwarden.flow.readers.flowcam import members
from cellwarden.flow.readers.flowcam.run import open_flowcam
from cellwarden.flow.readers.names import LIST, ZIP
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.flow.readers.pictures import open_pictures
from cellwarden.flow.readers.run import Run
from cellwarden.flow.readers.shelves import Files, Folder, Shelf, Zip


def open_run(source: Source, options: ReadOptions) -> Run:
    """The run, or an `InputError` if it is empty, half written or lacks a file."""
    shelf, names = _located(source, options)
    if not names:
        raise InputError("the run has no files")
    if listing := next((name for name in names if name[-4:].casefold() == LIST), None):
        return open_flowcam(shelf, listing, names, options)
    if members.unlisted(names):
        raise InputError(members.NO_LIST)
    return open_pictures(shelf, names, options)


def check_run(source: Source, options: ReadOptions) -> None:
    """Raise `InputError` unless the run has ended and all its images can be read."""
    open_run(source, options).check()


def _located(source: Source, options: ReadOptions) -> tuple[Shelf, Sequence[str]]:
    path, files = source.path, source.files
    if isinstance(files, Files):
        return Folder(files.root), files.names
    if path.is_dir() or path.suffix.casefold() != ZIP:
        root = path if path.is_dir() else path.parent
        return Folder(root), [file.relative_to(root).as_posix() for file in files]
    archive = Zip(path)
    parts = parts_of(archive, options)
    if source.part is None and len(parts) == 1:
        [names] = parts.values()
    else:
        missing = InputError(f"the zip holds {len(parts)} runs, and none is called {source.part}")
        names = parts.get(source.part or "", missing)
    if isinstance(names, InputError):
        raise names
    return archive, names
