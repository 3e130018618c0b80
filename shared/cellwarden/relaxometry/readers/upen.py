"""UPEN folders: a bare matrix, and a file for each of its two axes."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.folder import first_bytes, named
from cellwarden.relaxometry.readers.parameters import Parameters
from cellwarden.relaxometry.readers.series import Axis, Map
from cellwarden.relaxometry.readers.shape import echoes_run_down
from cellwarden.tables import read_tables

_INPUTS, _FLAGS, _SETTINGS = r"FileSetInput\.par", r"FileFlag\.par", r"FilePar\.par"
_USUAL_NAMES = {
    "filenamedata": r"S_IRCPMG\.\w+",
    "filenameTimeX": r"(t_|.*axis)X\.(dat|txt|csv)",
    "filenameTimeY": r"(t_|.*axis)Y\.(dat|txt|csv)",
}
_WIDE_ROW = re.compile(rb"\s*(?:[-+.\deE]+[ \t,;]+){6}")
_IR_CPMG_KERNEL = "1"


def claim(folder: Path, files: Sequence[Path]) -> Iterator[Source]:
    """The folder's measurement, even if one of its three files is missing."""
    if own := [file for file in _three_files(files) if file]:
        settings = filter(None, (named(files, name) for name in (_INPUTS, _FLAGS, _SETTINGS)))
        yield Source(folder, (*own, *settings))


def recognises(source: Source) -> bool:
    return source.path.is_dir() and any(_three_files(source.files))


def read(source: Source, options: ReadOptions) -> Measurement:
    matrix, x_file, y_file = _three_files(source.files)
    if matrix is None or x_file is None or y_file is None:
        missing = "S_IRCPMG.dat" if matrix is None else "t_X.dat" if x_file is None else "t_Y.dat"
        raise InputError(f"{missing} is missing; a UPEN folder needs the matrix and both its axes")
    flags = named(source.files, _FLAGS)
    if flags and Parameters.read(flags).text("FL_typeKernel") not in ("", _IR_CPMG_KERNEL):
        raise InputError(f"{flags.name} names a kernel other than IR-CPMG, so this is no T1–T2 map")
    signal, x, y = _numbers(matrix), _numbers(x_file).ravel(), _numbers(y_file).ravel()
    if signal.shape == (x.size, y.size) and (x.size != y.size or echoes_run_down(x, y, signal)):
        signal = signal.T
    if signal.shape != (y.size, x.size):
        raise InputError(
            f"{matrix.name} has {signal.shape[0]} × {signal.shape[1]} values for {y.size} × "
            f"{x.size} times, so a file is cut short or from another run"
        )
    return Map(Axis(y), Axis(x), signal).measurement(options)


def _three_files(files: Sequence[Path]) -> tuple[Path | None, Path | None, Path | None]:
    inputs = named(files, _INPUTS)
    stated = Parameters.read(inputs) if inputs else Parameters("", {})
    matrix, x, y = (
        named(files, re.escape(stated.text(key)), usual) for key, usual in _USUAL_NAMES.items()
    )
    if matrix is None and x and y:
        others = (file for file in files if file not in (x, y))
        matrix = next((file for file in others if _WIDE_ROW.match(first_bytes(file, 256))), None)
    return matrix, x, y


def _numbers(path: Path) -> Floats:
    """A file's numbers, below any title."""
    table = read_tables(path)[0]
    has_numbers = np.isfinite(table.numbers).any(axis=1)
    if not has_numbers.any():
        raise InputError(f"{path.name} is empty or holds no numbers")
    title = [row for row, _ in table.words if row < np.argmax(has_numbers)]
    numbers = table.numbers[max(title, default=-1) + 1 :]
    return numbers.compress(~np.isnan(numbers).all(axis=0) | (not title), axis=1)
