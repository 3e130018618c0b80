"""Turns a measurement into real, binned decays, and estimates their noise."""

from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.relaxometry import artefacts
from cellwarden.relaxometry.binning import Bins
from cellwarden.relaxometry.measurement import Measurement

_BINS_PER_DECADE = 48
_ENOUGH_SCATTER = 30
"""Degrees of freedom within bins from which the noise can be told without a fit."""
LEAST_NOISE = 1e-4
"""As a share of the largest signal. No scanner is this faithful, though a simulation can be."""


@dataclass(frozen=True)
class Decays:
    """Real echo trains in logarithmic bins, in units of `scale`.

    An axis that was not measured is a single time of zero, at which its kernel is 1 (given an
    inversion factor of 0), so curves and maps take the same path.
    """

    measurement: Measurement
    values: Floats
    """Inversion times × bins: signed means, or root mean squares if `floor` is set."""
    echoes: Floats
    """Inversion times × echoes, before binning."""
    ti_s: Floats
    echo_times_s: Floats
    bins: Bins
    scale: float
    scatter: Floats
    """The sum of squares about a straight line within each bin."""
    spikes: int = 0
    """How many single echoes were bridged."""
    floor: float | None = None
    """For magnitude data, the mean square that the noise alone gives."""

    @property
    def has_t1(self) -> bool:
        return self.ti_s.size > 1

    @property
    def has_t2(self) -> bool:
        return self.bins.counts.size > 1

    @property
    def is_sparse(self) -> bool:
        """Whether there are too few points to tell more than one exponential from noise."""
        return self.values.size < 12

    @property
    def scatter_dof(self) -> Floats:
        return np.broadcast_to(np.maximum(self.bins.counts - 2.0, 0), self.values.shape)

    def noise(self) -> float | None:
        """One echo's standard deviation, from the scatter; None if bins hold too few echoes."""
        dof = self.scatter_dof
        if dof.sum() < _ENOUGH_SCATTER:
            return None
        return max(float(np.sqrt(self.scatter.sum() / dof.sum())), LEAST_NOISE)


def prepare(measurement: Measurement, *, as_is: bool = False) -> Decays:
    """Phase, orient, mend and bin. With `as_is`, a real signal is only binned."""
    zero = np.zeros(1)
    ti_s = zero if measurement.ti_s is None else measurement.ti_s
    times_s = zero if measurement.echo_times_s is None else measurement.echo_times_s
    bins = Bins.logarithmic(times_s, _BINS_PER_DECADE)
    signal = measurement.signal
    scale = float(np.abs(signal).max())
    turned: Numbers = signal / scale
    if np.iscomplexobj(signal) or not as_is:
        turned *= _phase(bins.mean(turned), bins).conjugate()
    real = turned.real
    one_sign = real.min() >= -1e-9 or real.max() <= 1e-9
    is_magnitude = not as_is and one_sign and np.abs(turned.imag).max() < 1e-6
    real = np.abs(real) if is_magnitude else real
    spikes = 0
    if not as_is:
        noise = max(artefacts.roughness(real), LEAST_NOISE)
        if not is_magnitude:
            real = artefacts.without_phase_drift(turned, times_s, bins, noise).real
            real = artefacts.with_signs_of_trains(real, bins, noise)
        real, spikes = artefacts.without_spikes(real, noise)
        bins = bins.paired(times_s) if artefacts.alternates(real, noise) else bins
    scatter = _scatter(real, times_s, bins)
    decays = Decays(measurement, bins.mean(real), real, ti_s, times_s, bins, scale, scatter, spikes)
    return _as_magnitude(decays) if is_magnitude else decays


def _phase(means: Numbers, bins: Bins) -> complex | float:
    """The one direction in the complex plane in which the signal recovers."""
    direction: complex | float = 1.0
    if np.iscomplexobj(means):
        # Squaring folds the inverted trains onto the recovered ones.
        direction = np.exp(0.5j * np.angle(np.sum(means**2 @ bins.counts)))
    real = (means * direction.conjugate()).real * bins.weights
    strongest = real[np.argmax(np.sum(real**2, axis=1))]
    if len(real) == 1:
        return direction if strongest @ (np.abs(strongest)) >= 0 else -direction
    # The signal rises with the inversion time, even in a series that ends before the null.
    profile = strongest * np.sign(strongest @ np.abs(strongest))
    rise = (np.arange(len(real)) - (len(real) - 1) / 2) @ real @ profile
    return direction if rise >= 0 else -direction


def _scatter(real: Floats, times_s: Floats, bins: Bins) -> Floats:
    offsets = times_s - np.repeat(bins.times_s, bins.counts)
    deviations = real - np.repeat(bins.mean(real), bins.counts, axis=1)
    trend = bins.mean(deviations * offsets) / np.where(bins.spreads_s > 0, bins.spreads_s, 1)
    variance: Floats = np.maximum(bins.mean(deviations**2) - trend**2, 0)
    return variance * bins.counts


def _as_magnitude(decays: Decays) -> Decays:
    """Root mean squares, which tend to √(signal² + floor), and a first guess at the floor."""
    variance = decays.scatter / np.maximum(decays.scatter_dof, 1)
    power = decays.values**2 + variance * (1 - 1 / decays.bins.counts)
    result = replace(decays, values=np.sqrt(power), floor=0.0)
    tail = power[:, -2:].mean(axis=1)
    # A signal would differ between inversion times, so a tail that does not is all floor.
    all_floor = decays.has_t1 and tail.max() < 2 * tail.min()
    for _ in range(3):
        if (noise := result.noise()) is None:
            break
        floor = float(tail.mean() if all_floor else min(2 * noise**2, tail.mean()))
        # Taking the magnitude narrows the noise, at the floor to 0.43 of its variance.
        narrowing = 1 - 0.57 * floor / np.maximum(power, max(floor, 1e-30))
        result = replace(result, floor=floor, scatter=decays.scatter / narrowing)
    return result
