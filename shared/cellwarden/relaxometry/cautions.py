"""Plain warnings about a fit."""

from collections.abc import Iterator, Sequence

from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.explanation import Explanation
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.result import Peak
from cellwarden.relaxometry.summary import duration

MISFIT = 1.5
_DRIFT = 2.5
_WEAK_INVERSION = (1.15, 1.5)
_VAGUE = 2.0
_WIDE_CELL = 0.55
_BASELINE = 0.005
_IMPOSSIBLE = 1.5


def about_data(decays: Decays) -> Iterator[str]:
    if decays.measurement.clipped:
        yield (
            "The signal is clipped: the receiver saturated, so the peaks may be wrong. "
            "Lower the gain and measure again."
        )
    yield from decays.measurement.notes
    if decays.spikes:
        yield (
            f"Spikes in {decays.spikes} of the echoes were left out. "
            "Look for electrical interference."
        )


def about_fit(found: Explanation, residual_to_noise: float) -> Iterator[str]:
    decays, mixture = found.decays, found.mixture
    drift = found.noise.overall / found.noise.per_echo
    if mixture is None:
        yield (
            "No peak explains the signal, which does not relax as this experiment's should. "
            "Check the times and their order."
            if residual_to_noise > _DRIFT
            else "No peak stands out from the noise. Check that a sample was in the magnet."
        )
        return
    if decays.is_sparse:
        yield (
            f"With only {decays.values.size} points, a single exponential was fitted. "
            "Measure at least 12 to look for more than one peak."
        )
    if residual_to_noise > MISFIT:
        yield (
            f"The fit misses the data by {residual_to_noise:.1f} times the noise, so the sample or "
            "the scanner may have drifted. The intervals are widened, but check the residuals."
        )
    elif drift > _DRIFT:
        yield (
            f"The fit misses the data by a slow drift worth {drift:.0f} times the noise. "
            "The intervals are widened, but check the residuals."
        )
    baseline = mixture.background if decays.floor is None else 0
    if abs(baseline) > max(_BASELINE * mixture.amplitude, 3 * mixture.background_error):
        yield (
            f"A constant worth {baseline / mixture.amplitude:.1%} of the signal was taken to be "
            "the receiver's baseline, and is in no peak."
        )
    if _WEAK_INVERSION[0] < found.inversion_factor < _WEAK_INVERSION[1]:
        yield (
            f"The inversion is weak (factor {found.inversion_factor:.2f}, where 2 is perfect). "
            "Check the 180° pulse and the wait between scans."
        )


def about_peaks(measurement: Measurement, peaks: Sequence[Peak]) -> Iterator[str]:
    for number, peak in enumerate(peaks, 1):
        if peak.name == "cell" and max(peak.t1_log_width or 0, peak.t2_log_width or 0) > _WIDE_CELL:
            yield (
                f"Cell peak {number} is unusually wide, so it may be two peaks "
                "that this signal-to-noise ratio cannot separate."
            )
        t1_s, t2_s = peak.t1_interval_s, peak.t2_interval_s
        if t1_s and t2_s and t2_s[0] > _IMPOSSIBLE * t1_s[1]:
            yield (
                f"Peak {number}'s T2 is longer than its T1, which no sample can give. "
                "Check the units of the times, and the inversion factor if you set one."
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
