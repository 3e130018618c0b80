"""Least squares for the log-logistic curve, of many sets of responses at once.

With the midpoint and the slope fixed, the two plateaus are linear and have a closed form. So only
two parameters are searched: on a grid, which needs no guess, and then by Gauss–Newton steps on the
projected problem (Kaufman's variable projection).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cellwarden.arrays import Floats, Numbers

_MOST_SEEN = 64
_STRIDES = np.array(
    [[0, 0, 0], [1, 0, 0], [2, 0, 0], [0.5, 0, 0], [0.2, 0, 0], [0.04, 0, 0], [0.005, 0, 0]]
    + [[0, share, 0] for share in (1, 0.25)]
    + [[0, 0, share] for share in (1, 0.25)]
)
"""Multiples of the joint step, and of each parameter's own, which gets along a bound."""
_TINY = 1e-24


class Effort(NamedTuple):
    midpoints: int
    hills: int
    """The grid's two sides."""
    steps: int
    least_gain: float
    """A step that lowers the sum of squares by a smaller share is the last."""


EXACT, ROUGH = Effort(48, 20, 60, 1e-13), Effort(12, 6, 5, 1e-3)


def logistic(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(x, -300)))


class Shape(NamedTuple):
    """Curves' parameters, in arrays of one shape."""

    log_ec50: Floats
    log_hill: Floats
    start: Floats
    end: Floats

    def at(self, log_doses: Floats) -> Floats:
        """The doses run along a new last axis."""
        log_ec50, log_hill, start, end = (np.asarray(p)[..., None] for p in self)
        return start + (end - start) * logistic(np.exp(log_hill) * (log_doses - log_ec50))


class _Line(NamedTuple):
    """responses ≈ level + span · (share − pivot)"""

    level: Floats
    span: Floats
    pivot: Floats
    is_pinned: Numbers
    """Whether the end is held, by the user or by its limit."""
    residuals: Floats


@dataclass(frozen=True)
class Problem:
    log_doses: Floats
    """Ascending and distinct; −∞ for dose 0."""
    weights: Floats
    """How many responses each dose's mean stands for."""
    start: float | None = None
    end: float | None = None
    floor: float = -np.inf
    ceiling: float = np.inf
    """Between which a free end must lie."""

    @cached_property
    def dosed(self) -> Floats:
        return self.log_doses[np.isfinite(self.log_doses)]

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and the highest log EC50 and log slope."""
        low, high = self.dosed[0], self.dosed[-1]
        beyond = max((high - low) / 2, np.log(1000))
        steepest = max(10, min(20 * (len(self.dosed) - 1) / (high - low), 1e4))
        shallowest = min(1 / (high - low), 0.2)
        return np.array([[low - beyond, np.log(shallowest)], [high + beyond, np.log(steepest)]])

    def solve(self, means: Floats, effort: Effort = EXACT) -> Shape:
        """`means` is sets × doses."""
        place = self._best_of_grid(means, effort.midpoints, effort.hills)
        rows, active = np.arange(len(means)), np.arange(len(means))
        for _ in range(effort.steps):
            own, rows = means[active], rows[: len(active)]
            tried = self._moved(place[active, None], _STRIDES @ self._steps(place[active], own))
            squares = self.squares(tried[..., 0], tried[..., 1], own[:, None])
            best = squares.argmin(axis=1)
            place[active] = tried[rows, best]
            active = active[squares[rows, best] < squares[:, 0] * (1 - effort.least_gain)]
            if not len(active):
                break
        line = self._line(self.shares(place[:, 0], place[:, 1]), means)
        start = (line.level - line.span * line.pivot)[:, 0]
        return Shape(place[:, 0], place[:, 1], start, start + line.span[:, 0])

    def shares(self, log_ec50: Floats, log_hill: Floats) -> Floats:
        """How far the curve has gone at each dose, from 0 to 1."""
        return logistic(np.exp(log_hill)[..., None] * (self.log_doses - log_ec50[..., None]))

    def squares(self, log_ec50: Floats, log_hill: Floats, means: Floats) -> Floats:
        """The least weighted sum of squares over the plateaus."""
        return self._line(self.shares(log_ec50, log_hill), means).residuals ** 2 @ self.weights

    def slopes(self, log_ec50: Floats, log_hill: Floats) -> tuple[Floats, Floats]:
        """The shares, and their derivatives by log EC50 and log slope along a new first axis."""
        shares, hill = self.shares(log_ec50, log_hill), np.exp(log_hill)[..., None]
        by_ec50 = -hill * shares * (1 - shares)
        distances = np.where(np.isfinite(self.log_doses), self.log_doses - log_ec50[..., None], 0)
        return shares, np.array([by_ec50, -by_ec50 * distances])

    def _best_of_grid(self, means: Floats, midpoints: int, hills: int) -> Floats:
        (low, shallowest), (high, steepest) = self.bounds
        first, last = self.dosed[0], self.dosed[-1]
        outside = np.array([0.04, 0.12, 0.35, 1])
        log_ec50 = np.concatenate(
            [
                np.linspace(first, last, midpoints),
                self.dosed[:: len(self.dosed) // _MOST_SEEN + 1],
                first + (low - first) * outside,
                last + (high - last) * outside,
            ]
        )
        log_hill = np.linspace(shallowest, steepest, hills)
        squares = self.squares(log_ec50[:, None], log_hill, means[:, None, None])
        row, column = np.divmod(squares.reshape(len(means), -1).argmin(axis=1), hills)
        return np.column_stack([log_ec50[row], log_hill[column]])

    def _moved(self, place: Floats, steps: Floats) -> Floats:
        """Along a line on which the logit at each dose is linear, since valleys run that way."""
        hills = (place[..., 1] + np.log1p(steps[..., 1].clip(-0.9))).clip(*self.bounds[:, 1])
        midpoints = place[..., 0] + steps[..., 0] / (1 + steps[..., 1].clip(-0.9))
        return np.stack([midpoints.clip(*self.bounds[:, 0]), hills], axis=-1)

    def _mean(self, values: Floats) -> Floats:
        return (values @ (self.weights / self.weights.sum()))[..., None]

    def _along(self, direction: Floats, values: Floats) -> Floats:
        """The multiple of `direction` that is nearest to `values`."""
        weighted = direction * self.weights
        return (np.vecdot(weighted, values) / (np.vecdot(weighted, direction) + _TINY))[..., None]

    def _line(self, shares: Floats, means: Floats) -> _Line:
        free = self.start is None
        level = self._mean(means) if self.start is None else np.array([self.start])
        pivot = self._mean(shares) if free else np.zeros(1)
        span = self._along(shares - pivot, means - level)
        is_pinned = np.array([self.end is not None])
        if self.end is not None or np.isfinite([self.floor, self.ceiling]).any():
            wanted = level + span * (1 - pivot)
            end = wanted.clip(self.floor, self.ceiling) if self.end is None else self.end
            is_pinned = is_pinned | (wanted != end)
            pinned_span = self._along(shares - 1, means - end) if free else end - level
            span = np.where(is_pinned, pinned_span, span)
            level, pivot = np.where(is_pinned, end, level), np.where(is_pinned, 1, pivot)
        return _Line(level, span, pivot, is_pinned, means - level - span * (shares - pivot))

    def _steps(self, place: Floats, means: Floats) -> Floats:
        """Sets × (joint step, midpoint's alone, slope's alone) × the two parameters."""
        shares, slopes = self.slopes(place[:, 0], place[:, 1])
        line = self._line(shares, means)
        direction = shares - line.pivot
        if self.start is None:
            slopes = slopes - self._mean(slopes) * ~line.is_pinned
        is_scaled = ~line.is_pinned | (self.start is None)
        slopes = line.span * (slopes - is_scaled * self._along(direction, slopes) * direction)
        weighted = slopes * self.weights
        (aa, bb), ab = np.vecdot(weighted, slopes) + _TINY, np.vecdot(weighted[0], slopes[1])
        ga, gb = np.vecdot(weighted, line.residuals)
        determinant = aa * bb * (1 + 1e-12) - ab**2
        joint, zero = [(bb * ga - ab * gb) / determinant, (aa * gb - ab * ga) / determinant], 0 * ga
        steps = np.array([joint, [ga / aa, zero], [zero, gb / bb]]).transpose(2, 0, 1)
        # Where the curve is flat at every dose, a step may be as long as the floats allow.
        longest = np.abs(steps / np.diff(self.bounds, axis=0)).max(axis=2, keepdims=True)
        return steps / np.maximum(4 * longest, 1)
