"""Magritek Spinsolve experiment folders: T1IRT2, T2Bulk, T1 and T2."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Source, natural_order
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.folder import first_bytes, listed, named
from cellwarden.relaxometry.readers.parameters import Parameters
from cellwarden.relaxometry.readers.prospa import (
    ACQUISITION,
    TEXT_SUFFIXES,
    described,
    named_experiment,
    read_array,
)
from cellwarden.relaxometry.readers.series import Axis, Curve, as_complex
from cellwarden.tables import read_tables

TRAINS_FOLDER = "1D_T1IRT2"
_TEXT, _BINARY = r"T1IRT2\.dat", (r"data\.2d", r"data\.1d")
_OTHER_FORMATS = (".npz", ".mat", ".xlsx", ".hrd")
_FID_POINTS = 4
"""The start of an FID is the whole sample's signal; later points favour its narrow lines."""


def root_of(path: Path) -> Path:
    """The experiment's folder, for anything in its subfolder of single trains."""
    inside = (p for p in (path, *path.parents)[:3] if p.name == TRAINS_FOLDER)
    return next(inside, path / TRAINS_FOLDER).parent


def claim(folder: Path, files: Sequence[Path]) -> Iterator[Source]:
    """The whole folder, if it holds an experiment's data or what is left of them."""
    trains = folder / TRAINS_FOLDER
    has_trains = trains.is_dir()
    if has_trains or named(files, _TEXT, *_BINARY) or _lacks_a_text_curve(files):
        own = [file for file in files if file.suffix.casefold() not in _OTHER_FORMATS]
        for entry in listed(trains) if has_trains else ():
            own += filter(Path.is_file, listed(entry) if entry.is_dir() else [entry])
        if own:
            yield Source(folder, tuple(own))


def _lacks_a_text_curve(files: Sequence[Path]) -> bool:
    """Whether there are parameters, and no exported curve that they would describe."""
    parameters = named(files, *ACQUISITION)
    return parameters is not None and (
        not _exports(files) or b'"t1irt2' in first_bytes(parameters, 2**14).lower()
    )


def _exports(files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.suffix.casefold() in TEXT_SUFFIXES]


def recognises(source: Source) -> bool:
    return source.path.is_dir() and named(source.files, *ACQUISITION, _TEXT, *_BINARY) is not None


def read(source: Source, options: ReadOptions) -> Measurement:
    files = sorted(source.files, key=lambda file: len(file.parts))
    if (file := named(files, *ACQUISITION)) is None:
        raise InputError("acqu.par, which holds the times, is missing; copy the whole folder")
    parameters = Parameters.read(file)
    experiment = parameters.text("experiment", "protocol")
    if not experiment:
        raise InputError(f"{file.name} names no experiment, so it may be empty or cut short")
    if re.match(r"t1.*t2", experiment, re.I):
        return _map(_trains(files), parameters)
    kind = named_experiment(parameters)
    x, rows = read_array(_data_file(files))
    if len(rows) == 1 and x is not None:
        axis = described(Axis(x), parameters)
        unit_s = axis.unit_s or (1e-3 if experiment.casefold() == "t2bulk" else None)
        return Curve(Axis(x, unit_s, kind), rows[0]).measurement(options)
    if kind == "ir":
        return Measurement.of(_fid_starts(rows, parameters), ti_s=_delays_s(parameters, len(rows)))
    if parameters.text("echoesPerStep"):
        step_us = parameters.number("echoesPerStep") * parameters.number("tEcho", "echoTime")
        signal = _fid_starts(rows, parameters)
    else:
        step_us = parameters.number("echoTime")
        signal = rows[0] if len(rows) == 1 else rows.mean(axis=1)
        _require_count(signal.size, parameters, "echoes", "nrEchoes")
    return Measurement.of(signal, echo_times_s=np.arange(1, signal.size + 1) * step_us * 1e-6)


def _data_file(files: Sequence[Path]) -> Path:
    if (file := named(files, *_BINARY)) is None:
        raise InputError("the data file that belongs beside acqu.par is missing")
    return file


def _trains(files: Sequence[Path]) -> Numbers:
    """From the text, or else from the binary copies, or else from the text under another name."""
    text = named(files, _TEXT)
    steps = [f for f in files if f.parent.parent.name == TRAINS_FOLDER and named([f], *_BINARY)]
    if text is None and steps:
        steps.sort(key=lambda file: natural_order(file.parent.name))
        trains = [read_array(file)[1].ravel() for file in steps]
        if len({train.size for train in trains}) > 1:
            raise InputError(f"the trains in {TRAINS_FOLDER} differ in length")
        return np.stack(trains)
    if text is None and (named(files, *_BINARY) or not _exports(files)):
        return read_array(_data_file(files))[1]
    text = text or max(_exports(files), key=lambda file: file.stat().st_size)
    numbers = read_tables(text)[0].numbers
    if not numbers.size or numbers.shape[1] % 2 or np.isnan(numbers[-1, -1]):
        raise InputError(f"{text.name} is empty, cut short, or ends in missing values")
    return as_complex(numbers[:, 0::2], numbers[:, 1::2])


def _map(signal: Numbers, parameters: Parameters) -> Measurement:
    if len(signal) == parameters.number("nrEchoes") != signal.shape[1]:
        signal = signal.T
    _require_count(signal.shape[0], parameters, "inversion times", "tauSteps", "nrSteps")
    _require_count(signal.shape[1], parameters, "echoes", "nrEchoes")
    echo_times_s = np.arange(1, signal.shape[1] + 1) * parameters.number("echoTime") * 1e-6
    return Measurement.of(_measured(signal), _delays_s(parameters, len(signal)), echo_times_s)


def _delays_s(parameters: Parameters, count: int) -> Floats:
    first_s = parameters.number("minTau", "minDelay") * 1e-3
    last_s = parameters.number("maxTau", "maxDelay") * 1e-3
    if (
        not parameters.text("logspace", "delaySpacing")
        .casefold()
        .startswith(("yes", "log", "true"))
    ):
        return np.linspace(first_s, last_s, count)
    if not first_s * last_s:
        raise InputError(f"{parameters.file_name} spaces its delays logarithmically from 0")
    return np.geomspace(first_s, last_s, count)


def _fid_starts(rows: Numbers, parameters: Parameters) -> Numbers:
    """One value for each step: its FID's first points, matched to those of the strongest FID."""
    _require_count(len(rows), parameters, "steps", "nrSteps")
    # The first point may be blanked.
    starts = np.nan_to_num(rows[:, 1 : 1 + _FID_POINTS].astype(np.complex128), posinf=0, neginf=0)
    strongest = starts[np.argmax(np.abs(starts).sum(axis=1))]
    weights = strongest.conj() / (np.abs(strongest).sum() or 1)
    return np.asarray(_measured(starts) @ weights)


def _measured(rows: Numbers) -> Numbers:
    """A run that was stopped early leaves rows of zeros, which are missing and not a signal."""
    return np.where(rows.any(axis=1, keepdims=True), rows, np.nan)


def _require_count(found: int, parameters: Parameters, what: str, *keys: str) -> None:
    if found != (stated := parameters.number(*keys)):
        raise InputError(
            f"the data hold {found} {what} where {parameters.file_name} states {stated:g}, "
            "so they are cut short or from another run"
        )
