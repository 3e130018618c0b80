"""The four-parameter log-logistic fit of one drug's responses."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from cellwarden.arrays import Floats
from cellwarden.dose.replicates import Replicates, log_of
from cellwarden.dose.results import Curve, Reach
from cellwarden.dose.solver import Problem, Shape
from cellwarden.dose.uncertainty import Uncertainty, log_ec50_interval, uncertainty
from cellwarden.dose.units import figure
from cellwarden.errors import InputError

MOST_DOSES = 5000
_LINE_POINTS = 60
_STRAY = 7
"""In standard deviations of the other responses."""


@dataclass(frozen=True)
class _Fit:
    problem: Problem
    shape: Shape
    known: Uncertainty
    low: float
    high: float
    """The ends of the interval of log EC50."""

    @classmethod
    def of(cls, problem: Problem, data: Replicates) -> _Fit:
        shape = Shape(*(own[0] for own in problem.solve(data.means[None])))
        known = uncertainty(problem, data, shape)
        return cls(problem, shape, known, *log_ec50_interval(problem, data.means, shape, known))


def fit_curve(
    doses: ArrayLike,
    responses: ArrayLike,
    *,
    start: float | None = None,
    end: float | None = None,
    full_effect: float | None = None,
) -> Curve:
    """Fit by unweighted least squares. The response may rise or fall, and a dose may be 0.

    `start` and `end` hold the response at no dose and at an endless one. `full_effect` is a value
    that the response cannot pass, such as 100 for inhibition in percent; for one that falls from
    above 0 it is 0. It bounds the end only if the data alone leave the EC50 open.
    """
    x, y = _checked(doses, responses)
    levels, index = np.unique(x, return_inverse=True)
    data, dosed, warnings = Replicates.of(index, y), levels[levels > 0], []
    if len(levels) > MOST_DOSES:
        raise InputError(f"a curve has {len(levels):,} doses, past the limit of {MOST_DOSES:,}")
    parameters = 2 + (start is None) + (end is None)
    if data.are_copies and len(levels) > parameters:
        data = replace(data, counts=np.ones(len(levels)))
        warnings.append("Each dose's replicates are identical, so they count as one measurement.")
    curve = Curve(
        reach="too few doses",
        points=int(data.counts.sum()),
        lowest_dose=dosed[0] if len(dosed) else None,
        highest_dose=dosed[-1] if len(dosed) else None,
        measured=tuple(zip(x.tolist(), y.tolist(), strict=True)),
    )
    if len(levels) < parameters or len(dosed) < 2 or curve.points <= parameters:
        return curve

    # The solver's guards against division by zero suit responses of about 1.
    scale = float(np.abs(y).max()) or 1.0
    data = Replicates(data.counts, data.means / scale, data.squares / scale**2)
    start, end = (None if value is None else value / scale for value in (start, end))
    fit = _Fit.of(Problem(log_of(levels), data.counts, start, end), data)
    limit = _limit(fit, data, None if full_effect is None else full_effect / scale)
    if end is None and limit is not None and _is_open(fit) and _has_halved(fit, limit):
        floor, ceiling = (limit, np.inf) if limit < fit.shape.start else (-np.inf, limit)
        fit = _Fit.of(replace(fit.problem, floor=floor, ceiling=ceiling), data)

    expected = fit.shape.at(fit.problem.log_doses)
    squares = data.counts @ (data.means - expected) ** 2 + data.squares.sum()
    total = data.counts @ (data.means - np.average(data.means, weights=data.counts)) ** 2
    total += data.squares.sum()
    has_effect = _has_effect(data, squares, total, curve.points - parameters)
    reach = _reach(fit, limit) if has_effect else "no clear effect"
    warnings += _strays(x, y, y - scale * expected[index], parameters)
    if fit.known.misfits:
        warnings.append(
            "The doses' means lie farther from the curve than their replicates explain"
            + (", so the intervals are widened." if reach == "reached" else ".")
        )
    line = np.linspace(
        fit.problem.dosed[0], fit.problem.dosed[-1], _LINE_POINTS if has_effect else 0
    )
    found: dict[str, object] = {
        "reach": reach,
        "residual_sum_of_squares": float(squares * scale**2),
        "r_squared": float(1 - squares / total) if total > 1e-20 else None,
        "fitted": tuple(
            zip(np.exp(line).tolist(), (scale * fit.shape.at(line)).tolist(), strict=True)
        ),
    }
    if reach == "reached":
        found |= _parameters(fit, scale)
        warnings += _cautions(fit, limit, scale)
    return curve.model_copy(update=found | {"warnings": tuple(warnings)})


def _checked(doses: ArrayLike, responses: ArrayLike) -> tuple[Floats, Floats]:
    x, y = np.asarray(doses, float), np.asarray(responses, float)
    if x.ndim != 1 or x.shape != y.shape or not len(x):
        raise InputError("a curve needs as many responses as doses, and at least one")
    if not (np.abs([x, y]) < 1e100).all() or (x < 0).any():
        raise InputError("doses and responses must be finite, and no dose may be negative")
    return x, y


def _limit(fit: _Fit, data: Replicates, full_effect: float | None) -> float | None:
    """What the response moves towards and cannot pass, if that is known."""
    first, last = fit.shape.at(fit.problem.log_doses[[0, -1]])
    limit = 0.0 if full_effect is None else full_effect
    is_known = full_effect is not None or first > 0
    if not is_known or (last - first) * (limit - first) <= 0:
        return None
    return limit if ((data.means - first) / (limit - first)).max() < 1.15 else None


def _is_open(fit: _Fit) -> bool:
    return bool(fit.high == np.inf or fit.shape.log_ec50 > fit.problem.dosed[-1])


def _has_halved(fit: _Fit, limit: float) -> bool:
    first, last = fit.shape.at(fit.problem.log_doses[[0, -1]])
    return bool((last - first) / (limit - first) > 0.5)


def _has_effect(data: Replicates, squares: float, total: float, freedom: int) -> bool:
    """F tests against a level line: of the curve, and of a trend, which needs fewer points."""
    if total < 1e-20:
        return False
    order = np.arange(len(data.means))
    ranks = order - np.average(order, weights=data.counts)
    trend = (data.counts @ (ranks * data.means)) ** 2 / (data.counts @ ranks**2)
    chances = (
        fdtrc(used, left, max(total - rest, 0) / used / (max(rest, 1e-200) / left))
        for used, left, rest in ((3, freedom, squares), (1, data.counts.sum() - 2, total - trend))
    )
    return bool(min(chances) < (0.01 if freedom > 3 else 0.03))


def _reach(fit: _Fit, limit: float | None) -> Reach:
    lowest, highest = fit.problem.dosed[[0, -1]]
    if fit.shape.log_ec50 < lowest - 1e-6 and fit.high < np.inf:
        return "below the lowest dose"
    if _is_open(fit):
        return "not reached"
    if fit.low == -np.inf:
        return "below the lowest dose"
    # The start of a fall looks like a whole small curve whenever noise flattens its end.
    is_doubtful = fit.high > highest and limit is not None and not _has_halved(fit, limit)
    return "not reached" if is_doubtful else "reached"


def _parameters(fit: _Fit, scale: float) -> dict[str, object]:
    _, hill, start, end = np.array(fit.shape)[:, None] + np.outer(fit.known.margins, [0, -1, 1])
    hill = np.exp(hill.clip(*fit.problem.bounds[:, 1]))
    ec50 = np.exp([float(fit.shape.log_ec50), fit.low, fit.high])
    found: dict[str, object] = {}
    for name, own in {
        "ec50": ec50,
        "hill": hill,
        "start": start * scale,
        "end": end * scale,
    }.items():
        found |= {name: float(own[0]), f"{name}_interval": tuple(own[1:].tolist())}
    return found


def _cautions(fit: _Fit, limit: float | None, scale: float) -> list[str]:
    found = []
    if limit is not None and limit in (fit.problem.floor, fit.problem.ceiling):
        found.append(
            "The doses do not show where the response levels off, so the fit assumes that it "
            f"cannot pass {figure(limit * scale)}."
        )
    if fit.high > fit.problem.dosed[-1] or fit.low < fit.problem.dosed[0]:
        found.append(
            "The EC50's interval reaches beyond the doses; a wider series would narrow it."
        )
    if limit is not None and (fit.shape.end - fit.shape.start) / (limit - fit.shape.start) < 0.5:
        found.append(
            f"The response only goes from {figure(scale * float(fit.shape.start))} to "
            f"{figure(scale * float(fit.shape.end))}, and the EC50 is the middle of that."
        )
    shares = fit.problem.shares(fit.shape.log_ec50, fit.shape.log_hill)
    if (np.abs(shares - 0.5) < 0.48).sum() < 2:
        found.append("At most one dose lies between the plateaus, so the slope is poorly known.")
    return found


def _strays(x: Floats, y: Floats, residuals: Floats, parameters: int) -> list[str]:
    """A mistyped value pulls the curve with it, so it is named. It is never dropped."""
    worst, freedom = np.abs(residuals).argmax(), len(y) - parameters - 1
    own = x == x[worst]
    pulled = own & (np.arange(len(x)) != worst)
    rest = residuals[~own] @ residuals[~own] + (pulled.any() and y[pulled].var() * pulled.sum())
    least = max(_STRAY * np.sqrt(rest / max(freedom, 1)), 0.05 * np.ptp(y), 1e-9 * abs(y[worst]))
    if freedom < 6 or abs(residuals[worst]) <= least:
        return []
    return [f"The response {y[worst]:g} at dose {figure(x[worst])} lies far from the rest."]
