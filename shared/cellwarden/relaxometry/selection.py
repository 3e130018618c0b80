"""Decides how many components the data support."""

from collections.abc import Iterator

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry.basins import Hill, hills
from cellwarden.relaxometry.components import (
    ATANH_CORRELATION,
    CENTRE,
    COLUMNS,
    LOG_AMPLITUDE,
    SPREAD,
    Signal,
    spread,
    widths,
)
from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.noise import student
from cellwarden.relaxometry.prior import TYPICAL
from cellwarden.relaxometry.refinement import Mixture, Refiner
from cellwarden.relaxometry.survey import Survey

MAX_COMPONENTS = 7
_POINTS_PER_COMPONENT = 5
_SIGMAS_TO_EXIST = 4.3
"""How far a faint component must stand out. It is high because all of the map is searched."""
_SIGMAS_TO_DIFFER = 3.0
"""The same for one that is plainly signal, and need only be distinct from the others."""
_SIGMAS_TO_PART = 1.0
"""The same where the alternative is one peak stretched along T1, as water and lipid would give."""
_SIGMAS_OF_FEW = 3.0
"""The same for the one exponential of a few points."""
_STRETCHED = 0.5
_PLAIN_SIGMAS = 20.0
_WIDE = 0.35
_NEAR = 2.5
"""A distance in ln T, like the width above."""


def select(refiner: Refiner, survey: Survey, earlier: Mixture | None) -> Mixture | None:
    """Seed from the map's hills, drop what is not needed, then add what the residual asks for.

    An earlier mixture for the same data takes the place of the hills.
    """
    if refiner.decays.is_sparse:
        return _single(refiner, survey)
    exists = survey.noise.quantile(_SIGMAS_TO_EXIST) ** 2
    most = min((survey.signed.size - 1) // _POINTS_PER_COMPONENT, MAX_COMPONENTS)
    table = _seeds(refiner, survey, exists / 2) if earlier is None else earlier.table
    if not len(table):
        return None
    mixture = _prune(refiner, survey, refiner.fit(physical(refiner.decays, table)[:most], earlier))
    for _ in range(most):
        if len(mixture.table) == most:
            break
        larger = (refiner.fit(more, mixture) for more in _additions(refiner, survey, mixture))
        grown = next((other for other in larger if _is_justified(other, mixture, survey)), None)
        if grown is None:
            break
        mixture = _prune(refiner, survey, grown)
    return mixture if _explained(refiner, mixture) > 1.5 * exists else None


def _single(refiner: Refiner, survey: Survey) -> Mixture | None:
    """One exponential for a few points, judged by its own misfit, since no map can tell noise."""
    seeds = _seeds(refiner, survey, 0)
    best = min((refiner.fit(seed[None]) for seed in seeds), key=lambda m: m.cost, default=None)
    if best is None:
        return None
    spare = best.residual.size - best.free.sum()
    least = 1.5 * student(_SIGMAS_OF_FEW, spare) ** 2 * (best.residual @ best.residual) / spare
    return best if _explained(refiner, best) > least else None


def _explained(refiner: Refiner, mixture: Mixture) -> float:
    """How far χ² lies below that of the background alone."""
    blank = refiner.decays.values
    if refiner.decays.floor is not None or refiner.background.is_free:
        blank = blank - np.average(blank.mean(axis=0), weights=refiner.decays.bins.counts)
    return float(np.sum(refiner.whiten(blank) ** 2) - mixture.residual @ mixture.residual)


def _is_justified(larger: Mixture, smaller: Mixture, survey: Survey) -> bool:
    strengths, centres = _strengths(larger), larger.table[:, CENTRE]
    neighbour = np.sort(np.linalg.norm(centres - centres[strengths.argmin()], axis=1))[1]
    plain = strengths.min() > _PLAIN_SIGMAS and neighbour < _NEAR
    sigmas = _SIGMAS_TO_DIFFER if plain else _SIGMAS_TO_EXIST
    t1_widths, t2_widths = widths(smaller.table).T
    is_map = survey.t1_s.size > 1 and survey.t2_s.size > 1
    stretched = np.any((t1_widths > _STRETCHED) & (t1_widths > 1.5 * t2_widths))
    if plain and is_map and stretched:
        sigmas = _SIGMAS_TO_PART
    return smaller.cost - larger.cost > survey.noise.quantile(sigmas) ** 2


def _strengths(mixture: Mixture) -> Floats:
    """The size of each component's own signal, in units of the noise."""
    rows = np.cumsum(mixture.free)[:-2][LOG_AMPLITUDE::COLUMNS] - 1
    sizes: Floats = np.linalg.norm(mixture.jacobian[rows], axis=1)
    return sizes


def _seeds(refiner: Refiner, survey: Survey, least: float) -> Floats:
    """A component for each hill whose signal adds at least `least` to χ², strongest first."""
    found = hills(survey.amplitude, survey.t1_s, survey.t2_s)
    seeds = np.array([_seed(hill) for hill in found])
    signals = (Signal.of(seed[None], survey.inversion_factor, refiner.decays) for seed in seeds)
    energies = np.array([np.sum(refiner.whiten(signal.values) ** 2) for signal in signals])
    return seeds[[k for k in np.argsort(-energies) if energies[k] > least]]


def _seed(hill: Hill) -> Floats:
    row = TYPICAL.copy()
    row[LOG_AMPLITUDE], row[CENTRE] = np.log(hill.amplitude), hill.centre
    row[SPREAD] = spread(np.maximum(hill.variance, 0.01))
    return row


def _prune(refiner: Refiner, survey: Survey, mixture: Mixture) -> Mixture:
    """Remove components while the fit hardly suffers."""
    while True:
        for fewer in _removals(refiner, survey, mixture):
            smaller = refiner.fit(fewer, mixture)
            if not _is_justified(mixture, smaller, survey):
                mixture = smaller
                break
        else:
            return mixture


def _removals(refiner: Refiner, survey: Survey, mixture: Mixture) -> Iterator[Floats]:
    """Tables without the components that are most in doubt."""
    table = mixture.table
    if len(possible := physical(refiner.decays, table)) < len(table):
        yield possible
    sure = 3 * survey.noise.quantile(_SIGMAS_TO_EXIST) ** 2
    certainty = 1 / np.diag(mixture.covariance)[:-2][LOG_AMPLITUDE::COLUMNS]
    for k in np.argsort(certainty)[: min(2, len(table) - 1)]:
        if certainty[k] < sure:
            yield _without(table, k)


def physical(decays: Decays, table: Floats) -> Floats:
    """Without components whose T1 is far below their T2, unless there are no others.

    They mimic a poor inversion, and only together, so they cannot be removed one at a time.
    """
    possible = np.diff(table[:, CENTRE]).ravel() < 2
    return table[possible] if decays.has_t1 and decays.has_t2 and possible.any() else table


def _additions(refiner: Refiner, survey: Survey, mixture: Mixture) -> Iterator[Floats]:
    """Tables with one more component: where the residual points, or from splitting a wide one."""
    table = mixture.table
    missing = _missing(refiner, survey, mixture, survey.noise.quantile(_SIGMAS_TO_EXIST - 1) ** 2)
    if missing is not None:
        yield np.vstack([table, missing])
    sigmas = widths(table) * [refiner.decays.has_t1, refiner.decays.has_t2]
    k = sigmas.max(axis=1).argmax()
    if sigmas[k].max() > _WIDE:
        offset = 0.9 * sigmas[k] * [1, np.copysign(1, table[k, ATANH_CORRELATION])]
        half = np.exp(table[k, LOG_AMPLITUDE]) / 2
        halves = (
            Hill(half, table[k, CENTRE] + side * offset, sigmas[k] ** 2 / 5) for side in (-1, 1)
        )
        yield np.vstack([np.delete(table, k, axis=0), *map(_seed, halves)])


def _without(table: Floats, k: int) -> Floats:
    """The table less one component, which is merged into its neighbour if it has a near one."""
    gone, rest = table[k], np.delete(table, k, axis=0)
    distances = np.linalg.norm(rest[:, CENTRE] - gone[CENTRE], axis=1)
    if distances.min() < _NEAR:
        pair = np.array([gone, rest[distances.argmin()]])
        amplitudes = np.exp(pair[:, LOG_AMPLITUDE])
        shares = amplitudes / amplitudes.sum()
        centre = shares @ pair[:, CENTRE]
        variance = shares @ (widths(pair) ** 2 + (pair[:, CENTRE] - centre) ** 2)
        rest[distances.argmin()] = _seed(Hill(amplitudes.sum(), centre, variance))
    return rest


def _missing(refiner: Refiner, survey: Survey, mixture: Mixture, least: float) -> Floats | None:
    """The exponential that would lower χ² most, by a score test, if by at least `least`."""
    decays = refiner.decays
    t1_s, t2_s = survey.t1_s[::2], survey.t2_s[::2]
    first = 1 - mixture.inversion_factor * np.exp(-np.minimum(decays.ti_s[:, None] / t1_s, 200))
    second = refiner.whiten(decays.bins.decay(t2_s).T).T
    slope, _ = refiner.background.slopes(mixture.signal, mixture.background)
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
