"""Whether two drugs do more together than Bliss, HSA or Loewe expect of them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from cellwarden.arrays import Floats
from cellwarden.dose.replicates import Replicates, log_of
from cellwarden.dose.results import Score, Synergy
from cellwarden.dose.solver import ROUGH, Problem, Shape
from cellwarden.errors import InputError

MOST_CELLS = 2500
_DRAWS, _HALVINGS = 200, 20
_CLEAR, _CLEAR_WITHOUT_INTERVAL = 5, 10
"""In percentage points."""
_FEWEST_FOR_A_CURVE = 4
_LEAST_FREEDOM, _EFFECTIVE = 3, 0.5
_POOR_FIT = 0.1


def score_synergy(first_doses: ArrayLike, second_doses: ArrayLike, surviving: ArrayLike) -> Synergy:
    """`surviving` is 1 with no effect and 0 with the full one. A drug alone has the other at 0.

    Bliss and HSA start from each drug's measured mean at that dose, and Loewe from its fitted
    curve. The intervals come from scoring again with every mean redrawn within its error.
    """
    pairs, index = np.unique(np.c_[first_doses, second_doses], axis=0, return_inverse=True)
    data, is_mixed = Replicates.of(index, np.asarray(surviving, float)), pairs.all(axis=1)
    (first, row), (second, column) = (np.unique(x, return_inverse=True) for x in pairs[is_mixed].T)
    if not is_mixed.any():
        raise InputError("the two drugs are never given together")
    if max(len(first) * len(second), len(pairs)) > MOST_CELLS:
        raise InputError(f"a matrix of doses is past the limit of {MOST_CELLS:,} cells")
    means, warnings = _redrawn(data, pairs), []
    # Each mean of a drug alone enters a whole row, so those few carry most of the variance.
    freedoms = (data.counts - 1) * (data.squares > 0)
    freedom = _EFFECTIVE * freedoms[~is_mixed].sum()
    freedom = freedom if freedom >= _LEAST_FREEDOM else freedoms.sum()

    def matrix(values: Floats) -> tuple[tuple[float | None, ...], ...]:
        cells = np.full((len(first), len(second)), None)
        cells[row, column] = values.tolist()
        return tuple(map(tuple, cells))

    def score(expected: Floats) -> Score:
        return _score(100 * (expected - means[:, is_mixed]), freedom, matrix)

    one, other = (_Alone(pairs, side, data.counts, means) for side in (0, 1))
    bliss = hsa = loewe = None
    if one.at_mixed is None or other.at_mixed is None:
        warnings.append("Bliss and HSA need each drug alone, at the doses of the combinations.")
    else:
        bliss = score(one.at_mixed * other.at_mixed)
        hsa = score(np.minimum(one.at_mixed, other.at_mixed))
    if one.shape is None or other.shape is None:
        warnings.append("Loewe needs each drug alone at three doses or more, and a control.")
    else:
        loewe = score(_loewe(one.shape, other.shape, pairs[is_mixed]))
        if max(one.misfit, other.misfit) > _POOR_FIT:
            warnings.append("One drug alone follows no log-logistic curve, so Loewe is doubtful.")
    if len(means) == 1:
        warnings.append("With too few replicates, the scores have no intervals.")
    return Synergy(
        first_doses=tuple(first),
        second_doses=tuple(second),
        inhibition_percent=matrix(100 * (1 - means[0, is_mixed])),
        bliss=bliss,
        hsa=hsa,
        loewe=loewe,
        warnings=tuple(warnings),
    )


class _Alone:
    """One drug by itself, in each draw."""

    def __init__(self, pairs: Floats, side: int, counts: Floats, means: Floats) -> None:
        is_own, wanted = pairs[:, 1 - side] == 0, pairs[pairs.all(axis=1), side]
        doses, own = pairs[is_own, side], means[:, is_own]
        self.shape: Shape | None = None
        self.at_mixed: Floats | None = None
        self.misfit = 0.0
        if len(doses) >= _FEWEST_FOR_A_CURVE:
            weights = counts[is_own]
            problem = Problem(log_of(doses), weights, floor=0)
            fits = [problem.solve(own[:1])]
            fits += [problem.solve(own[1:], ROUGH)] if len(own) > 1 else []
            self.shape = Shape(*map(np.concatenate, zip(*fits, strict=True)))
            self.misfit = float(np.std(fits[0].at(problem.log_doses) - own[0]))
        if not len(doses):
            return
        nearest = np.abs(doses - wanted[:, None]).argmin(axis=1)
        is_measured = np.isclose(doses[nearest], wanted, rtol=0.01, atol=0)
        if is_measured.all():
            self.at_mixed = own[:, nearest]
        elif self.shape and wanted.max() <= 1.01 * doses[-1]:
            self.at_mixed = np.where(is_measured, own[:, nearest], self.shape.at(np.log(wanted)))


def _redrawn(data: Replicates, pairs: Floats) -> Floats:
    """The means, and below them the draws if there are replicates to say how far they may err."""
    is_known = data.squares > 0
    if (freedom := (data.counts - 1)[is_known].sum()) < _LEAST_FREEDOM:
        return data.means[None]
    own = data.squares / np.maximum(data.counts * (data.counts - 1), 1)
    errors = np.sqrt(np.where(is_known, own, data.squares.sum() / freedom))
    noise = np.random.default_rng(0).standard_normal((_DRAWS, len(errors)))
    if len(errors) < _DRAWS:
        # With no chance correlation between the cells, few draws give the right variance.
        noise = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(_DRAWS)
    draws = data.means + errors * noise
    # Every response was divided by the controls' mean, and shares its error.
    if not pairs[0].any() and is_known[0] and data.means[0] > 5 * errors[0]:
        draws *= data.means[0] / draws[:, :1]
    return np.vstack([data.means, draws])


def _loewe(one: Shape, other: Shape, doses: Floats) -> Floats:
    """The response y at which a/A(y) + b/B(y) = 1, where A(y) is the dose that gives y alone.

    No dose gives a response past a drug's plateau, so there the stronger drug acts by itself.
    """
    shapes = [Shape(*(own[:, None] for own in shape)) for shape in (one, other)]

    def share(shape: Shape, dose: Floats, response: Floats) -> Floats:
        done, left = shape.start - response, response - shape.end
        odds = np.log(np.maximum(left, 1e-300)) - np.log(np.maximum(done, 1e-300))
        exponent = np.log(dose) - shape.log_ec50 + odds / np.exp(shape.log_hill)
        return np.exp(np.minimum(exponent, 10)) * ((left > 0) & (shape.end < shape.start))

    high = np.maximum(one.start, other.start)[:, None] + np.zeros(len(doses))
    low = np.minimum(np.minimum(one.end, other.end)[:, None], high)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_passed = (
            share(shapes[0], doses[:, 0], middle) + share(shapes[1], doses[:, 1], middle) > 1
        )
        low, high = np.where(is_passed, low, middle), np.where(is_passed, middle, high)
    return (low + high) / 2


def _score(
    excess: Floats, freedom: float, matrix: Callable[[Floats], tuple[tuple[float | None, ...], ...]]
) -> Score:
    score, drawn, interval = excess[0].mean(), excess[1:].mean(axis=1), None
    is_clear = abs(score) >= _CLEAR_WITHOUT_INTERVAL
    if len(drawn):
        # The lower of two noisy means is biased low, so the interval also spans a corrected score.
        margin, corrected = stdtrit(freedom, 0.975) * drawn.std(), 2 * score - drawn.mean()
        interval = min(score, corrected) - margin, max(score, corrected) + margin
        is_clear = abs(score) >= _CLEAR and interval[0] * interval[1] > 0
    return Score(
        score=score,
        interval=interval,
        verdict=("synergistic" if score > 0 else "antagonistic")
        if is_clear
        else "no clear interaction",
        excess=matrix(excess[0]),
    )
