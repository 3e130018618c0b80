"""How noisy a measurement is, and how far its fit can be trusted."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry.decays import LEAST_NOISE, Decays
from cellwarden.relaxometry.solver import Problem, Solution


@dataclass(frozen=True)
class Noise:
    per_echo: float
    """The standard deviation of one echo."""
    effective: float
    """The white noise that would disturb the fit as much as this noise, drift included, does."""
    dof: float
    """The degrees of freedom behind `effective`."""

    def quantile(self, z: float) -> float:
        """Student's t in place of the normal quantile z, by Wallace's approximation."""
        correction = (8 * self.dof + 3) / (8 * self.dof + 1)
        return math.sqrt(self.dof * math.expm1((z * correction) ** 2 / self.dof))


def estimate(decays: Decays, problem: Problem, closest: Solution) -> Noise:
    """The noise, given a fit with next to no smoothing."""
    residual = problem.signal - problem.predict(closest.amplitude)
    used = problem.degrees_of_freedom(closest) + decays.has_t1
    spare = max(residual.size - used, 2.0)
    unexplained = float(np.sqrt(np.sum(residual**2) / spare))
    per_echo, dof = decays.noise(), float(decays.scatter_dof.sum())
    if per_echo is None:
        # The points' own roughness caps the estimate, or any misfit would pass for noise.
        rough = _roughness(problem.signal / decays.bins.weights)
        per_echo, dof = max(min(unexplained, 2 * rough), LEAST_NOISE), spare
    # Drift from train to train is smooth, like the signal, so it hides in the first few of the
    # decay kernel's singular vectors. Look there first, and then at ever more of the residual.
    energy = np.append(np.cumsum((residual @ problem.second.left).T ** 2), np.sum(residual**2))
    free = np.append(np.arange(1, energy.size), residual.size) - used
    energy, free = energy[free >= 8], free[free >= 8]
    surely = energy / _chi_squared_ceiling(free)
    if not surely.size or surely.max() <= per_echo**2:
        return Noise(per_echo, per_echo, dof)
    worst = surely.argmax()
    return Noise(per_echo, float(np.sqrt(energy[worst] / free[worst])), float(free[worst]))


def _chi_squared_ceiling(dof: Floats) -> Floats:
    """What χ² exceeds once in about 4000 times (Wilson and Hilferty)."""
    return dof * (1 - 2 / (9 * dof) + 3.5 * np.sqrt(2 / (9 * dof))) ** 3


def _roughness(values: Floats) -> float:
    axis = int(np.argmax(values.shape))
    order = min(4, values.shape[axis] - 1)
    differences = np.diff(values, order, axis=axis)
    return float(np.sqrt(np.mean(differences**2) / math.comb(2 * order, order)))
