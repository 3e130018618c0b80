"""One relaxometry measurement, checked and in a standard shape."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike

from cellwarden.arrays import Floats, Numbers
from cellwarden.errors import InputError

MIN_POINTS = 5
MAX_INVERSION_TIMES = 1024
MAX_ECHOES_IN_ALL = 20_000_000
LONGEST_TIME_S = 1000.0
_EARLY_ECHOES = 64
_SAMPLES_ON_A_RAIL = 6
_ECHOES_ON_A_RAIL = 2


@dataclass(frozen=True)
class Measurement:
    """Echo amplitudes against inversion time and echo time. Build one with `Measurement.of`."""

    signal: Numbers
    """Inversion times × echoes, real or complex, finite. An axis not measured has length 1."""
    ti_s: Floats | None
    """Ascending; None for a plain CPMG decay."""
    echo_times_s: Floats | None
    """Ascending; None for a plain recovery curve."""
    clipped: bool = False
    """Whether the receiver seems to have saturated."""
    notes: tuple[str, ...] = ()
    """Sentences about data that had to be left out, shown to the user as warnings."""
    simulated: bool = False
    """Whether Cellwarden's own simulator made it."""

    @classmethod
    def of(
        cls,
        signal: ArrayLike,
        ti_s: ArrayLike | None = None,
        echo_times_s: ArrayLike | None = None,
        *,
        clipped: bool = False,
    ) -> Measurement:
        """Check raw arrays, average each echo's samples, and sort by time.

        `signal` is inversion times × echoes, optionally × samples in an echo. Axes in another order
        are matched to the times by length. Times that are missing, or only one, make the
        measurement one-dimensional. Trains and echoes with missing values are left out.
        """
        ti, echo_times = _times(ti_s, "inversion times"), _times(echo_times_s, "echo times")
        if ti is None and echo_times is None:
            raise InputError("there are no inversion times or echo times to fit against")
        raw = _oriented(_numbers(signal, "signal"), ti, echo_times)
        with np.errstate(invalid="ignore", over="ignore"):
            # Faster than `mean` over a short axis, and unlike a product it starts no BLAS threads.
            echoes = np.einsum("ijk->ij", raw, dtype=np.result_type(raw, np.float32))
            echoes = echoes / raw.shape[2]
        rows, columns, notes = _complete(np.isfinite(echoes))
        rows, ti = _ascending(rows, ti)
        columns, echo_times = _ascending(columns, echo_times)
        echoes = echoes.take(rows, axis=0).take(columns, axis=1)
        if ti is None and echo_times is None:
            raise InputError("only one point of the signal is usable")
        _require_enough(ti, "inversion times", MIN_POINTS if echo_times is None else 3)
        _require_enough(echo_times, "echo times", MIN_POINTS if ti is None else 3)
        if np.all(echoes == echoes.flat[0]):
            raise InputError("every value of the signal is the same, so nothing relaxes")
        has_phase = np.iscomplexobj(echoes) and echoes.imag.any()
        echoes = echoes.astype(np.complex128) if has_phase else echoes.real.astype(np.float64)
        early = raw[np.ix_(rows, columns[:_EARLY_ECHOES])]
        return cls(echoes, ti, echo_times, clipped or _hits_a_rail(early), notes)


def _numbers(values: ArrayLike, what: str) -> Numbers:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"the rows of the {what} differ in length") from error
    if array.dtype.kind not in "iufc":
        raise InputError(f"the {what} must be numbers")
    return array


def _times(values: ArrayLike | None, what: str) -> Floats | None:
    if values is None:
        return None
    times = _numbers(values, what).squeeze()
    if times.size <= 1:
        return None
    if times.ndim != 1 or np.iscomplexobj(times):
        raise InputError(f"the {what} must be one list of real numbers")
    if not np.all(np.isfinite(times) & (times >= 0)):
        raise InputError(f"the {what} include negative or missing values")
    if times.max() > LONGEST_TIME_S:
        raise InputError(
            f"the {what} reach {times.max():g} s, past the limit of {LONGEST_TIME_S:g} s, "
            "so their unit is probably wrong"
        )
    return times.astype(np.float64)


def _oriented(signal: Numbers, ti: Floats | None, echo_times: Floats | None) -> Numbers:
    """The signal as inversion times × echoes × samples."""
    if signal.size == 0:
        raise InputError("the signal is empty")
    wanted = (1 if ti is None else ti.size, 1 if echo_times is None else echo_times.size)
    if wanted[0] > MAX_INVERSION_TIMES or wanted[0] * wanted[1] > MAX_ECHOES_IN_ALL:
        raise InputError(
            f"the measurement is past the limit of {MAX_INVERSION_TIMES} inversion times "
            f"and {MAX_ECHOES_IN_ALL:,} echoes in all"
        )
    padded = signal if signal.ndim == 3 else signal.squeeze()
    padded = padded.reshape(padded.shape + (1,) * (3 - padded.ndim))
    for order in permutations(range(3)) if padded.ndim == 3 else ():
        turned: Numbers = padded.transpose(order)
        # A curve's samples must lie on the third axis: otherwise a map that lacks one list of
        # times would pass for a curve.
        if turned.shape[:2] == wanted and (
            min(wanted) > 1 or order[2] == 2 or turned.shape[2] == 1
        ):
            return turned
    raise InputError(
        f"the signal's shape {' × '.join(map(str, signal.shape)) or '1'} does not match its "
        f"{0 if ti is None else ti.size} inversion times and "
        f"{0 if echo_times is None else echo_times.size} echo times"
    )


def _complete(finite: Numbers) -> tuple[Numbers, Numbers, tuple[str, ...]]:
    """The rows and columns of a large block with no missing value, and what was left out."""
    if not finite.any():
        raise InputError("the signal holds no numbers, only NaN or infinite values")
    counts = finite.sum(axis=1)
    rows = np.flatnonzero(counts >= 0.9 * counts.max())
    columns = np.flatnonzero(finite[rows].all(axis=0))
    if columns.size < counts.max() / 2:
        raise InputError("values are missing throughout the signal")
    notes = tuple(
        f"{total - kept.size} of {total} {what} had missing values and were left out."
        for kept, total, what in zip(
            (rows, columns), finite.shape, ("inversion times", "echoes"), strict=True
        )
        if kept.size < total
    )
    return rows, columns, notes


def _ascending(kept: Numbers, times: Floats | None) -> tuple[Numbers, Floats | None]:
    if times is None or kept.size == 1:
        return kept, None
    kept = kept[np.argsort(times[kept], kind="stable")]
    return kept, times[kept]


def _require_enough(times: Floats | None, what: str, least: int) -> None:
    if times is not None and (count := 1 + np.count_nonzero(np.diff(times))) < least:
        raise InputError(f"a fit needs at least {least} different {what}, and there are {count}")


def _hits_a_rail(samples: Numbers) -> bool:
    """Whether the strongest value recurs more often than noise and rounding would let it.

    It must recur along a train, because a full recovery also repeats from one train to the next.
    """
    is_complex = np.iscomplexobj(samples)
    for part in (samples.real, samples.imag, samples) if is_complex else (samples,):
        sizes = np.abs(part.astype(np.result_type(part, np.float32)))
        on_rail = sizes >= sizes.max() * (1 - 1e-6)
        if on_rail.any(axis=(0, 2)).sum() < _ECHOES_ON_A_RAIL or on_rail.sum() < _SAMPLES_ON_A_RAIL:
            continue
        _, counts = np.unique(sizes[~on_rail], return_counts=True)
        if counts.size > 1 and on_rail.sum() >= _SAMPLES_ON_A_RAIL * counts[-3:].max():
            return True
    return False
