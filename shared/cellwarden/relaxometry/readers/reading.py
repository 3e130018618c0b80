"""From a place on disk to a measurement."""

from pathlib import Path

import numpy as np

from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import tabular
from cellwarden.relaxometry.readers.finding import cause_of, find
from cellwarden.relaxometry.readers.formats import format_of


def read(source: Source | Path | str, options: ReadOptions | None = None) -> Measurement:
    """Read one measurement, or raise `InputError` with the cause.

    A path must lead to exactly one measurement; `find` gives a `Source` for each of several.
    """
    if not isinstance(source, Source):
        source = _only(Path(source))
    try:
        # Values that overflow become infinite, and are then reported as missing.
        with np.errstate(over="ignore", invalid="ignore"):
            reader = format_of(source)
            return (reader.read if reader else tabular.read)(source, options or ReadOptions())
    except OSError as error:
        raise InputError(cause_of(error)) from error


def _only(path: Path) -> Source:
    found = list(find(path))
    if len(found) > 1:
        raise InputError(f"there are {len(found)} measurements here; read each that find() gives")
    if isinstance(found[0], Refusal):
        raise InputError(found[0].cause)
    return found[0]
