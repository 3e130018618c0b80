"""Undoes what a scanner or its software adds to the echo trains, where it is plainly there."""

from dataclasses import replace

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.relaxometry.binning import Bins
from cellwarden.relaxometry.measurement import Measurement

LEAST_ECHOES = 32
"""A shorter train cannot tell its noise from its bends."""
_SIGMAS = 6
_LEAST_ALTERNATION = 0.002
"""As a share of the largest signal. The bend of a very fast decay can pass for less."""
_PHASE_SD = 0.5
_LEAST_LOSS = 0.002
"""The share of the signal's power that a drifting phase must cost before it is followed."""


def without_blanks(measurement: Measurement) -> Measurement:
    """Leave out a map's trains and echoes that are all zero, as in a scan that was stopped."""
    zero = measurement.signal == 0
    if 1 in zero.shape or not zero.any():
        return measurement
    blank = zero.all(axis=0) | zero.all(axis=1)[:, None]
    # Zeros that also stand elsewhere are a faint signal, rounded.
    if not blank.any() or np.mean(zero[~blank]) > 0.02:
        return measurement
    signal = np.where(blank, np.nan, measurement.signal)
    kept = Measurement.of(signal, measurement.ti_s, measurement.echo_times_s)
    notes = measurement.notes + kept.notes
    return replace(kept, notes=notes, clipped=measurement.clipped, simulated=measurement.simulated)


def roughness(trains: Floats) -> float:
    """The noise by a median, which neither spikes nor alternation move; inf if trains are short."""
    if trains.shape[1] < LEAST_ECHOES:
        return np.inf
    bends = np.abs(np.diff(trains[:: len(trains) // 4 or 1, ::2], 2))
    # In coarsely rounded data most bends are zero, and the rest show the size of a step.
    bends = bends[bends > 1e-9]
    return float(np.median(bends)) / (0.6745 * 6**0.5) if bends.size else 0.0


def without_spikes(trains: Floats, noise: float) -> tuple[Floats, int]:
    """Bridge single echoes that stand far from their four neighbours, and count them."""
    bridges = (trains[:, :-2] + trains[:, 2:]) / 2
    leaps = np.abs(trains[:, 1:-1] - bridges)
    rows, columns = np.nonzero(leaps > _SIGMAS * noise)
    around = (columns[:, None] + [-1, 0, 2, 3]).clip(0, trains.shape[1] - 1)
    spread = np.ptp(trains[rows[:, None], around], axis=1)
    is_spike = leaps[rows, columns] > _SIGMAS * noise + 2 * spread
    rows, columns = rows[is_spike], columns[is_spike]
    trains = trains.copy()
    trains[rows, columns + 1] = bridges[rows, columns]
    return trains, rows.size


def alternates(trains: Floats, noise: float) -> bool:
    """Whether odd and even echoes differ, as imperfect refocusing makes them."""
    if trains.shape[1] < LEAST_ECHOES:
        return False
    early = trains[:, :LEAST_ECHOES].mean(axis=1)
    curve = early @ trains / (np.linalg.norm(early) or 1)
    swings = np.diff(curve[1:], 4) / 16
    swings[::2] *= -1
    counts = np.arange(1, swings.size + 1)
    means = np.abs(np.cumsum(swings)) / counts
    least = np.maximum(_SIGMAS * noise / np.sqrt(counts), _LEAST_ALTERNATION * np.abs(curve).max())
    return bool(np.any((means > least)[3:]))


def without_phase_drift(trains: Numbers, times_s: Floats, bins: Bins, noise: float) -> Numbers:
    """Turn phased trains further: each by its own angle, and all steadily along the echoes."""
    if not np.iscomplexobj(trains) or noise == np.inf:
        return trains
    means = bins.mean(trains) * bins.weights / noise
    progress = bins.times_s / times_s[-1]
    angles, rate, turned = np.zeros((len(trains), 1)), 0.0, means
    for _ in range(5):
        own, shared = _turns(turned, progress, bins.weights)
        angles, rate = angles + np.arctan(own), rate + shared
        turned = means * np.exp(-1j * (angles + rate * progress))
    gained = np.sum(means.imag**2 - turned.imag**2)
    by_chance = len(trains) + _SIGMAS**2 * np.sqrt(len(trains))
    if gained < max(by_chance, _LEAST_LOSS * np.sum(means.real**2)):
        return trains
    steady: Numbers = trains * np.exp(-1j * angles) * np.exp(-1j * rate * times_s / times_s[-1])
    return steady


def _turns(means: Numbers, progress: Floats, weights: Floats) -> tuple[Floats, float]:
    """To first order, the imaginary part is the real part times the angle, plus a baseline."""
    real = means.real
    columns = np.stack([means.imag, real * progress, np.broadcast_to(weights, real.shape)])
    along = np.sum(columns * real, axis=2) / (np.sum(real**2, axis=1) + _PHASE_SD**-2)
    rest = (columns - along[..., None] * real).reshape(3, -1)
    shared = np.linalg.lstsq(rest[1:].T, rest[0])[0]
    return (along[0] - shared @ along[1:])[:, None], float(shared[0])


def with_signs_of_trains(trains: Floats, bins: Bins, noise: float) -> Floats:
    """Negate the trains before the null, if each was phased on its own to start positive."""
    starts = trains[:, :LEAST_ECHOES].mean(axis=1)
    starts *= np.sign(starts.sum())
    null, doubt = int(starts.argmin()), _SIGMAS * noise / np.sqrt(LEAST_ECHOES)
    rim = min(starts[0], starts[-1])
    if len(trains) < 5 or not -doubt < starts[null] < rim / 2 - doubt or rim < 2 * doubt:
        return trains
    # With several T1 a train near the null starts with one sign and ends with the other.
    rows = np.arange(len(trains))
    choices = [np.where(rows < first, -1, 1)[:, None] for first in range(null - 1, null + 3)]
    means = bins.mean(trains) * bins.weights
    signs = min(choices, key=lambda signs: np.sum(np.diff(signs * means, 2, axis=0) ** 2))
    signed: Floats = trains * signs * np.sign(trains[-1, :LEAST_ECHOES].sum())
    return signed
