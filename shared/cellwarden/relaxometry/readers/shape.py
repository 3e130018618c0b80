"""Tells a decay from a recovery by its shape, whatever its scale, sign or phase."""

import math

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.relaxometry.options import Experiment

_SEGMENTS = 16
_LONG_TRAIN = 128
"""A recovery takes a whole scan for each point, so it seldom has this many."""
_SIGNIFICANT = 5
"""Standard deviations of the noise."""


def experiment_of(times: Floats, signal: Numbers, noise: float | None = None) -> Experiment | None:
    """What a curve is, or None where its shape fits both or neither.

    `noise` is its standard deviation as a share of the largest value, where that is known.
    """
    kept = np.flatnonzero(np.isfinite(times) & np.isfinite(signal))
    kept = kept[np.argsort(times[kept], kind="stable")]
    if kept.size < 3 or not signal[kept].any():
        return None
    values = rotated(signal[kept]).real
    steps = np.diff(times[kept])
    even = bool(np.median(steps[-(steps.size // 3 + 1) :]) < 1.3 * np.median(steps[:3]))
    is_train = even and kept.size >= _LONG_TRAIN

    # Segments grow with time, so that a fast start is resolved and a long tail is quiet.
    edges = np.unique(np.geomspace(1, kept.size + 1, _SEGMENTS + 1).round().astype(int)) - 1
    if not is_train:
        edges = np.unique(np.linspace(0, kept.size, _SEGMENTS + 1).round().astype(int))
    levels = np.add.reduceat(values, edges[:-1]) / np.diff(edges)
    doubts = _SIGNIFICANT * (noise_of(values) if noise is None else noise) / np.sqrt(np.diff(edges))
    at_least, at_most = np.abs(levels) - doubts, np.abs(levels) + doubts
    peak, end = np.abs(levels).max(), abs(levels[-1])
    least_share = 0.5 if is_train else 0.15

    null = np.argmin(np.abs(levels))
    rises = at_least[-1] > at_most.min() and end - abs(levels[null]) > least_share * peak
    # A decay whose first echo was blanked also rises, but then falls again.
    rises &= at_most[-1] > 0.85 * at_least[null:].max()
    opposite = (np.sign(levels) == -np.sign(levels[-1])) & (at_least > 0)
    if rises or (opposite.any() and at_least[-1] > 0 and end > least_share * peak):
        return "ir"
    falls = at_least.max() > at_most[-1]
    # With spread-out delays, a fall that stops well short of zero may be a recovery that was
    # ended before its null.
    return "cpmg" if is_train or (falls and end < (0.85 if even else 0.3) * peak) else None


def experiments_of(
    down: Floats, across: Floats, signal: Numbers
) -> tuple[Experiment | None, Experiment | None]:
    """What a matrix does down its columns and across its rows."""
    matrix = _normalised(np.where(np.isfinite(signal), signal, 0))
    strongest = matrix[np.argmax(np.abs(matrix).sum(axis=1))]
    column = matrix @ strongest.conj()
    row = column.conj() @ matrix
    if not row.any():
        return None, None
    # A short axis cannot tell its noise from its bends, but the whole matrix can.
    leading = np.outer(column, row) / np.vdot(column, column)
    noise = float(np.median(np.abs(matrix - leading))) / float(np.linalg.norm(leading))
    vertical, horizontal = (
        experiment_of(times, np.where(p != 0, p, np.nan), noise * _spread(p))
        for times, p in ((down, column), (across, row))
    )
    return vertical, horizontal


def _spread(profile: Numbers) -> float:
    return float(np.linalg.norm(profile) / np.abs(profile).max())


def echoes_run_down(down: Floats, across: Floats, signal: Numbers) -> bool:
    """Whether a map has a row for each echo. Failing its shape, the longer axis is the echoes'."""
    vertical, horizontal = experiments_of(down, across, signal)
    if "ir" in (vertical, horizontal) and vertical != horizontal:
        return horizontal == "ir"
    return down.size > across.size


def rotated(signal: Numbers) -> Numbers:
    """Scaled to about 1, and turned so that the real part holds most of it, with either sign."""
    scaled = _normalised(signal)
    return np.asarray(scaled * np.exp(-0.5j * np.angle(np.sum(scaled**2))))


def noise_of(values: Floats) -> float:
    """The standard deviation of the noise on a smooth curve, from its differences."""
    estimates = []
    # The curve's own bends add to every order's estimate, so the least is the best.
    for order in range(1, min(5, (values.size + 1) // 2)):
        gain = math.sqrt(math.comb(2 * order, order))
        estimates.append(1.4826 * np.median(np.abs(np.diff(values, order))) / gain)
    return float(min(estimates))


def _normalised(signal: Numbers) -> Numbers:
    largest = max(np.abs(signal.real).max(), np.abs(signal.imag).max())
    return np.asarray(signal / max(float(largest), 1e-300))
