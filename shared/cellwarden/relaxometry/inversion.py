"""The inverse Laplace transform: from decays to a map of amplitude over T1 and T2."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.relaxometry.decays import Decays, prepare
from cellwarden.relaxometry.explanation import explain, explain_on
from cellwarden.relaxometry.grid import Grid
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.threads import one_blas_thread


@dataclass(frozen=True)
class Spectrum:
    """A map of amplitude over relaxation times."""

    amplitude: Floats
    """len(t1_s) × len(t2_s), in the signal's units. An axis not measured has length 1."""
    t1_s: Floats | None
    t2_s: Floats | None
    alpha: float
    inversion_factor: float | None

    @classmethod
    def on(cls, grid: Grid, decays: Decays, map_: Floats, alpha: float, factor: float) -> Spectrum:
        """The solver's map in the signal's units, with only the axes that were measured."""
        t1_s, t2_s = grid.t1_s if decays.has_t1 else None, grid.t2_s if decays.has_t2 else None
        return cls(map_ * decays.scale, t1_s, t2_s, alpha, factor if decays.has_t1 else None)


@one_blas_thread()
def invert(
    signal: ArrayLike,
    ti_s: ArrayLike | None,
    echo_times_s: ArrayLike | None,
    *,
    t1_s: ArrayLike | None = None,
    t2_s: ArrayLike | None = None,
    alpha: float | None = None,
    inversion_factor: float | None = None,
) -> Spectrum:
    """Minimise ‖K₁ F K₂ᵀ − signal‖² + α‖F‖² over F ≥ 0.

    K₁ = 1 − b·exp(−TI/T₁), where b is the inversion factor, and K₂ = exp(−t/T₂). `signal` is
    inversion times × echoes, optionally × samples in an echo; for a single curve, pass None for the
    times not measured. Left out, the grids (300 points each), α and b are chosen from the data.

    A complex signal is phased first. A real one is taken as it is if α is given; otherwise its
    signs are set and its artefacts removed, as in `fit`.
    """
    if alpha is not None and not 0 < alpha < np.inf:
        raise InputError("α must be a positive number")
    if inversion_factor is not None and not 0 < inversion_factor < np.inf:
        raise InputError("the inversion factor must be a positive number")
    measurement = Measurement.of(signal, ti_s, echo_times_s)
    if alpha is None and t1_s is None and t2_s is None:
        found = explain(measurement, inversion_factor)
        return _solve(found.grid, found.decays, found.signed, found.alpha, found.inversion_factor)
    decays = prepare(measurement, as_is=alpha is not None)
    grid = Grid(decays, t1_s, t2_s)
    signed, factor = decays.values, inversion_factor if decays.has_t1 else 0.0
    if alpha is None or factor is None:
        # Hills are found by climbing, so neighbouring points must be neighbouring times.
        ascending = Grid(decays, np.sort(grid.t1_s), np.sort(grid.t2_s))
        found = explain_on(ascending, decays, inversion_factor)
        factor = found.inversion_factor
        if alpha is None:
            signed, alpha = found.signed, found.alpha
    return _solve(grid, decays, signed, alpha, factor)


def _solve(grid: Grid, decays: Decays, signed: Floats, alpha: float, factor: float) -> Spectrum:
    amplitude = grid.problem(signed, factor).optimum(alpha).amplitude
    return Spectrum.on(grid, decays, amplitude, alpha, factor)
