"""How far a fitted curve's parameters can be trusted.

The EC50's interval is where the profile of the sum of squares stays under a threshold, so it is
lopsided, or open, when a plateau is poorly seen. Plain least squares sets that threshold for equal
and independent errors. Two things may raise it: a sandwich estimate of the variance (HC2), for
scatter that varies with the dose; and the scatter of the doses' means about the curve, where that
is more than the replicates explain, as when one solution was made up wrongly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from cellwarden.arrays import Floats
from cellwarden.dose.replicates import Replicates
from cellwarden.dose.solver import Problem, Shape

_SUSPECT_P, _MISFIT_P = 0.2, 0.01
_FEWEST_FREE = 8
"""Fewer degrees of freedom would widen the intervals of even scatter for little gain."""
_LINEAR = 0.004
"""In log EC50. Over so short a reach the profile is a parabola."""
_OUTWARDS, _BETWEEN, _ZOOM = np.linspace(0, 1, 14), np.linspace(0, 1, 7), np.linspace(-1, 1, 9)


@dataclass(frozen=True)
class Uncertainty:
    margins: Floats
    """Half the width of each parameter's linearised interval, in the order of `Shape`."""
    allowance: float
    """By how much the sum of squares may grow within the EC50's interval."""
    misfits: bool


def uncertainty(problem: Problem, data: Replicates, shape: Shape) -> Uncertainty:
    shares, slopes = problem.slopes(shape.log_ec50, shape.log_hill)
    is_free = np.array([True, True, problem.start is None, problem.end is None])
    jacobian = np.array([*(slopes * (shape.end - shape.start)), 1 - shares, shares])[is_free]
    lengths = np.sqrt(jacobian**2 @ data.counts)[:, None] + 1e-30
    unit = jacobian / lengths
    # What one response at each dose adds to each parameter.
    scaled = np.linalg.solve(unit * data.counts @ unit.T + 1e-12 * np.eye(len(unit)), unit)
    leverage, influence = (scaled * unit).sum(axis=0), (scaled / lengths) ** 2 + 1e-200

    off = data.counts * (data.means - shape.at(problem.log_doses)) ** 2
    freedom, spare_doses = data.counts.sum() - len(unit), len(off) - len(unit)
    variance = (off.sum() + data.squares.sum()) / freedom
    # A dose that the curve must pass through has no residual, and borrows the common variance.
    kept = data.counts * (1 - leverage).clip(0, 1)
    own = (off + data.squares + 0.05 * variance) / (kept + 0.05)
    plain = influence @ data.counts
    parts = influence * data.counts / plain[:, None] * own + 1e-100
    sandwich, usual = parts.sum(axis=1), stdtrit(freedom, 0.975) ** 2
    # The excess rests on the few doses that matter, with Satterthwaite's degrees of freedom.
    fewer = (sandwich**2 / (parts**2 @ (1 / np.maximum(kept, 1)))).clip(_FEWEST_FREE, freedom)
    allowances = usual * variance + stdtrit(fewer, 0.975) ** 2 * (sandwich - variance).clip(0)

    misfits = False
    if spare_doses > 0 and data.squares.any():
        between, within = off.sum() / spare_doses, data.squares.sum() / (freedom - spare_doses)
        chance = fdtrc(spare_doses, freedom - spare_doses, between / within)
        if misfits := bool(chance < _MISFIT_P):
            usual = stdtrit(spare_doses, 0.975) ** 2
        if chance < _SUSPECT_P:
            allowances = np.maximum(allowances, usual * between)
    margins = np.zeros(4)
    margins[is_free] = np.sqrt(allowances * plain)
    return Uncertainty(margins, float(allowances[0]), misfits)


def log_ec50_interval(
    problem: Problem, means: Floats, shape: Shape, known: Uncertainty
) -> tuple[float, float]:
    """An end that the data leave open is infinite."""
    centre = float(shape.log_ec50)
    if known.margins[0] < _LINEAR:
        return centre - known.margins[0], centre + known.margins[0]
    least = problem.squares(shape.log_ec50, shape.log_hill, means)

    def excess(log_ec50: Floats) -> Floats:
        """1 at the interval's ends, and nearly linear."""
        grown = np.maximum(_profile(problem, means, log_ec50) - least, 0)
        return np.sqrt(grown / (known.allowance + 1e-200))

    reach = np.maximum(np.abs(problem.bounds[:, :1] - centre), 1e-9)
    nearest = np.minimum(min(known.margins[0], 0.2) / 2, reach)
    outwards = np.column_stack([[0, 0], nearest * (reach / nearest) ** _OUTWARDS])
    places = centre + np.array([[-1], [1]]) * outwards
    inside = excess(places) <= 1
    inside[:, 0] = True
    last = (inside * np.arange(places.shape[1])).max(axis=1)
    near, far = places[[0, 1], last], places[[0, 1], np.minimum(last + 1, places.shape[1] - 1)]
    between = near[:, None] + (far - near)[:, None] * _BETWEEN
    heights = np.maximum.accumulate(excess(between), axis=1)
    low, high = (float(np.interp(1, heights[side], between[side])) for side in (0, 1))
    return -np.inf if inside[0, -1] else low, np.inf if inside[1, -1] else high


def _profile(problem: Problem, means: Floats, log_ec50: Floats) -> Floats:
    """The least sum of squares at each midpoint, over all slopes."""
    shallowest, steepest = problem.bounds[:, 1].tolist()
    log_hills, step = np.linspace(shallowest, steepest, 16, retstep=True)
    best = log_hills[problem.squares(log_ec50[..., None], log_hills, means).argmin(axis=-1)]
    for _ in range(3):
        tried = (best[..., None] + step * _ZOOM).clip(shallowest, steepest)
        squares = problem.squares(log_ec50[..., None], tried, means)
        best, step = best + step * _ZOOM[squares.argmin(axis=-1)], step / 6
    return squares.min(axis=-1)
