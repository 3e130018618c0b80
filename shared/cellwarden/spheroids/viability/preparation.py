"""Puts features on one scale, and fills in those that were not measured."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.assay import Strict
from cellwarden.spheroids.viability.columns import series

_TAME = 4
"""Past this many deviations a value grows only as its logarithm."""
_SHRINKAGE = 0.03
_ROUNDS, _MOST_ROWS = 12, 1000
_IGNORED = 1e30
"""The scale of a feature that never varied, so that no later value of it counts."""
DRAWS = 16


class Preparation(Strict):
    floors: tuple[float | None, ...]
    """A feature with one is taken as its logarithm, so that a difference is a ratio."""
    origins: tuple[float, ...]
    scales: tuple[float, ...]
    correlations: tuple[tuple[float, ...], ...]
    """Of the standardised features. Empty where none can be missing."""

    @classmethod
    def of(cls, values: Floats, *, is_table: bool) -> Preparation:
        """Every column must have a value."""
        least = np.nanmin(values, axis=0)
        floors = tuple(low / 10 if is_table and low > 0 else None for low in least.tolist())
        logged = _logged(values, floors)
        scales = np.nanstd(logged, axis=0)
        plain = cls(
            floors=floors,
            origins=np.nanmean(logged, axis=0).tolist(),
            scales=np.where(
                scales > 1e-9 * np.nanmax(np.abs(logged), axis=0), scales, _IGNORED
            ).tolist(),
            correlations=(),
        )
        if not is_table:
            return plain
        some = values[:: len(values) // _MOST_ROWS + 1]
        correlations = _correlations(plain._standardised(some)).round(9).tolist()
        return cls(**plain.model_dump() | {"correlations": correlations})

    def likeliest(self, values: Floats) -> Floats:
        """Standardised. A missing feature takes its mean given the others."""
        filled = self._standardised(values)
        for rows, missing, means, _ in _conditionals(filled, self._correlations):
            filled[np.ix_(rows, missing)] = means
        return filled

    def possible(self, values: Floats) -> Floats:
        """`DRAWS` × spheroids × features: what each could be, given the features that it has."""
        standardised = self._standardised(values)
        drawn = np.tile(standardised, (DRAWS, 1, 1))
        half = np.random.default_rng(0).standard_normal((DRAWS // 2, values.shape[1]))
        noise = np.concatenate([half, -half]) / np.sqrt(np.square(half).mean(axis=0))
        for rows, missing, means, covariance in _conditionals(standardised, self._correlations):
            offsets = noise[:, missing] @ np.linalg.cholesky(covariance).T
            drawn[np.ix_(range(DRAWS), rows, missing)] = means + offsets[:, None]
        return drawn

    def changes(self, columns: Sequence[str]) -> Floats:
        """Features × changes: from each earlier day to a feature's last."""
        days = defaultdict(list)
        for column, heading in enumerate(columns):
            if (found := series(heading)) and self.scales[column] < _IGNORED:
                days[found[0], self.floors[column] is None].append((found[1], column))
        scaled = np.diag(self.scales)
        pairs = [(max(own)[1], first) for own in days.values() for _, first in sorted(own)[:-1]]
        return np.array([scaled[a] - scaled[b] for a, b in pairs]).reshape(-1, len(columns)).T

    @cached_property
    def _correlations(self) -> Floats:
        return np.array(self.correlations or np.eye(len(self.scales)))

    def _standardised(self, values: Floats) -> Floats:
        return _TAME * np.arcsinh(
            (_logged(values, self.floors) - self.origins) / self.scales / _TAME
        )


def _logged(values: Floats, floors: Sequence[float | None]) -> Floats:
    logged = values.astype(float)
    for column, floor in enumerate(floors):
        if floor:
            logged[:, column] = np.log(np.maximum(logged[:, column], floor))
    return logged


def _conditionals(
    values: Floats, covariance: Floats
) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """For each pattern of gaps: its rows, its columns, and their means and covariance."""
    gaps = np.isnan(values)
    incomplete = np.flatnonzero(gaps.any(axis=1))
    patterns, member = np.unique(gaps[incomplete], axis=0, return_inverse=True)
    by_pattern = np.split(incomplete[np.argsort(member)], np.cumsum(np.bincount(member)))
    for gap, rows in zip(patterns, by_pattern, strict=False):
        across = covariance[np.ix_(~gap, gap)]
        slopes = np.linalg.solve(covariance[np.ix_(~gap, ~gap)], across)
        left = covariance[np.ix_(gap, gap)] - across.T @ slopes
        yield rows, np.flatnonzero(gap), values[np.ix_(rows, ~gap)] @ slopes, left


def _correlations(values: Floats) -> Floats:
    """By expectation and maximisation, since whole days may be missing."""
    count, width = values.shape
    shrinkage = max(_SHRINKAGE, width / (width + 4 * count))
    covariance = np.eye(width)
    for _ in range(_ROUNDS):
        filled, unseen = values.copy(), np.zeros((width, width))
        for rows, missing, means, left in _conditionals(values, covariance):
            filled[np.ix_(rows, missing)] = means
            unseen[np.ix_(missing, missing)] += len(rows) * left
        covariance = (1 - shrinkage) * (filled.T @ filled + unseen) / count
        covariance += shrinkage * np.eye(width)
    return covariance
