"""NumPy archives with `signal`, `ti_s` and `echo_times_s`."""

import math
import tokenize
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.folder import first_bytes
from cellwarden.relaxometry.readers.limits import require_small
from cellwarden.relaxometry.readers.shape import echoes_run_down

_FIRST_MEMBER_IS_AN_ARRAY = b".npy"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def recognises(source: Source) -> bool:
    head = first_bytes(source.path, 128)
    if head.startswith(b"PK"):
        return _FIRST_MEMBER_IS_AN_ARRAY in head or source.path.suffix.casefold() == ".npz"
    return False


def is_fitted_map(path: Path) -> bool:
    """Whether an archive is a result that Cellwarden wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except _DAMAGE:
        return False
    return {"amplitude.npy", "format_version.npy"} <= names and "signal.npy" not in names


def read(source: Source, options: ReadOptions) -> Measurement:
    try:
        with zipfile.ZipFile(source.path) as archive:
            signal, ti_s, echo_times_s = (
                _array(archive, key) for key in ("signal", "ti_s", "echo_times_s")
            )
            simulated = "cellwarden_simulated.npy" in archive.namelist()
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("the archive is cut short or damaged; copy it again") from error
    if signal is None:
        raise InputError(
            "the file is a fitted map, not a measurement"
            if is_fitted_map(source.path)
            else "the archive has no array named signal; it needs signal, ti_s and echo_times_s"
        )
    if ti_s is not None and echo_times_s is not None:
        signal = _upright(signal, ti_s.ravel(), echo_times_s.ravel())
    return replace(Measurement.of(signal, ti_s, echo_times_s), simulated=simulated)


def _array(archive: zipfile.ZipFile, key: str) -> Numbers | None:
    if f"{key}.npy" not in archive.namelist():
        return None
    with archive.open(f"{key}.npy") as member:
        is_first_version = np.lib.format.read_magic(member) == (1, 0)
        shape, _, dtype = (
            np.lib.format.read_array_header_1_0(member)
            if is_first_version
            else np.lib.format.read_array_header_2_0(member)
        )
        if dtype.hasobject and not shape:
            return None  # Saved as None.
        if dtype.kind not in "iufc":
            raise InputError(f"{key} must be an array of numbers, not of text or Python objects")
        require_small(math.prod(shape) * dtype.itemsize)
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _upright(signal: Numbers, ti_s: Numbers, echo_times_s: Numbers) -> Numbers:
    """With as many echoes as inversion times, only the signal's shape shows a transposition."""
    count = ti_s.size
    is_square = count > 1 and signal.shape[:2] == (count, count) == (count, echo_times_s.size)
    if not (is_square and signal.size and np.isrealobj(ti_s) and np.isrealobj(echo_times_s)):
        return signal
    echoes = signal.reshape(count, count, -1)
    is_turned = echoes_run_down(echo_times_s, ti_s, echoes[:, :, echoes.shape[2] // 2])
    return signal.swapaxes(0, 1) if is_turned else signal
