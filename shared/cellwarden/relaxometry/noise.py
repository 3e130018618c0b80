"""How noisy a measurement is, drift and artefacts included."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry.decays import LEAST_NOISE, Decays
from cellwarden.relaxometry.solver import Problem, Solution


@dataclass(frozen=True)
class Noise:
    """Real noise is not white: whole trains wander, and the first echoes ring."""

    per_echo: float
    """The standard deviation of one echo."""
    overall: float
    """The same, judged by all that the closest fit leaves unexplained."""
    dof: float
    """The degrees of freedom behind the weights."""
    weights: Floats
    """One over the standard deviation of each bin's mean."""
    drift: Floats
    """Bins × orthogonal patterns in which the trains vary more than the weights allow."""

    def whiten(self, values: Floats) -> Floats:
        """Transform along the last axis, the bins, so that the noise is white with variance 1."""
        weighted = values * self.weights
        return weighted - weighted @ self.drift @ self.drift.T if self.drift.size else weighted

    @property
    def for_map(self) -> float:
        """The level to smooth against: the map weighs all data alike, so drift counts in part."""
        kept = 1 - np.sum(self.drift**2, axis=0).max(initial=0)
        return float(max(self.overall, self.per_echo / np.sqrt(kept)))

    def quantile(self, z: float) -> float:
        return student(z, self.dof)


def student(z: float, dof: float) -> float:
    """Student's t in place of the normal quantile z, by Wallace's approximation."""
    correction = (8 * dof + 3) / (8 * dof + 1)
    return math.sqrt(dof * math.expm1((z * correction) ** 2 / dof))


def estimate(
    decays: Decays, problem: Problem, closest: Solution, least: float, *, find_drift: bool
) -> Noise:
    """The noise, given a fit with little smoothing and what it is known to be at least."""
    residual = problem.signal - problem.predict(closest.amplitude)
    used = problem.degrees_of_freedom(closest) + decays.has_t1
    spare = max(residual.size - used, 2.0)
    overall = max(float(np.sqrt(np.sum(residual**2) / spare)), LEAST_NOISE, least)
    per_echo, dof = decays.noise(), float(decays.scatter_dof.sum())
    if per_echo is None:
        # The points' own roughness caps the estimate, or any misfit would pass for noise.
        rough = _roughness(problem.signal / decays.bins.weights)
        per_echo, dof = max(min(overall, 2 * rough), LEAST_NOISE, least), spare
    residual /= per_echo
    noise = Noise(
        per_echo,
        max(overall, per_echo),
        dof,
        decays.bins.weights / per_echo / _ringing(residual),
        _drift(residual) if find_drift else np.empty((0, 0)),
    )
    white = noise.whiten(residual * per_echo / decays.bins.weights)
    return _with_excess(noise, white, problem.second.left, used)


def _ringing(residual: Floats) -> Floats | float:
    """For a single decay, how many times the noise each bin and its neighbours are off."""
    if len(residual) > 1:
        return 1.0
    local = np.convolve(residual[0] ** 2, [0.25, 0.5, 0.25], mode="same")
    return np.sqrt(np.where(local > 6, local, 1))


def _drift(residual: Floats) -> Floats:
    """The residual's singular vectors that exceed any of white noise, scaled for `whiten`."""
    trains, bins = residual.shape
    _, singular, patterns = np.linalg.svd(residual, full_matrices=False)
    count = min(np.sum(singular > np.sqrt(trains) + np.sqrt(bins) + 2), min(trains, bins) // 4)
    shrink: Floats = 1 - np.sqrt(max(trains - 3, 1)) / singular[:count]
    drift: Floats = patterns[:count].T * np.sqrt(shrink)
    return drift


def _with_excess(noise: Noise, white: Floats, basis: Floats, used: float) -> Noise:
    """Scale the noise up if the whitened residual is still surely too large.

    What misleads a fit is smooth, like the signal, so it hides in the first few of the decay
    kernel's singular vectors. Look there first, and then at ever more of the residual.
    """
    energy = np.append(np.cumsum((white @ basis).T ** 2), np.sum(white**2))
    free = np.append(np.arange(1, energy.size), white.size) - used
    energy, free = energy[free >= 8], free[free >= 8]
    surely = energy / _chi_squared_ceiling(free)
    if not surely.size or surely.max() <= 1:
        return noise
    worst = surely.argmax()
    excess = np.sqrt(energy[worst] / free[worst])
    return replace(noise, weights=noise.weights / excess, dof=float(free[worst]))


def _chi_squared_ceiling(dof: Floats) -> Floats:
    """What χ² exceeds once in about 4000 times (Wilson and Hilferty)."""
    return dof * (1 - 2 / (9 * dof) + 3.5 * np.sqrt(2 / (9 * dof))) ** 3


def _roughness(values: Floats) -> float:
    axis = int(np.argmax(values.shape))
    order = min(4, values.shape[axis] - 1)
    differences = np.diff(values, order, axis=axis)
    return float(np.sqrt(np.mean(differences**2) / math.comb(2 * order, order)))
