"""What the counts of a chip's spots say about its seeding.

Counts are compared by their square roots, on which Poisson noise has a standard deviation of ½ at
any mean. Outliers are judged against a plane through the chip, so that a trend does not make its
ends outliers, and the plane is fitted without them, so that they do not make a trend.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from cellwarden.arrays import Floats, Numbers
from cellwarden.counting.result import Chip, Status, Trend

POISSON_SD = 0.5
_EMPTY = 0.05
"""Of the usual count: a speck or two on a spot that got no gel."""
_FALSE_OUTLIERS = 0.03
"""The share of sound chips on which any spot is called outlying."""
_FALSE_TRENDS = 0.005
_LEAST_CHANGE = 0.05
_FEW_SPOTS = 100
"""With fewer, a spread below Poisson's is taken for luck."""


def describe(counts: Floats) -> tuple[Chip, list[Status]]:
    """The statistics of rows × columns counts, NaN where there is none, and each spot's status."""
    counted = ~np.isnan(counts)
    usual = np.median(counts[counts > 0]) if (counts > 0).any() else 0
    seeded = counts > _EMPTY * usual
    deviation, ordinary, odd = _outliers(counts, seeded)
    status = np.select(
        [~counted, ~seeded, ordinary, deviation < 0], ["not counted", "empty", "ok", "low"], "high"
    )
    fitted = ordinary & ~odd[0][:, None] & ~odd[1]
    mean = float(counts[counted].mean())
    chip = Chip(
        rows=counts.shape[0],
        columns=counts.shape[1],
        mean=mean,
        cv=_cv(counts[counted]),
        ordinary_cv=_cv(counts[ordinary]),
        poisson_cv=mean**-0.5 if mean else None,
        row_trend=_trend(counts, seeded, fitted, odd[0]),
        column_trend=_trend(counts.T, seeded.T, fitted.T, odd[1]),
    )
    return chip, status.ravel().tolist()


def rarest(among: int) -> float:
    """The deviation, in standard deviations, that any of so many spots seldom reaches by chance."""
    return float(-ndtri(_FALSE_OUTLIERS / 2 / among))


def _cv(counts: Floats) -> float | None:
    return float(counts.std(ddof=1) / counts.mean()) if len(counts) > 1 and counts.any() else None


def _plane(shape: tuple[int, ...]) -> Floats:
    """Rows × columns × 3: a constant, and each position from −½ to ½."""
    down, across = (np.linspace(-0.5, 0.5, length) * (length > 1) for length in shape)
    return np.stack(np.broadcast_arrays(1.0, down[:, None], across), axis=-1)


def _outliers(counts: Floats, seeded: Numbers) -> tuple[Floats, Numbers, list[Numbers]]:
    """Each spot's deviation from the plane, the ordinary spots, and the odd rows and columns."""
    odd: list[Numbers] = [np.zeros(length, bool) for length in counts.shape]
    number = int(seeded.sum())
    if number < 4:
        return np.zeros(counts.shape), seeded, odd
    plane, roots = _plane(counts.shape), np.sqrt(counts + 3 / 8)
    least_sd = POISSON_SD if number < _FEW_SPOTS else POISSON_SD / 2
    deviation = roots - np.median(roots[seeded])
    spread = 1.4826 * np.median(np.abs(deviation[seeded]))
    ordinary = seeded & (np.abs(deviation) <= rarest(number) * max(spread, least_sd))
    for _ in range(4):
        fitted = ordinary & ~odd[0][:, None] & ~odd[1]
        fitted = fitted if 2 * fitted.sum() > number else ordinary
        terms = plane[..., : 3 if fitted.sum() >= 10 else 1]
        weights = np.linalg.lstsq(terms[fitted], counts[fitted])[0]
        expected = np.sqrt(np.maximum(terms @ weights, 0) + 1 / 8)
        deviation = roots - expected
        freedom = max(int(fitted.sum()) - len(weights), 1)
        spread = np.maximum(np.sqrt((deviation[fitted] ** 2).sum() / freedom), least_sd)
        ordinary = seeded & (np.abs(deviation) <= rarest(number) * spread)
        # Clipped, so that one wild spot cannot make its whole row odd.
        clipped = np.where(seeded, np.clip(deviation / spread, -2.5, 2.5), 0)
        least = _LEAST_CHANGE * np.median(expected) / spread
        odd = [_odd_rows(clipped, seeded, least), _odd_rows(clipped.T, seeded.T, least)]
    return deviation, ordinary, odd


def _odd_rows(scores: Floats, seeded: Numbers, least: float) -> Numbers:
    spots = seeded.sum(axis=1)
    means = scores.sum(axis=1) / np.maximum(spots, 1)
    chance = -ndtri(_FALSE_TRENDS / 2 / len(means)) / np.sqrt(np.maximum(spots, 1))
    odd: Numbers = (spots >= 3) & (np.abs(means) > np.maximum(chance, least))
    return odd


def _trend(counts: Floats, seeded: Numbers, fitted: Numbers, odd: Numbers) -> Trend:
    """From the first row to the last."""
    rows = (row[kept] for row, kept in zip(counts, seeded, strict=True))
    means = [float(row.mean()) if len(row) else None for row in rows]
    change, interval, found = None, None, False
    if fitted.any(axis=1).sum() >= 2 and fitted.sum() >= 6:
        slope, error, freedom = _slope(counts, fitted)
        reach = stdtrit(freedom, [0.975, 1 - _FALSE_TRENDS / 2]) * error
        change, interval = slope, (slope - reach[0], slope + reach[0])
        found = bool(abs(slope) > max(reach[1], _LEAST_CHANGE))
    numbers = tuple((np.flatnonzero(odd) + 1).tolist())
    return Trend(
        means=tuple(means), change=change, change_interval=interval, found=found, odd=numbers
    )


def _slope(counts: Floats, fitted: Numbers) -> tuple[float, float, int]:
    """The plane's slope down the rows and its standard error, both as shares of the mean."""
    terms, values = _plane(counts.shape)[fitted], counts[fitted]
    inverse = np.linalg.pinv(terms)
    weights = inverse @ values
    residuals = values - terms @ weights
    freedom = len(values) - int(np.linalg.matrix_rank(terms))
    variance = residuals @ residuals / freedom
    # A row's spots may share an error, such as one nozzle's: then rows are the replicates.
    rows = np.nonzero(fitted)[0]
    spots = np.bincount(rows)
    if (lines := np.count_nonzero(spots)) >= 4:
        between = (np.bincount(rows, residuals) ** 2 / np.maximum(spots, 1)).sum() / (lines - 2)
        if between > variance:
            variance, freedom = between, int(lines) - 2
    error = np.sqrt(variance * (inverse[1] @ inverse[1]))
    return float(weights[1] / values.mean()), float(error / values.mean()), freedom
