"""Plain warnings about a fit."""

from collections.abc import Iterator, Sequence

from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.noise import Noise
from cellwarden.relaxometry.result import Peak
from cellwarden.relaxometry.summary import duration

_MISFIT = 1.5
_DRIFT = 2.5
_WEAK_INVERSION = (1.15, 1.5)
_VAGUE = 2.0
_WIDE_CELL = 0.55


def about_data(
    measurement: Measurement,
    decays: Decays,
    noise: Noise,
    residual_to_noise: float,
    inversion_factor: float | None,
) -> Iterator[str]:
    yield from measurement.notes
    if measurement.clipped:
        yield (
            "The signal is clipped: the receiver saturated, so the peaks may be wrong. "
            "Lower the gain and measure again."
        )
    if decays.is_sparse:
        yield (
            f"With only {decays.values.size} points, a single exponential was fitted. "
            "Measure at least 12 to look for more than one peak."
        )
    drift = noise.overall / noise.per_echo
    if residual_to_noise > _MISFIT:
        yield (
            f"The fit misses the data by {residual_to_noise:.1f} times the noise, so the sample or "
            "the scanner may have drifted. The intervals are widened, but check the residuals."
        )
    elif drift > _DRIFT:
        yield (
            f"The fit misses the data by a slow drift worth {drift:.0f} times the noise. "
            "The intervals are widened, but check the residuals."
        )
    if inversion_factor and _WEAK_INVERSION[0] < inversion_factor < _WEAK_INVERSION[1]:
        yield (
            f"The inversion is weak (factor {inversion_factor:.2f}, where 2 is perfect). "
            "Check the 180° pulse and the wait between scans."
        )


def about_peaks(measurement: Measurement, peaks: Sequence[Peak]) -> Iterator[str]:
    if not peaks:
        yield "No peak stands out from the noise. Check that a sample was in the magnet."
    for number, peak in enumerate(peaks, 1):
        if peak.name == "cell" and max(peak.t1_log_width or 0, peak.t2_log_width or 0) > _WIDE_CELL:
            yield (
                f"Cell peak {number} is unusually wide, so it may be two peaks "
                "that this signal-to-noise ratio cannot separate."
            )
        axes = (
            ("T1", peak.t1_s, peak.t1_interval_s, measurement.ti_s, "inversion time"),
            ("T2", peak.t2_s, peak.t2_interval_s, measurement.echo_times_s, "echo"),
        )
        for axis, value_s, interval_s, times_s, point in axes:
            if value_s is None or interval_s is None or times_s is None:
                continue
            subject = f"Peak {number}'s {axis} ({duration(value_s)})"
            edge = f"{subject} is at the edge of what this protocol resolves"
            first_s, last_s = times_s[times_s > 0][0], times_s[-1]
            if value_s < 2 * first_s:
                yield f"{edge}: the first {point} is at {duration(first_s)}."
            elif value_s > last_s / 2:
                yield f"{edge}: the last {point} is at {duration(last_s)}."
            elif interval_s[1] > _VAGUE**2 * interval_s[0]:
                yield f"{subject} is not known to within a factor of {_VAGUE:g}."
