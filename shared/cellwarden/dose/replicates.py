"""Responses gathered by dose."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Ints


@dataclass(frozen=True)
class Replicates:
    counts: Floats
    means: Floats
    squares: Floats
    """The sum of squares about each mean."""

    @classmethod
    def of(cls, index: Ints, responses: Floats) -> Replicates:
        """`index` numbers each response's dose from 0, with no gaps."""
        counts = np.bincount(index).astype(float)
        means = np.bincount(index, responses) / counts
        squares = np.bincount(index, (responses - means[index]) ** 2)
        rounding = counts * (1e-12 * np.abs(responses).max()) ** 2
        return cls(counts, means, np.where(squares > rounding, squares, 0))

    @property
    def are_copies(self) -> bool:
        """Whether each dose's responses are one measurement, written several times."""
        return bool((self.counts > 1).sum() > 1 and not self.squares.any())


def log_of(doses: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(doses)
