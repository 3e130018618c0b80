"""Bruker minispec `.dps` files: an index, the time in milliseconds, and the signal."""

import re
from dataclasses import replace

from cellwarden.assay import Source
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import tabular
from cellwarden.relaxometry.readers.folder import first_bytes
from cellwarden.relaxometry.readers.series import Curve

_FIRST_ROW = re.compile(rb"[01]\t\d+[.,]\d{10}\t-?\d+[.,]\d{10}\s")
_UNIT_S = 1e-3


def recognises(source: Source) -> bool:
    is_named = source.path.suffix.casefold() == ".dps"
    return is_named or bool(_FIRST_ROW.match(first_bytes(source.path, 64)))


def read(source: Source, options: ReadOptions) -> Measurement:
    found = tabular.extract(source)
    if isinstance(found, Curve):
        found = replace(found, axis=replace(found.axis, unit_s=found.axis.unit_s or _UNIT_S))
    return found.measurement(options)
