"""Where the measurements lie, in a file or anywhere under a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from cellwarden.assay import Refusal, Source, natural_order
from cellwarden.errors import InputError
from cellwarden.relaxometry.readers import helios, npz, prospa, spinsolve, tabular
from cellwarden.relaxometry.readers.folder import listed
from cellwarden.relaxometry.readers.formats import CLAIMS, format_of
from cellwarden.tables import read_head

_NOT_MEASUREMENTS = re.compile(
    r"(licen[cs]e|copying|notice|readme|changelog)([-_.].*)?"
    r"|labels\.csv|results\.csv|thumbs\.db|desktop\.ini|.*_ref\.hrd|.*\.dup.*\.hrd|.*\.hrd\.dup.*"
    r"|.*~|.*\.(md|rst|pdf|docx?|pptx?|odt|rtf|html?|jsonl?|ya?ml|toml|xml|log|lock"
    r"|cff|png|jpe?g|gif|bmp|tiff?|svg|webp|eps|fig|py|pyc|ipynb|m|r|jl|sh|bat|lnk)",
    re.I,
)
_PROSE_SUFFIXES = ("", ".txt")


def find(path: Path) -> Iterator[Source | Refusal]:
    """The measurements in a file or anywhere under a folder, in natural order; never nothing.

    Under a folder, what is plainly no measurement is passed over, and what may be a damaged one
    is not.
    """
    try:
        if path.is_file():
            yield from _in_named_file(path)
        elif not path.is_dir():
            cause = "it is not a file or folder" if path.exists() else "no such file or folder"
            yield Refusal(str(path), cause)
        else:
            found = _under(spinsolve.root_of(path), set())
            yield next(found, Refusal(str(path), "the folder holds no measurement"))
            yield from found
    except (InputError, OSError) as error:
        yield Refusal(str(path), cause_of(error))


def cause_of(error: InputError | OSError) -> str:
    if isinstance(error, InputError):
        return str(error)
    name = Path(str(error.filename)).name if error.filename else "the file"
    return f"{name} cannot be read ({str(error.strerror or error).lower()})"


def _in_named_file(path: Path) -> list[Source | Refusal]:
    if prospa.is_spectrum(path):
        raise InputError("the file is a fitted T2 distribution; give the .dat file of the decay")
    folder = spinsolve.root_of(path.parent)
    if format_of(Source(path, (path,))) is None and _has_claims(folder, tuple(os.listdir(folder))):  # noqa: PTH208
        claimed, _ = _claimed(folder, listed(folder))
        if own := [source for source in claimed if path in source.files]:
            return [*own]
    return _in_file(path)


@lru_cache(maxsize=1)
def _has_claims(folder: Path, _names: tuple[str, ...]) -> bool:
    """Spares a thousand tables, named one by one, a thousand searches of their folder."""
    return bool(_claimed(folder, listed(folder))[0])


def _under(folder: Path, seen: set[Path]) -> Iterator[Source | Refusal]:
    if (place := folder.resolve()) in seen:
        return
    seen.add(place)
    try:
        entries = listed(folder)
        claimed, free = _claimed(folder, entries)
    except (InputError, OSError) as error:
        yield Refusal(str(folder), cause_of(error))
        return
    others = [e for e in entries if e.is_dir() and e.name != spinsolve.TRAINS_FOLDER]
    # A broken link may stand for a measurement, so it is not passed over.
    items: list[Source | Path] = [*claimed, *free, *others, *(e for e in entries if not e.exists())]
    for item in sorted(items, key=_order):
        if isinstance(item, Source):
            yield item
        elif item.is_dir():
            yield from _under(item, seen)
        elif not _is_passed_over(item):
            yield from _in_file(item)


def _order(item: Source | Path) -> tuple[list[str | int], str]:
    return natural_order((item.files[0] if isinstance(item, Source) else item).name)


def _claimed(folder: Path, entries: Sequence[Path]) -> tuple[list[Source], list[Path]]:
    """The measurements that span several files, and the files that are left."""
    kept = [
        path for path in entries if not _NOT_MEASUREMENTS.fullmatch(path.name) and path.is_file()
    ]
    sources: list[Source] = []
    for claim in CLAIMS:
        sources += claim(folder, kept)
        taken = {file for source in sources for file in source.files}
        kept = [file for file in kept if file not in taken]
    return sources, [file for file in kept if not prospa.is_spectrum(file)]


def _in_file(path: Path) -> list[Source | Refusal]:
    try:
        if not path.stat().st_size:
            raise InputError("the file is empty")
        if helios.is_train(path):
            return [Source(path, helios.with_companions([path]))]
        if format_of(source := Source(path, (path,))):
            return [source]
        with np.errstate(over="ignore", invalid="ignore"):
            return [Source(path, (path,), part) for part in tabular.parts(path)]
    except (InputError, OSError) as error:
        return [Refusal(str(path), cause_of(error))]


def _is_passed_over(path: Path) -> bool:
    """Whether a file's content shows it to be notes, or a map that Cellwarden wrote."""
    try:
        if path.suffix.casefold() not in _PROSE_SUFFIXES:
            return path.suffix.casefold() == ".npz" and npz.is_fitted_map(path)
        if format_of(Source(path, (path,))):
            return False
        return all(map(tabular.is_prose, read_head(path)))
    except InputError, OSError:
        return False
