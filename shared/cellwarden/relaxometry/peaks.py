"""From fitted components to peaks with intervals."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.relaxometry.components import CENTRE, LOG_AMPLITUDE, widths
from cellwarden.relaxometry.inversion import Spectrum
from cellwarden.relaxometry.refinement import Mixture
from cellwarden.relaxometry.result import Interval, Peak

_RESOLUTION = 0.28
"""A blur in ln T. Two sharp components within a factor of about 2 then count as one peak."""
_VALLEY = 0.9
"""Two peaks are apart if the density between them falls below this share of the lower."""
_LEAST_FRACTION = 0.001
_REACH = 4.0
"""Amplitude in the map further than this many blurred widths from every peak belongs to none."""


def describe(mixture: Mixture, spectrum: Spectrum, quantile: float) -> list[Peak]:
    """The peaks, largest first. Intervals reach `quantile` standard errors to either side."""
    table = mixture.table
    amplitudes = np.exp(table[:, LOG_AMPLITUDE])
    measured = np.array([spectrum.t1_s is not None, spectrum.t2_s is not None])
    blurred = np.hypot(widths(table), _RESOLUTION)
    groups = _group(amplitudes, table[:, CENTRE], blurred, spectrum)
    centroids = _centroids(spectrum, table[:, CENTRE], blurred, groups)

    # A model that misses the data by more than the noise is that much less sure.
    spare = max(mixture.residual.size - 3 * len(table), 1)
    quantile *= max(1.0, float(mixture.residual @ mixture.residual) / spare) ** 0.5

    def interval(value: float, gradient: Floats) -> Floats:
        flat = np.append(gradient, [0, 0])
        reach = min(quantile * np.sqrt(max(flat @ mixture.covariance @ flat, 0)), 7)
        return np.array([value - reach, value + reach])

    peaks = []
    for group, centroid in centroids.items():
        inside = groups == group
        shares = amplitudes * inside / amplitudes[inside].sum()
        centre = shares @ table[:, CENTRE]
        offsets = table[:, CENTRE] - centre
        width = np.sqrt(shares @ (widths(table) ** 2 + offsets**2))
        intervals: list[Interval | None] = []
        for axis in range(2):
            gradient = np.zeros_like(table)
            gradient[:, LOG_AMPLITUDE] = shares * offsets[:, axis]
            gradient[:, CENTRE.start + axis] = shares
            low, high = np.exp(interval(centre[axis], gradient))
            intervals.append((low, high) if measured[axis] else None)
        fraction, fraction_interval = float(amplitudes[inside].sum() / amplitudes.sum()), (1.0, 1.0)
        if not inside.all():
            others = amplitudes[~inside].sum()
            gradient = np.zeros_like(table)
            gradient[:, LOG_AMPLITUDE] = shares - amplitudes * ~inside / others
            odds = np.exp(interval(np.log(amplitudes[inside].sum() / others), gradient))
            fraction_interval = tuple(odds / (1 + odds))
        t1_s, t2_s = _where(measured, np.exp(centre))
        t1_log_width, t2_log_width = _where(measured, width)
        centroid_t1_s, centroid_t2_s = _where(measured & np.isfinite(centroid), np.exp(centroid))
        peaks.append(
            Peak(
                t1_s=t1_s,
                t2_s=t2_s,
                t1_interval_s=intervals[0],
                t2_interval_s=intervals[1],
                fraction=fraction,
                fraction_interval=fraction_interval,
                t1_log_width=t1_log_width,
                t2_log_width=t2_log_width,
                centroid_t1_s=centroid_t1_s,
                centroid_t2_s=centroid_t2_s,
            )
        )
    visible = (peak for peak in peaks if peak.fraction >= _LEAST_FRACTION)
    return sorted(visible, key=lambda peak: -peak.fraction)


def _where(measured: np.ndarray, values: Floats) -> list[float | None]:
    return [float(value) if known else None for known, value in zip(measured, values, strict=True)]


def _group(amplitudes: Floats, centres: Floats, blurred: Floats, spectrum: Spectrum) -> Ints:
    """A label for each component, shared by those with no valley between them.

    One axis cannot tell a wide peak from a row of narrow ones, so a curve's peaks must also be
    apart in its map.
    """
    groups = np.arange(len(amplitudes))
    heights = amplitudes / blurred.prod(axis=1)
    for a, b in combinations(range(len(amplitudes)), 2):
        line = np.linspace(centres[a], centres[b], 25)
        density = (
            np.exp(-0.5 * np.sum(((line[:, None] - centres) / blurred) ** 2, axis=2)) @ heights
        )
        apart = _has_valley(density)
        if apart and 1 in spectrum.amplitude.shape:
            axis = int(spectrum.t1_s is None)
            log_times = np.log(_axes(spectrum)[axis])
            curve = np.interp(line[:, axis], log_times, spectrum.amplitude.ravel())
            apart = _has_valley(curve) or not curve.all()
        if not apart:
            groups[groups == groups[b]] = groups[a]
    return groups


def _has_valley(density: Floats) -> bool:
    rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return bool(np.any(density < _VALLEY * rim))


def _axes(spectrum: Spectrum) -> list[Floats]:
    return [np.ones(1) if axis is None else axis for axis in (spectrum.t1_s, spectrum.t2_s)]


def _centroids(
    spectrum: Spectrum, centres: Floats, blurred: Floats, groups: Ints
) -> dict[int, Floats]:
    """Each group's weighted centroid over the points of the map nearest to it; NaN with none."""
    t1_s, t2_s = _axes(spectrum)
    rows, columns = np.nonzero(spectrum.amplitude)
    points = np.log(np.column_stack([t1_s[rows], t2_s[columns]]))
    distances = np.linalg.norm((points[:, None] - centres) / blurred, axis=2)
    owner = np.where(distances.min(axis=1) < _REACH, groups[distances.argmin(axis=1)], -1)
    centroids = {}
    for group in np.unique(groups):
        weights = spectrum.amplitude[rows, columns] * (owner == group)
        centroids[int(group)] = weights @ points / (weights.sum() or np.nan)
    return centroids
