"""The relaxation times of a map, and the kernels that take it to the time domain."""

import numpy as np
from numpy.typing import ArrayLike

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.solver import Factor, Problem

POINTS = 300
MAX_POINTS = 2000
_AT_THE_END = 1.25
_FURTHER_DOWN, _FURTHER_UP = 5, 10


class Grid:
    """By default, each axis runs from the first time measured to three times the last."""

    def __init__(
        self, decays: Decays, t1_s: ArrayLike | None = None, t2_s: ArrayLike | None = None
    ) -> None:
        self._decays = decays
        self.t1_s = _axis(t1_s, decays.ti_s)
        bins = decays.bins
        self.t2_s = _axis(t2_s, decays.echo_times_s)
        self._weights = bins.weights
        self.recovery = np.exp(np.outer(decays.ti_s, -1 / self.t1_s).clip(-200, None))
        """exp(−TI/T1): inversion times × T1."""
        self.second = Factor.of(bins.decay(self.t2_s) * self._weights[:, None])

    def around(self, centres_s: Floats) -> Grid | None:
        """A wider grid if a (T1, T2) lies at an end of this one, which may have held it back.

        T2 never goes below the first echo, where any amplitude would fit.
        """
        ends = np.array([self.t1_s[[0, -1]], self.t2_s[[0, -1]]])
        measured = np.array([self._decays.has_t1, self._decays.has_t2])
        low = np.any(centres_s < ends[:, 0] * _AT_THE_END, axis=0) & measured & [True, False]
        high = np.any(centres_s > ends[:, 1] / _AT_THE_END, axis=0) & measured
        if not (low.any() or high.any()):
            return None
        ends[low, 0] /= _FURTHER_DOWN
        ends[high, 1] *= _FURTHER_UP
        return Grid(self._decays, *(np.geomspace(first, last, POINTS) for first, last in ends))

    def problem(self, signed: Floats, inversion_factor: float) -> Problem:
        """The least-squares problem for binned decays, each bin weighted by √n."""
        first = Factor.of(1 - inversion_factor * self.recovery)
        return Problem(signed * self._weights, first, self.second)


def _axis(given: ArrayLike | None, times_s: Floats) -> Floats:
    if times_s.size == 1:
        return np.ones(1)
    if given is None:
        # A point at time zero shows what has decayed by the next.
        first_s = times_s[0] or times_s[times_s > 0][0] / 4
        return np.geomspace(first_s, 3 * times_s[-1], POINTS)
    axis = np.asarray(given, np.float64)
    if (
        axis.ndim != 1
        or not 0 < axis.size <= MAX_POINTS
        or not np.all((axis > 0) & (axis < np.inf))
    ):
        raise InputError(f"a grid must be a list of 1 to {MAX_POINTS} positive times")
    return axis
