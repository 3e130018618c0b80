"""What the data hold besides the peaks: a magnitude's noise floor, or a signed baseline.

Either has one parameter, its level, which is fitted together with the components.
"""

import math

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry import magnitude
from cellwarden.relaxometry.decays import Decays

_LOG_FLOOR_SD = 0.5
_HIGHEST_UNDER_A_DECAY = 0.05
"""One decay cannot tell a baseline from a very slow peak, so a higher one counts as a peak."""


class Floor:
    """A root mean square is the length of (signal, √floor). The level is the floor's log."""

    most = np.inf

    def __init__(self, guess: float) -> None:
        self.start, self.is_free = math.log(guess or 1e-30), guess > 0

    def guess_signed(self, values: Floats) -> Floats:
        return magnitude.guess_signed(values, math.exp(self.start))

    def expected(self, signal: Floats, level: float) -> Floats:
        return np.sqrt(signal**2 + math.exp(level))

    def slopes(self, signal: Floats, level: float) -> tuple[Floats, Floats]:
        """Of what is expected, by the signal and by the level."""
        rms = self.expected(signal, level)
        return signal / rms, math.exp(level) / (2 * rms)

    def deviation(self, level: float) -> tuple[float, float]:
        """From the prior in standard units, and its slope."""
        return (level - self.start) / _LOG_FLOOR_SD, 1 / _LOG_FLOOR_SD

    def removed(self, values: Floats, signal: Floats, level: float) -> Floats:
        """The signed data nearest to a model, which gives each value's direction."""
        return values * signal / self.expected(signal, level)


class Baseline:
    """A constant added to every echo. It takes a long train to tell one from the peaks."""

    def __init__(self, decays: Decays) -> None:
        noise = decays.noise()
        self.is_free = noise is not None
        self.most = np.inf if decays.has_t1 else _HIGHEST_UNDER_A_DECAY
        self._least_seen = (noise or 1) / math.sqrt(decays.echoes.size)
        self.start = self._guess(decays) if self.is_free else 0.0

    def _guess(self, decays: Decays) -> float:
        """The level at which the trains plainly end, or zero."""
        parts = np.array_split(decays.echoes, min(8, decays.echoes.shape[1]), axis=1)
        first, before, last = (parts[k].mean(axis=1) for k in (0, -2, -1))
        if decays.has_t1:
            # What is left of the signal follows the recovery from train to train.
            left = np.column_stack([np.ones_like(last), first - last, before - last])
            shares = np.linalg.lstsq(left, last)[0]
            # Only trains that start apart and end close together show where they meet.
            level, is_plain = shares[0], np.ptp(last) / 3 < abs(shares[0]) < np.ptp(first)
        else:
            level = last[0]
            is_plain = level < 0 or (before[0] < 1.25 * level and level < self.most)
        return float(level) if is_plain and abs(level) > 12 * self._least_seen else 0.0

    def guess_signed(self, values: Floats) -> Floats:
        return values - self.start

    def expected(self, signal: Floats, level: float) -> Floats:
        return signal + level

    def slopes(self, signal: Floats, level: float) -> tuple[Floats, Floats]:
        return np.ones_like(signal), np.ones_like(signal)

    def deviation(self, level: float) -> tuple[float, float]:
        """Most scanners have no baseline and a few a large one, so the prior has a heavy tail."""
        ratio = level / self._least_seen or 1e-9
        deviation = math.copysign(math.sqrt(math.log1p(ratio**2)), ratio)
        return deviation, ratio / (1 + ratio**2) / deviation / self._least_seen

    def removed(self, values: Floats, signal: Floats, level: float) -> Floats:
        return values - level


def of(decays: Decays) -> Floor | Baseline:
    return Baseline(decays) if decays.floor is None else Floor(decays.floor)
