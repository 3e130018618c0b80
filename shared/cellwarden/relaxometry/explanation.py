"""Finds everything that a user would otherwise have to set: b, the signs, the noise and α."""

from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry import artefacts, background
from cellwarden.relaxometry.components import CENTRE, LOG_AMPLITUDE
from cellwarden.relaxometry.decays import Decays, prepare
from cellwarden.relaxometry.grid import Grid
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.noise import Noise
from cellwarden.relaxometry.refinement import INVERSION_FACTORS, Mixture, Refiner
from cellwarden.relaxometry.selection import physical, select
from cellwarden.relaxometry.survey import survey

_MAX_ROUNDS = 3
_SHARE_TO_WIDEN = 0.05
_SIGMAS_OFF = 4.5
_FIRST_ECHO = (
    "The first echo does not lie on the decay of the others, and was left out. "
    "Pulse errors do that, and so does a T2 shorter than the echo spacing."
)


@dataclass(frozen=True)
class Explanation:
    decays: Decays
    grid: Grid
    signed: Floats
    """The binned decays less their baseline, or with their signs restored if magnitudes."""
    inversion_factor: float
    alpha: float
    noise: Noise
    mixture: Mixture | None
    """None where nothing stands out from the noise."""


def explain(measurement: Measurement, inversion_factor: float | None) -> Explanation:
    """Explain the echoes that can be trusted. Pulse errors often spoil the first."""
    measurement = artefacts.without_blanks(measurement)
    found = _explain_widely(prepare(measurement), inversion_factor)
    times_s = found.decays.echo_times_s
    if times_s.size < artefacts.LEAST_ECHOES or not (_is_too_fast(found) or _starts_low(found)):
        return found
    later = replace(
        measurement,
        signal=measurement.signal[:, 1:],
        echo_times_s=times_s[1:],
        notes=(*measurement.notes, _FIRST_ECHO),
    )
    other = _explain_widely(prepare(later), inversion_factor)
    return found if other.mixture is None or _is_too_fast(other) else other


def _is_too_fast(found: Explanation) -> bool:
    """Whether a component is so fast that little but the first echo speaks for it."""
    if found.mixture is None:
        return False
    times_s, fastest = found.decays.echo_times_s, found.mixture.table[:, CENTRE][:, 1].min()
    return bool(np.exp(fastest) < 1.25 * times_s[times_s > 0][0])


def _starts_low(found: Explanation) -> bool:
    if found.mixture is None:
        return False
    model = found.mixture.signal[:, 0]
    shortfall = (model - found.signed[:, 0]) @ model / np.linalg.norm(model)
    return bool(shortfall > _SIGMAS_OFF * found.noise.per_echo)


def _explain_widely(decays: Decays, inversion_factor: float | None) -> Explanation:
    """On the default grid, or on a wider one if a sizeable peak runs into its end."""
    found = explain_on(Grid(decays), decays, inversion_factor)
    if found.mixture is None:
        return found
    table = physical(decays, found.mixture.table)
    sizeable = np.exp(table[:, LOG_AMPLITUDE]) > _SHARE_TO_WIDEN * found.mixture.amplitude
    wider = found.grid.around(np.exp(table[sizeable, CENTRE]))
    return found if wider is None else explain_on(wider, decays, inversion_factor)


def explain_on(grid: Grid, decays: Decays, inversion_factor: float | None) -> Explanation:
    """Alternate between a coarse map and a few smooth components, until they agree.

    The map finds the peaks and the noise but not b, since it can mimic a poor inversion with
    amplitude at a very short T1. The components must earn their place, so they do find b.
    """
    signed = background.of(decays).guess_signed(decays.values)
    factor = (inversion_factor or _guess_factor(decays, grid, signed)) if decays.has_t1 else 0.0
    mixture, least_noise = None, 0.0
    is_guess = (decays.has_t1 and not inversion_factor) or decays.floor is not None
    is_guess = is_guess or decays.is_sparse
    for _ in range(_MAX_ROUNDS):
        # What a poor guess leaves unexplained must not be learned as the pattern of a drift.
        found = survey(decays, grid, signed, factor, least_noise, find_drift=not is_guess)
        refiner = Refiner(decays, found, fits_inversion_factor=inversion_factor is None)
        mixture = select(refiner, found, mixture)
        if mixture is None:
            break
        factor = mixture.inversion_factor
        signed = refiner.background.removed(decays.values, mixture.signal, mixture.background)
        if decays.is_sparse:
            misfit = np.sum((signed - mixture.signal) ** 2 * decays.bins.counts)
            least_noise = np.sqrt(misfit / (signed.size - mixture.free.sum()))
        settled = abs(factor - found.inversion_factor) <= 2 * mixture.inversion_factor_error
        if decays.floor is None:
            settled &= abs(float(np.mean(signed - found.signed))) <= 2 * mixture.background_error
        if settled and not is_guess:
            break
        is_guess = False
    return Explanation(decays, grid, signed, factor, found.alpha, found.noise, mixture)


def _guess_factor(decays: Decays, grid: Grid, signed: Floats) -> float:
    """b of the one exponential that best fits the strongest pattern of recovery."""
    weighted = signed * decays.bins.weights
    curve = weighted @ weighted[np.argmax(np.sum(weighted**2, axis=1))]
    centred = grid.recovery - grid.recovery.mean(axis=0)
    norms = np.sum(centred**2, axis=0) + 1e-12
    best = np.argmax((curve @ centred) ** 2 / norms)
    slope = curve @ centred[:, best] / norms[best]
    plateau = curve.mean() - slope * grid.recovery[:, best].mean()
    return float(np.clip(-slope / (plateau or 1), *INVERSION_FACTORS))
