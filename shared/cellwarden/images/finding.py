"""Where the images lie, in a file or anywhere under a folder."""

from collections.abc import Iterator
from pathlib import Path

from cellwarden.assay import Refusal, Source, natural_order

SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".png", ".jpg", ".jpeg", ".jpe", ".jfif")
UNREAD = (".czi", ".nd2", ".lif", ".lsm", ".oib", ".oir", ".vsi", ".ims", ".zvi", ".bmp", ".heic")
"""Images all the same, so the reader's refusal must show rather than a shorter list."""
HIDDEN = (".", "~$", "__MACOSX")
"""How hidden files, Office's lock files and the leftovers of macOS's archives start."""


def find_images(path: Path) -> Iterator[Source | Refusal]:
    """In natural order, and never nothing. A file that is named is taken whatever it is called."""
    if path.is_dir():
        found = (
            item if isinstance(item, Refusal) else _source(item)
            for item in files_under(path, SUFFIXES + UNREAD)
        )
        yield next(found, Refusal(str(path), "the folder holds no TIFF, PNG or JPEG image"))
        yield from found
    else:
        yield _source(path)


def files_under(
    folder: Path, suffixes: tuple[str, ...], seen: set[Path] | None = None
) -> Iterator[Path | Refusal]:
    """Without the hidden ones."""
    seen = set() if seen is None else seen
    if (place := folder.resolve()) in seen:
        return
    seen.add(place)
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: natural_order(entry.name))
    except OSError as error:
        yield Refusal(str(folder), f"the folder cannot be read ({str(error.strerror).lower()})")
        return
    for entry in entries:
        if entry.name.startswith(HIDDEN):
            continue
        if entry.is_dir():
            yield from files_under(entry, suffixes, seen)
        elif entry.suffix.casefold() in suffixes:
            yield entry


def _source(path: Path) -> Source | Refusal:
    if path.is_file():
        return Source(path, (path,))
    cause = "it is not a file or folder" if path.exists() else "no such file or folder"
    return Refusal(str(path), cause)
