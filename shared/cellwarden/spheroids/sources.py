"""Which files are pictures, which make a lid, and which are tables of features."""

from collections.abc import Iterator
from pathlib import Path

from cellwarden import images
from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.images.finding import SUFFIXES, UNREAD, files_under
from cellwarden.screens.lid import LID_FILE, LidRecord
from cellwarden.spheroids import viability

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
POOLED_PREFIX = "all-"
"""Of the figures that a report puts beside its page."""


def find(path: Path) -> Iterator[Source | Refusal]:
    """A folder's tables count only if it has no pictures, beside which they would be notes."""
    if path.name == LID_FILE and path.is_file():
        return iter([_lid(path.parent)])
    if not path.is_dir():
        return images.find_images(path)
    entries = list(files_under(path, (*SUFFIXES, *UNREAD, *TABLE_SUFFIXES, ".json")))
    lids = {file.parent for file in entries if isinstance(file, Path) and file.name == LID_FILE}
    found: list[Source | Refusal] = []
    tables = []
    for file in entries:
        if isinstance(file, Refusal):
            found.append(file)
        elif file.name == LID_FILE:
            found.append(_lid(file.parent))
        elif not lids.isdisjoint(file.parents) or _is_output(file):
            continue
        elif is_table(file):
            tables.append(file)
        elif file.suffix.casefold() != ".json":
            found.append(Source(file, (file,)))
    found = found or [Source(file, (file,)) for file in tables if viability.is_table(file)]
    cause = "the folder holds no lid, no TIFF, PNG or JPEG image, and no table of features"
    return iter(found or [Refusal(str(path), cause)])


def is_table(file: Path) -> bool:
    return file.suffix.casefold() in TABLE_SUFFIXES


def _lid(folder: Path) -> Source | Refusal:
    try:
        record = LidRecord.read(folder)
    except InputError as error:
        return Refusal(str(folder), str(error))
    pictures = (folder / drop.picture for drop in record.drops if drop.picture)
    return Source(folder, (folder / LID_FILE, *dict.fromkeys(filter(Path.is_file, pictures))))


def _is_output(file: Path) -> bool:
    """Whether `--out` or `train` wrote it, as when results are kept among the pictures."""
    if file.name.startswith(POOLED_PREFIX) and file.with_name("results.jsonl").exists():
        return True
    return any(file.with_name(name).exists() for name in ("arrays.npz", "card.json"))
