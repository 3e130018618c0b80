"""Helios `.hrd` files: one echo train each, alone or in a series of recovery times."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.folder import first_bytes
from cellwarden.relaxometry.readers.series import as_complex
from cellwarden.tables import read_tables

_SPACING_S, _ECHOES, _RECOVERY_MS = 1, 2, 8
_HEADER = re.compile(rb"\d+\t0[.,]\d+\t[1-9]\d*\t[1-9]\d{4,}\t\d+\t(?:\S+\t){3}([\d.,]+)\t")
"""A code, the spacing, the echoes, the frequency, the scans, and later the recovery time."""
_TIME_IN_NAME = (r"(.*?)\d+(?:[.,p]\d+)?[ _]?m?s(?![a-z])(.*)", r"(.*?)\d+(?:\.\d+)?(\D*)")
_LEAST_SERIES = 3


def is_train(path: Path) -> bool:
    return path.suffix.casefold() == ".hrd" or _recovery_ms(path) is not None


def is_companion(path: Path) -> bool:
    """Whether a file is a reference record, which holds no signal of the sample."""
    return path.name.casefold().endswith("_ref.hrd")


def with_companions(trains: Sequence[Path]) -> tuple[Path, ...]:
    companions = (train.with_stem(f"{train.stem}_ref") for train in trains)
    return (*trains, *filter(Path.is_file, companions))


def claim(folder: Path, files: Sequence[Path]) -> Iterator[Source]:
    """Each set of files whose names differ only in a number, and whose recovery times differ."""
    groups: dict[str, dict[Path, float | None]] = {}
    for file in filter(is_train, files):
        # A file with a damaged header stays in its series, where reading it names the fault.
        if (recovery_ms := _recovery_ms(file)) != 0:
            groups.setdefault(_series_name(file), {})[file] = recovery_ms
    series = {n: g for n, g in groups.items() if len(set(g.values()) - {None}) >= _LEAST_SERIES}
    for name, group in series.items():
        yield Source(folder, with_companions([*group]), name if len(series) > 1 else None)


def recognises(source: Source) -> bool:
    return any(map(is_train, source.files))


def read(source: Source, options: ReadOptions) -> Measurement:
    files = [file for file in source.files if not is_companion(file)]
    if not files:
        raise InputError("a _ref file is a reference record, with no signal of the sample")
    headers, trains = zip(*map(_train, files), strict=True)
    if len({header[_SPACING_S] for header in headers}) > 1:
        raise InputError("the files of the series differ in their echo spacing")
    count = min(train.size for train in trains)
    with np.errstate(over="ignore"):
        echo_times_s = np.arange(1, count + 1) * headers[0][_SPACING_S]
    ti_s = [header[_RECOVERY_MS] * 1e-3 for header in headers]
    return Measurement.of([train[:count] for train in trains], ti_s, echo_times_s)


def _recovery_ms(path: Path) -> float | None:
    try:
        match = _HEADER.match(first_bytes(path, 256))
        return float(match[1].replace(b",", b".")) if match else None
    except OSError, ValueError:
        return None


def _series_name(path: Path) -> str:
    matches = (re.fullmatch(pattern, path.stem, re.I) for pattern in _TIME_IN_NAME)
    match = next(filter(None, matches), None)
    return "_".join(filter(None, (p.strip(" _-") for p in match.groups()))) if match else "series"


def _train(path: Path) -> tuple[Numbers, Numbers]:
    table = read_tables(path)[0]
    numbers = table.numbers
    is_whole = numbers.shape[0] == 3 and numbers.shape[1] > _RECOVERY_MS and not table.words
    if not (is_whole and 1 <= numbers[0, _ECHOES] <= numbers.shape[1]):
        raise InputError(f"{path.name} is cut short, or is not a Helios file of three lines")
    count = int(numbers[0, _ECHOES])
    if np.isnan(numbers[2, count - 1]):
        raise InputError(f"{path.name} is cut short, or ends in missing values")
    return numbers[0], as_complex(numbers[1, :count], numbers[2, :count])
