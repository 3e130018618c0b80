"""A first look on a coarse grid: finds the inversion factor, the signs, the noise and α."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry import magnitude, noise
from cellwarden.relaxometry.decays import LEAST_NOISE, Decays
from cellwarden.relaxometry.grid import Grid
from cellwarden.relaxometry.solver import ROUGH, Factor, Problem, Solution, coarse_points

INVERSION_FACTORS = (0.5, 2.0)
_SMOOTHING = 2.0
"""α is this many times the value that makes the data most probable, for a calmer map."""
_SMALLEST_ALPHA = 1e-13
"""As a share of the kernel's largest gain."""


@dataclass(frozen=True)
class Survey:
    signed: Floats
    """The binned decays, with their signs restored if they were magnitudes."""
    inversion_factor: float
    alpha: float
    noise: noise.Noise
    t1_s: Floats
    t2_s: Floats
    amplitude: Floats
    """The map at α, on the coarse axes above."""


def survey(decays: Decays, grid: Grid, inversion_factor: float | None) -> Survey:
    """Lower α by tens until it no longer matters, refitting b and the signs at each step.

    α is then set by MacKay's evidence condition: the penalty α‖F‖² equals the noise variance times
    the number of parameters that the data determine.
    """
    state = _State(decays, grid, inversion_factor)
    variance = (decays.noise() or LEAST_NOISE) ** 2
    path = [state.step(state.problem.largest_gain / 100, adapt=False)]
    while path[-1].alpha > _SMALLEST_ALPHA * state.problem.largest_gain:
        path.append(state.step(path[-1].alpha / 10, adapt=len(path) > 1))
        unexplained = state.problem.misfit(path[-1]) / decays.values.size
        if _penalty(path[-1]) < 2 * max(variance, unexplained) and len(path) > 3:
            break
    problem = state.problem
    level = noise.estimate(decays, problem, path[-1])
    alpha = choose_alpha(problem, path, level.effective)
    nearest = min(path, key=lambda solution: abs(np.log(solution.alpha / alpha)))
    (rows, shares_1), (columns, shares_2) = map(coarse_points, (grid.t1_s.size, grid.t2_s.size))
    amplitude = state.resolve(alpha, nearest).amplitude * np.sqrt(np.outer(shares_1, shares_2))
    return Survey(
        state.signed, state.factor, alpha, level, grid.t1_s[rows], grid.t2_s[columns], amplitude
    )


def choose_alpha(problem: Problem, path: list[Solution], noise_level: float) -> float:
    """Where the evidence condition holds, between the solutions of a descending path."""
    below = None
    for solution in reversed(path):
        wanted = _SMOOTHING * max(problem.degrees_of_freedom(solution), 1) * noise_level**2
        here = np.log([max(_penalty(solution) / wanted, 1e-12), solution.alpha])
        if here[0] >= 0:
            ends = [here if below is None else below, here]
            return float(np.exp(np.interp(0, *np.transpose(ends))))
        below = here
    return path[0].alpha


def _penalty(solution: Solution) -> float:
    return solution.alpha * float(np.sum(solution.amplitude**2))


class _State:
    """The coarse problem, as b and the signs of magnitude data improve."""

    def __init__(self, decays: Decays, grid: Grid, inversion_factor: float | None) -> None:
        self._decays = decays
        self._fits_factor = decays.has_t1 and inversion_factor is None
        kept, shares = coarse_points(grid.t1_s.size)
        self._unit = np.sqrt(shares)
        self._recovery = grid.recovery[:, kept] * self._unit
        self._second = grid.second.coarse()
        self._solution: Solution | None = None
        self.signed = decays.values
        if decays.floor is not None:
            self.signed = magnitude.guess_signed(decays.values, decays.floor)
        self.factor = (inversion_factor or self._guess(grid)) if decays.has_t1 else 0.0
        # One basis for every b keeps a solution valid as the start for the next.
        span = np.column_stack([np.ones(len(self._recovery)), self._recovery])
        self._basis = Factor.of(span)
        self.problem = self._problem()

    def step(self, alpha: float, *, adapt: bool) -> Solution:
        solution = self.resolve(alpha, self._solution)
        if adapt and self._decays.floor is not None:
            for _ in range(3):
                model = self.problem.predict(solution.amplitude) / self._decays.bins.weights
                self.signed = magnitude.signed_like(model, self._decays.values, self._decays.floor)
                self.problem = self._problem()
                solution = self.resolve(alpha, solution)
        if adapt and self._fits_factor:
            for _ in range(3):
                previous, self.factor = self.factor, self._better_factor(solution)
                self.problem = self._problem()
                solution = self.resolve(alpha, solution)
                if abs(self.factor - previous) < 2e-3:
                    break
        self._solution = solution
        return solution

    def resolve(self, alpha: float, start: Solution | None) -> Solution:
        return self.problem.solve(alpha, start, ROUGH)

    def _problem(self) -> Problem:
        left = self._basis.left
        first = replace(self._basis, right=left.T @ (self._unit - self.factor * self._recovery))
        first = replace(first, singular=np.linalg.norm(first.right, axis=1))
        return Problem(self.signed * self._decays.bins.weights, first, self._second)

    def _better_factor(self, solution: Solution) -> float:
        """A Gauss–Newton step in b, allowing for how the map would follow it."""
        trains = solution.amplitude @ self._second.right.T @ self._second.left.T
        step = self.problem.best_multiple(solution, -self._recovery @ trains)
        return float(np.clip(self.factor + np.clip(step, -0.2, 0.2), *INVERSION_FACTORS))

    def _guess(self, grid: Grid) -> float:
        """b of the one exponential that best fits the strongest pattern of recovery."""
        weighted = self.signed * self._decays.bins.weights
        curve = weighted @ weighted[np.argmax(np.sum(weighted**2, axis=1))]
        centred = grid.recovery - grid.recovery.mean(axis=0)
        norms = np.sum(centred**2, axis=0) + 1e-12
        best = np.argmax((curve @ centred) ** 2 / norms)
        slope = curve @ centred[:, best] / norms[best]
        plateau = curve.mean() - slope * grid.recovery[:, best].mean()
        return float(np.clip(-slope / (plateau or 1), *INVERSION_FACTORS))
