"""Bruker minispec `.dps` files: an index, the time in milliseconds, and the signal."""

import re

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.block import Block
from cellwarden.relaxometry.readers.folder import first_bytes
from cellwarden.relaxometry.readers.series import Axis, Curve
from cellwarden.tables import read_tables

_FIRST_ROW = re.compile(rb"[01]\t\d+[.,]\d{10}\t-?\d+[.,]\d{10}\s")
_UNIT_S = 1e-3


def recognises(source: Source) -> bool:
    is_named = source.path.suffix.casefold() == ".dps"
    return is_named or bool(_FIRST_ROW.match(first_bytes(source.path, 64)))


def read(source: Source, options: ReadOptions) -> Measurement:
    table = read_tables(source.path)[0]
    block = Block.of(table)
    if len(block.numeric) != 3:
        raise InputError("the file lacks the three columns of minispec data: index, time, signal")
    _, times, signal = map(block.checked, block.numeric)
    curve = Curve(Axis(times, _UNIT_S), signal)
    return (curve.without_cut_number() if table.ends_mid_line else curve).measurement(options)
