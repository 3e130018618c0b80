"""Decides how many components the data support."""

from __future__ import annotations

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry.basins import Hill, hills
from cellwarden.relaxometry.components import (
    CENTRE,
    COLUMNS,
    LOG_AMPLITUDE,
    LOG_WIDTH,
    Signal,
)
from cellwarden.relaxometry.refinement import TYPICAL, Mixture, Refiner
from cellwarden.relaxometry.survey import Survey

MAX_COMPONENTS = 7
_SIGMAS = 4.3
"""How far a component must stand out. It is high because noise is searched all over the map."""


def select(refiner: Refiner, survey: Survey) -> Mixture | None:
    """Seed from the map's hills, drop what is not needed, then add what the residual asks for."""
    threshold = survey.noise.quantile(_SIGMAS) ** 2
    seeds = [_seed(hill) for hill in hills(survey.amplitude, survey.t1_s, survey.t2_s)]
    energies = np.array([_energy(seed, refiner, survey) for seed in seeds])
    strong = [seeds[i] for i in np.argsort(-energies) if energies[i] > threshold / 2]
    if not strong:
        return None
    mixture = _prune(refiner, refiner.fit(np.array(strong[:MAX_COMPONENTS])), threshold)
    for _ in range(MAX_COMPONENTS):
        missing = _missing(refiner, survey, mixture, threshold / 2)
        if missing is None or len(mixture.table) == MAX_COMPONENTS:
            break
        grown = refiner.fit(np.vstack([mixture.table, missing]), mixture)
        if grown.cost > mixture.cost - threshold:
            break
        mixture = _prune(refiner, grown, threshold)
    nothing = np.sum((survey.signed * refiner.weights) ** 2)
    left = np.sum(((survey.signed - mixture.signal) * refiner.weights) ** 2)
    return mixture if nothing - left > 1.5 * threshold else None


def _seed(hill: Hill) -> Floats:
    row = TYPICAL.copy()
    row[LOG_AMPLITUDE], row[CENTRE] = np.log(hill.amplitude), hill.centre
    row[LOG_WIDTH] = 0.5 * np.log(np.maximum(hill.variance, 0.01))
    return row


def _energy(row: Floats, refiner: Refiner, survey: Survey) -> float:
    signal = Signal.of(row[None], survey.inversion_factor, refiner.decays)
    return float(np.sum((signal.values * refiner.weights) ** 2))


def _prune(refiner: Refiner, mixture: Mixture, threshold: float) -> Mixture:
    """Remove components, the least certain first, while the fit hardly suffers."""
    while len(mixture.table) > 1:
        certainty = 1 / np.diag(mixture.covariance)[:-2][LOG_AMPLITUDE::COLUMNS]
        doubtful = [k for k in np.argsort(certainty)[:2] if certainty[k] < 3 * threshold]
        for k in doubtful:
            smaller = refiner.fit(_without(mixture.table, k), mixture)
            if smaller.cost < mixture.cost + threshold:
                mixture = smaller
                break
        else:
            break
    return mixture


def _without(table: Floats, k: int) -> Floats:
    """The table less one component, which is merged into its neighbour if it has a near one."""
    gone, rest = table[k], np.delete(table, k, axis=0)
    distances = np.linalg.norm(rest[:, CENTRE] - gone[CENTRE], axis=1)
    if distances.min() < 2:
        pair = np.array([gone, rest[distances.argmin()]])
        amplitudes = np.exp(pair[:, LOG_AMPLITUDE])
        shares = amplitudes / amplitudes.sum()
        centre = shares @ pair[:, CENTRE]
        variance = shares @ (np.exp(2 * pair[:, LOG_WIDTH]) + (pair[:, CENTRE] - centre) ** 2)
        rest[distances.argmin()] = _seed(Hill(amplitudes.sum(), centre, variance))
    return rest


def _missing(refiner: Refiner, survey: Survey, mixture: Mixture, least: float) -> Floats | None:
    """The one exponential that would lower χ² most, by a score test; None if none reaches `least`."""
    decays = refiner.decays
    t1_s, t2_s = survey.t1_s[::2], survey.t2_s[::2]
    first = 1 - mixture.inversion_factor * np.exp(-np.minimum(decays.ti_s[:, None] / t1_s, 200))
    second = decays.bins.decay(t2_s) * refiner.weights[:, None]
    slope = np.ones_like(mixture.signal)
    if decays.floor is not None:
        slope = mixture.signal / np.sqrt(mixture.signal**2 + mixture.floor)
    patterns = np.vstack([mixture.residual, mixture.jacobian]).reshape(-1, *slope.shape) * slope
    overlaps = (first.T @ patterns @ second).reshape(len(patterns), -1)
    covariance = mixture.covariance[np.ix_(mixture.free, mixture.free)]
    norms = ((first**2).T @ slope**2 @ second**2).ravel()
    own = norms - np.sum(overlaps[1:] * (covariance @ overlaps[1:]), axis=0)
    amplitudes = np.maximum(overlaps[0], 0) / np.maximum(own, 1e-10 * norms + 1e-9)
    gains = amplitudes * overlaps[0]
    best = int(gains.argmax())
    if gains[best] < least:
        return None
    i, j = divmod(best, t2_s.size)
    amplitude = min(amplitudes[best], 0.2 * mixture.amplitude)
    return _seed(Hill(amplitude, np.log([t1_s[i], t2_s[j]]), np.full(2, 0.04)))
