"""From fitted components to peaks with intervals."""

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
    measured = _measured(spectrum)
    groups = _group(amplitudes, table[:, CENTRE], _blurred(mixture), spectrum)
    centroids = _centroids(spectrum, mixture, groups)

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


def logmeans(mixture: Mixture, spectrum: Spectrum, *, whole: bool) -> list[float | None]:
    """The map's geometric mean T1 and T2: over the `whole` of it, or where it belongs to a peak.

    A map cannot be negative, so noise leaves specks in it, most of all at the shortest times.
    """
    points, amplitudes, nearest = _owners(spectrum, mixture)
    weights = amplitudes * (whole | (nearest >= 0))
    if not weights.any():
        points, weights = mixture.table[:, CENTRE], np.exp(mixture.table[:, LOG_AMPLITUDE])
    return _where(_measured(spectrum), np.exp(weights @ points / weights.sum()))


def _measured(spectrum: Spectrum) -> np.ndarray:
    return np.array([spectrum.t1_s is not None, spectrum.t2_s is not None])


def _where(measured: np.ndarray, values: Floats) -> list[float | None]:
    return [float(value) if known else None for known, value in zip(measured, values, strict=True)]


def _group(amplitudes: Floats, centres: Floats, blurred: Floats, spectrum: Spectrum) -> Ints:
    """A label for each component, shared by those with no valley between them.

    Each joins only one higher component, so a faint one in a valley does not unite both sides.
    One axis cannot tell a wide peak from a row of narrow ones, so a curve's peaks must also be
    apart in its map.
    """
    heights = amplitudes / blurred.prod(axis=1)

    def density(points: Floats) -> Floats:
        distances = np.sum(((points[:, None] - centres) / blurred) ** 2, axis=2)
        values: Floats = np.exp(-0.5 * distances) @ heights
        return values

    def are_apart(a: int, b: int) -> bool:
        line = np.linspace(centres[a], centres[b], 25)
        if not _has_valley(density(line)):
            return False
        if 1 not in spectrum.amplitude.shape:
            return True
        axis = int(spectrum.t1_s is None)
        log_times = np.log(_axes(spectrum)[axis])
        curve = np.interp(line[:, axis], log_times, spectrum.amplitude.ravel())
        return _has_valley(curve) or not curve.all()

    groups = np.arange(len(amplitudes))
    order = np.argsort(-density(centres))
    for rank, a in enumerate(order):
        higher = order[:rank]
        by_distance = higher[np.argsort(np.linalg.norm(centres[higher] - centres[a], axis=1))]
        groups[a] = next((groups[b] for b in by_distance if not are_apart(a, b)), a)
    return groups


def _has_valley(density: Floats) -> bool:
    rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return bool(np.any(density < _VALLEY * rim))


def _axes(spectrum: Spectrum) -> list[Floats]:
    return [np.ones(1) if axis is None else axis for axis in (spectrum.t1_s, spectrum.t2_s)]


def _centroids(spectrum: Spectrum, mixture: Mixture, groups: Ints) -> dict[int, Floats]:
    """Each group's weighted centroid over the points of the map nearest to it; NaN with none."""
    points, amplitudes, nearest = _owners(spectrum, mixture)
    owner = np.where(nearest >= 0, groups[nearest], -1)
    centroids = {}
    for group in np.unique(groups):
        weights = amplitudes * (owner == group)
        centroids[int(group)] = weights @ points / (weights.sum() or np.nan)
    return centroids


def _owners(spectrum: Spectrum, mixture: Mixture) -> tuple[Floats, Floats, Ints]:
    """The map's (ln T1, ln T2) that hold amplitude, how much, and their component, or -1."""
    t1_s, t2_s = _axes(spectrum)
    rows, columns = np.nonzero(spectrum.amplitude)
    points = np.log(np.column_stack([t1_s[rows], t2_s[columns]]))
    offsets = points[:, None] - mixture.table[:, CENTRE]
    distances = np.linalg.norm(offsets / _blurred(mixture), axis=2)
    nearest = np.where(distances.min(axis=1) < _REACH, distances.argmin(axis=1), -1)
    return points, spectrum.amplitude[rows, columns], nearest


def _blurred(mixture: Mixture) -> Floats:
    return np.hypot(widths(mixture.table), _RESOLUTION)
