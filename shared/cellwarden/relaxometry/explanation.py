"""Finds everything that a user would otherwise have to set: b, the signs, the noise and α."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry import background
from cellwarden.relaxometry.components import CENTRE, LOG_AMPLITUDE
from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.grid import Grid
from cellwarden.relaxometry.noise import Noise
from cellwarden.relaxometry.refinement import INVERSION_FACTORS, Mixture, Refiner
from cellwarden.relaxometry.selection import physical, select
from cellwarden.relaxometry.survey import survey

_MAX_ROUNDS = 3
_SHARE_TO_WIDEN = 0.05


@dataclass(frozen=True)
class Explanation:
    grid: Grid
    signed: Floats
    """The binned decays less their baseline, or with their signs restored if magnitudes."""
    inversion_factor: float
    alpha: float
    noise: Noise
    mixture: Mixture | None
    """None where nothing stands out from the noise."""


def explain(decays: Decays, inversion_factor: float | None) -> Explanation:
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
    return Explanation(grid, signed, factor, found.alpha, found.noise, mixture)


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
