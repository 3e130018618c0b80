"""A look at the map on a coarse grid, which gives the noise, α and where the peaks may be."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry import noise
from cellwarden.relaxometry.decays import LEAST_NOISE, Decays
from cellwarden.relaxometry.grid import Grid
from cellwarden.relaxometry.solver import Problem, Solution, coarse_points

_SMALLEST_ALPHA = 1e-12
"""As a share of the kernel's largest gain."""
_MISFIT = 1.2


@dataclass(frozen=True)
class Survey:
    signed: Floats
    """The binned decays that were surveyed."""
    inversion_factor: float
    alpha: float
    noise: noise.Noise
    t1_s: Floats
    t2_s: Floats
    amplitude: Floats
    """The map near α, on the coarse axes above."""


def survey(
    decays: Decays,
    grid: Grid,
    signed: Floats,
    inversion_factor: float,
    least_noise: float,
    *,
    find_drift: bool,
) -> Survey:
    """Lower α by tens until the penalty is small against the noise, and read off that path."""
    fine = grid.problem(signed, inversion_factor)
    problem = fine.coarse()
    variance = max(decays.noise() or LEAST_NOISE, least_noise) ** 2
    # The data determine at least about this many parameters, so the path passes the chosen α.
    parameters = 12 if decays.has_t1 and decays.has_t2 else 1
    path = []
    for solution in problem.descend(_SMALLEST_ALPHA * problem.largest_gain):
        path.append(solution)
        if solution.penalty < parameters * max(variance, problem.misfit(solution) / signed.size):
            break
    level = noise.estimate(decays, problem, path[-1], least_noise, find_drift=find_drift)
    if find_drift and level.overall > _MISFIT * level.per_echo:
        # A sharp peak between two coarse points leaves a misfit too, if the noise is low enough.
        closest = fine.optimum(path[-1].alpha)
        level = noise.estimate(decays, fine, closest, least_noise, find_drift=True)
    alpha = choose_alpha(problem, path, level.for_map)
    nearest = min(path, key=lambda solution: abs(np.log(solution.alpha / alpha)))
    (rows, shares_1), (columns, shares_2) = map(coarse_points, (grid.t1_s.size, grid.t2_s.size))
    amplitude = nearest.amplitude * np.sqrt(np.outer(shares_1, shares_2))
    t1_s, t2_s = grid.t1_s[rows], grid.t2_s[columns]
    return Survey(signed, inversion_factor, alpha, level, t1_s, t2_s, amplitude)


def choose_alpha(problem: Problem, path: list[Solution], noise_level: float) -> float:
    """The α that makes the data most probable, between the solutions of a descending path.

    MacKay's evidence condition: the penalty α‖F‖² equals the noise variance times the number of
    parameters that the data determine.
    """
    below = None
    for solution in reversed(path):
        wanted = max(problem.degrees_of_freedom(solution), 1) * noise_level**2
        here = np.log([max(solution.penalty / wanted, 1e-12), solution.alpha])
        if here[0] >= 0:
            ends = [here if below is None else below, here]
            return float(np.exp(np.interp(0, *np.transpose(ends))))
        below = here
    return path[0].alpha
