"""Pure Devices recovery-CPMG results, saved from MATLAB. Shapes are in MATLAB's order."""

from dataclasses import replace

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers.matlab import Struct, is_matlab, structs_in

_MEANS, _SAMPLES, _RAW = "MeanEchoTau1PhaseCorrected", "SampleEchoTau1", ("data", "raw_data")
_SEQUENCE_FIELDS = {"tEcho", "Tau1", "nTau1", "nEcho"}


def recognises(source: Source) -> bool:
    return is_matlab(source.path)


def read(source: Source, options: ReadOptions) -> Measurement:
    with structs_in(source.path) as structs:
        results = _results(structs)
        if not results:
            raise InputError(
                f"the MATLAB file holds no Pure Devices signal ({_MEANS}, {_SAMPLES}, data or "
                "raw_data); save the data and Seq that the measurement returns"
            )
        if len(names := list(dict.fromkeys(result.name for result in results))) > 1:
            raise InputError(
                f"the MATLAB file holds several measurements ({', '.join(names[:3])}); "
                "save each to a file of its own"
            )
        sequence = max(structs, key=lambda struct: len(_SEQUENCE_FIELDS & struct.fields.keys()))
        measurement = _measurement(results[0], sequence)
    if len(results) == 1:
        return measurement
    note = f"The file holds {len(results)} channels, and only the first was fitted."
    return replace(measurement, notes=(*measurement.notes, note))


def _results(structs: list[Struct]) -> list[Struct]:
    """The structs with echoes sorted by the vendor's code, or failing those with raw samples."""
    for fields in ((_MEANS, _SAMPLES), _RAW):
        found = [struct for struct in structs if any(struct.array(f).size > 1 for f in fields)]
        if found:
            # What lies deeper is a copy that some later step kept.
            depth = min(struct.name.count(".") for struct in found)
            return [struct for struct in found if struct.name.count(".") == depth]
    return []


def _measurement(data: Struct, sequence: Struct) -> Measurement:
    ti_s = _axis(data.array("Tau1Time"))
    if not np.isfinite(ti_s).all() or ti_s.size < 2:
        stated = sequence.array("Tau1").real.astype(np.float64).ravel()
        if _setting(sequence, "nTau1", 1) > 0 and ti_s.size in (0, 1, stated.size):
            ti_s = stated
    if ti_s.size > 1 and sequence.text("Recovery").casefold() == "decay":
        raise InputError("the sequence prepares with a decay, not a recovery, so it gives no T1")
    signal = _echoes(data, max(ti_s.size, 1))
    times_s = _echo_times_s(data, sequence, signal.shape[1])

    if times_s.size > 2 and _setting(sequence, "tAQFID", 0) >= 0:
        # An FID lies before the first refocusing pulse, and decays with T2* and not T2.
        is_echo = ~(times_s < 0.75 * _setting(sequence, "tEcho", times_s[-1] - times_s[-2]))
        if is_echo.any() and not is_echo.all():
            times_s = times_s[is_echo]
            signal = signal[:, -times_s.size :]
    if ti_s.size == len(signal) > 1 and np.isnan(ti_s).any():
        signal = np.where(np.isnan(ti_s)[:, np.newaxis, np.newaxis], np.nan, signal)
        ti_s = np.nan_to_num(ti_s)
    # Windows shorter than the longest are padded with NaN.
    acquired = np.isfinite(signal[:, -1:]).any(axis=(0, 1))
    if acquired.any() and not acquired.all():
        signal = signal[:, :, acquired]
    return Measurement.of(signal, ti_s, times_s, clipped=bool(np.any(data.array("overflow") > 0)))


def _echoes(data: Struct, trains: int) -> Numbers:
    """Inversion times × echoes × samples."""
    if (means := data.array(_MEANS)).size > 1:
        means = means.reshape(len(means), -1)
        is_turned = _runs_across(data.array("EchoTime")) or means.shape[1] != trains
        return (means if is_turned and len(means) == trains else means.T)[:, :, np.newaxis]
    raw = next(array for array in map(data.array, (_SAMPLES, *_RAW)) if array.size > 1)
    windows = raw.reshape(len(raw), -1, order="F")
    if windows.shape[1] % trains == 0:
        by_train = windows.reshape(len(raw), -1, trains, order="F").T
        used = np.isfinite(by_train[:, :, 0]).any(axis=0)
        is_sorted = raw.ndim > 3 or _SAMPLES in data.fields
        if used.all() or not used.any():
            return by_train
        if is_sorted or np.isfinite(by_train[:, used, 0]).all():
            return by_train[:, used]
    windows = windows[:, np.isfinite(windows[0])]
    if windows.shape[1] % trains:
        raise InputError(f"{windows.shape[1]} echoes do not divide among {trains} inversion times")
    return windows.reshape(len(raw), -1, trains, order="F").T


def _echo_times_s(data: Struct, sequence: Struct, windows: int) -> Floats:
    """Since the excitation: as recorded, or else from the sequence's settings."""
    if (recorded := _axis(data.array("EchoTime"))).size:
        return recorded
    clock, excitation = data.array(f"{_SAMPLES}Time"), data.array("timeOfExcitation")
    if clock.ndim > 1 and clock.size and excitation.size:
        first = clock.reshape(*clock.shape[:2], -1)[:, :, 0].real
        since_s = np.ma.masked_invalid(first).mean(axis=0).filled(np.nan) - excitation.flat[0].real
        return np.asarray(since_s, np.float64)
    if not (spacing_s := _setting(sequence, "tEcho", 0)):
        raise InputError("the MATLAB file has no echo times; save Seq together with data")
    fids = int(_setting(sequence, "tAQFID", -1) >= 0)
    skipped = _setting(sequence, "SteadyState_PreShots180", 0)
    stated = _setting(sequence, "nEcho", windows - fids)
    if not 0 <= stated - (windows - fids) <= skipped + fids:
        raise InputError(
            f"the data hold {windows - fids} echoes a train, and Seq states {stated:g}"
        )
    return np.concatenate(
        [np.zeros(fids), (skipped + np.arange(1, windows - fids + 1)) * spacing_s]
    )


def _runs_across(times: Numbers) -> bool:
    """Whether a matrix of times changes along its rows, each of its columns repeating one value."""
    if times.ndim != 2 or not times.size:
        return False
    steps = [np.nan_to_num(np.diff(times.real.astype(float), axis=axis)) for axis in (0, 1)]
    return bool(np.abs(steps[1]).max(initial=0) > np.abs(steps[0]).max(initial=0))


def _axis(times: Numbers) -> Floats:
    """The one list of times that a matrix repeats, some of whose copies may be NaN."""
    if times.ndim != 2 or not times.size:
        return times.real.astype(np.float64).ravel()
    copies = (times if _runs_across(times) else times.T).real.astype(np.float64)
    return np.asarray(copies[np.argmax(np.isfinite(copies).sum(axis=1))])


def _setting(sequence: Struct, field: str, default: float) -> float:
    values = sequence.array(field)
    return float(values.flat[0].real) if values.size else default
