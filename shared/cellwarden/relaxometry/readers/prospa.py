"""Magritek's Prospa: its binary arrays, and its text curves beside a parameter file."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import Experiment, ReadOptions
from cellwarden.relaxometry.readers import tabular
from cellwarden.relaxometry.readers.folder import first_bytes, named
from cellwarden.relaxometry.readers.limits import require_small
from cellwarden.relaxometry.readers.parameters import Parameters
from cellwarden.relaxometry.readers.series import Axis, Curve

SIGNATURE = b"SORPATAD"
ACQUISITION = (r"acqu\.par", r"acqu\.par\.bak", r"acq\.par")
_HEADER = struct.Struct("<8s4x5I")
_TYPES = {500: "<f4", 501: "<c8", 502: "<f8", 503: "<f4", 504: "<c8"}
_TYPES_WITH_X = (503, 504)
TEXT_SUFFIXES = (".dat", ".csv", ".txt")


def read_array(path: Path) -> tuple[Floats | None, Numbers]:
    """A binary file's x values, if it has them, and its rows."""
    header = first_bytes(path, _HEADER.size)
    if len(header) < _HEADER.size or not header.startswith(SIGNATURE):
        raise InputError(f"{path.name} is empty, cut short, or not a Prospa data file")
    _, kind, width, height, depth, fourth = _HEADER.unpack(header)
    if kind not in _TYPES:
        raise InputError(f"{path.name} has the unknown Prospa data type {kind}")
    dtype, rows = np.dtype(_TYPES[kind]), height * depth * fourth
    start = _HEADER.size + (4 * width if kind in _TYPES_WITH_X else 0)
    size = start + rows * width * dtype.itemsize
    require_small(size)
    if not rows * width or path.stat().st_size < size:
        raise InputError(f"{path.name} is cut short; copy it from the instrument again")
    values = np.fromfile(path, dtype, rows * width, offset=start).reshape(rows, width)
    if kind not in _TYPES_WITH_X:
        return None, values
    return np.fromfile(path, "<f4", width, offset=_HEADER.size).astype(np.float64), values


def is_spectrum(path: Path) -> bool:
    """Whether a file is the distribution that Prospa fitted, which is kept with its decay."""
    return path.name.casefold().endswith("_t2spec.dat")


def claim(folder: Path, files: Sequence[Path]) -> Iterator[Source]:
    """Each text curve with a parameter file of its own name, or with its folder's."""
    by_name = {file.name.casefold(): file for file in files}
    shared = named(files, *ACQUISITION)
    for file in files:
        stem = file.stem.casefold()
        if file.suffix.casefold() not in TEXT_SUFFIXES or is_spectrum(file):
            continue
        if parameters := by_name.get(f"{stem}.par", shared):
            spectrum = by_name.get(f"{stem}_t2spec.dat")
            yield Source(file, tuple(filter(None, (file, parameters, spectrum))))


def recognises(source: Source) -> bool:
    return _parameter_file(source) not in (None, source.path)


def read(source: Source, options: ReadOptions) -> Measurement:
    found = tabular.extract(source)
    if isinstance(found, Curve) and (file := _parameter_file(source)):
        found = replace(found, axis=described(found.axis, Parameters.read(file)))
    return found.measurement(options)


def described(axis: Axis, parameters: Parameters) -> Axis:
    """Times with the experiment and the unit that the parameters imply.

    Macros write seconds, milliseconds or microseconds, so the unit is the one by which the times
    agree with the echo spacing or the longest delay.
    """
    experiment = named_experiment(parameters)
    ratio = np.nan
    if experiment == "cpmg" and parameters.text("echoTime") and axis.times.size > 1:
        spacing = float(np.ptp(axis.times)) / (axis.times.size - 1)
        ratio = spacing and parameters.number("echoTime") * 1e-6 / spacing
    elif experiment == "ir" and parameters.text(*(keys := ("maxDelay", "tMax", "maxTau"))):
        longest = float(axis.times.max())
        ratio = longest and parameters.number(*keys) * 1e-3 / longest
    unit_s = next((unit for unit in (1.0, 1e-3, 1e-6) if 0.8 < ratio / unit < 1.25), None)
    if unit_s and experiment == "cpmg" and parameters.text("nrEchoes"):
        expected = int(parameters.number("nrEchoes"))
        if axis.times.size < expected - 1:
            raise InputError(
                f"the file is cut short, with {axis.times.size} of the {expected} echoes "
                f"that {parameters.file_name} states"
            )
    return Axis(axis.times, axis.unit_s or unit_s, axis.experiment or experiment)


def named_experiment(parameters: Parameters) -> Experiment | None:
    """What the parameters say was run. Anything but relaxometry is refused."""
    name = parameters.text("experiment", "macroName", "protocol")
    if re.match(r"(cpmg|t2)(?!.*t2)", name, re.I):
        return "cpmg"
    if re.match(r"t1(?!rho)", name, re.I):
        return "ir"
    if name:
        raise InputError(
            f"{parameters.file_name} names the experiment {name[:40]}, "
            "which is not a T1, T2 or T1–T2 measurement"
        )
    return None


def _parameter_file(source: Source) -> Path | None:
    return named(source.files, r".*\.par(\.bak)?")
