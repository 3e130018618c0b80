"""GeoSpec text exports: a T2 decay, a T1 recovery, or a T1–T2 map."""

import math
import re

import numpy as np

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.folder import first_bytes
from cellwarden.relaxometry.readers.parameters import Parameters
from cellwarden.relaxometry.readers.series import Axis, Curve, Map, as_complex
from cellwarden.tables import parse_table, read_text

_T2, _T1, _T1_T2 = 3, 7, 106
_UNIT_S = 1e-3


def recognises(source: Source) -> bool:
    # Without its zero bytes, UTF-16 spells the signature as the other encodings do.
    return b"[gitdata]" in first_bytes(source.path, 256).replace(b"\0", b"").lower()


def read(source: Source, options: ReadOptions) -> Measurement:
    text = read_text(source.path)
    if not (section := re.search(r"^[ \t]*\[Data\].*", text, re.M | re.I)):
        raise InputError("the file is cut short before its [Data] section")
    header = text[: section.start()]
    parameters = Parameters.parse(header, "the header")
    kind = parameters.number("TestType")
    if kind not in (_T2, _T1, _T1_T2):
        raise InputError(f"test type {kind:g} is not T2 ({_T2}), T1 ({_T1}) or T1–T2 ({_T1_T2})")
    table = parse_table("\n" * header.count("\n") + text[section.end() :])
    rows = table.numbers[np.isfinite(table.numbers[:, :1]).any(axis=1)]
    stated = math.prod(map(int, re.findall(r"\d{1,9}", parameters.text("Dimensions"))[:2]))
    if len(rows) < stated or rows.shape[1] < 4 or np.isnan(rows[-1, 3]):
        raise InputError(
            f"the data are cut short or end in missing values, at row {len(rows)} of {stated}"
        )
    x, y, signal = rows[:, 0], rows[:, 1], as_complex(rows[:, 2], rows[:, 3])
    if kind == _T1_T2:
        return Map.of_points(Axis(y, _UNIT_S), Axis(x, _UNIT_S), signal).measurement(options)
    curve = Curve(Axis(x, _UNIT_S, "ir" if kind == _T1 else "cpmg"), signal)
    return (curve.without_cut_number() if table.ends_mid_line else curve).measurement(options)
