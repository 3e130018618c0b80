"""The formats that Cellwarden reads. A new one is a module, and a line here."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import (
    geospec,
    helios,
    minispec,
    npz,
    prospa,
    pure_devices,
    spinsolve,
    upen,
)


class Format(Protocol):
    def recognises(self, source: Source) -> bool: ...
    def read(self, source: Source, options: ReadOptions) -> Measurement: ...


CLAIMS: tuple[Callable[[Path, Sequence[Path]], Iterator[Source]], ...] = (
    spinsolve.claim,
    upen.claim,
    helios.claim,
    prospa.claim,
)
"""Each picks out measurements of several files from those in a folder that are still free."""

_OF_FOLDERS: tuple[Format, ...] = (spinsolve, upen, helios)
_OF_FILES: tuple[Format, ...] = (npz, pure_devices, geospec, helios, minispec, prospa)


def format_of(source: Source) -> Format | None:
    """The instrument's format, or None for what can only be a table."""
    if not source.path.is_dir():
        return next((each for each in _OF_FILES if each.recognises(source)), None)
    if (found := next((each for each in _OF_FOLDERS if each.recognises(source)), None)) is None:
        raise InputError("the folder's data files are missing")
    return found
