"""What a fit reports."""

from typing import Literal

from cellwarden.assay import Result, Strict

Interval = tuple[float, float]


class Peak(Strict):
    """One population of spins. Values on an axis that was not measured are None."""

    name: Literal["cell", "medium"] | None = None
    t1_s: float | None
    """The amplitude-weighted geometric mean, refined against the time-domain data."""
    t2_s: float | None
    t1_interval_s: Interval | None
    """95%, as is every interval."""
    t2_interval_s: Interval | None
    fraction: float
    """The peak's share of the signal of all peaks."""
    fraction_interval: Interval
    t1_log_width: float | None
    """The standard deviation of ln T1 within the peak."""
    t2_log_width: float | None
    centroid_t1_s: float | None
    """The amplitude-weighted geometric mean in the map, before refinement."""
    centroid_t2_s: float | None


class Fit(Result):
    """The peaks of one measurement, largest first, and how well they are known."""

    echo_spacing_s: float | None
    alpha: float
    inversion_factor: float | None
    snr: float
    residual_to_noise: float
    amplitude: float
    """The fully recovered signal at time zero, in the signal's own units."""
    logmean_t1_s: float | None
    logmean_t2_s: float | None
    peaks: tuple[Peak, ...]
