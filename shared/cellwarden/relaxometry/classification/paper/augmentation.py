"""The paper's augmentation: move and stretch each cell peak in linear time."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Analysis
from cellwarden.relaxometry.basins import Hill, summits
from cellwarden.relaxometry.classification.paper.maps import (
    T1_S,
    T2_S,
    bounds,
    cell_centroids,
    standard_map,
    transfer,
)
from cellwarden.relaxometry.naming import CELL_T1_S, CELL_T2_S
from cellwarden.relaxometry.result import Fit

_LEAST_SCALE = 0.1


@dataclass(frozen=True)
class Augmentation:
    factor: int = 5
    """How many copies join each original."""
    stretch: tuple[float, float] = (0.01, 0.01)
    """Standard deviations in T1 and T2, as shares of the peak's width."""
    shift_s: tuple[float, float] = (0.001, 0.001)
    """Standard deviations in T1 and T2."""

    @classmethod
    def alike(cls, factor: int, stretch_percent: float, shift_ms: float) -> Augmentation:
        """The same in T1 and T2, as the paper usually had it."""
        return cls(factor, (stretch_percent / 100,) * 2, (shift_ms / 1000,) * 2)

    @property
    def amounts(self) -> str:
        """The stretch and shift in T2, in words."""
        return f"{self.stretch[1]:.0%}, {self.shift_s[1] * 1000:g} ms"

    def draw(self, peak: CellPeak, rng: np.random.Generator) -> Numbers:
        """The peak alone on the standard grid, moved and stretched at random."""
        scale = rng.normal(1, self.stretch).clip(_LEAST_SCALE, None)
        return peak.moved(rng.normal(0, self.shift_s), scale)


@dataclass(frozen=True)
class CellPeak:
    """One peak, cut down to the rows and columns that hold any of it."""

    amplitude: Numbers
    spans_s: tuple[Floats, Floats]
    """Where its rows and its columns begin and end."""

    @classmethod
    def of(cls, alone: Numbers) -> CellPeak:
        rows, columns = (np.flatnonzero(alone.any(axis=axis)) for axis in (1, 0))
        return cls(alone[np.ix_(rows, columns)], (bounds(T1_S)[rows], bounds(T2_S)[columns]))

    def moved(self, shift_s: Floats, scale: Floats) -> Numbers:
        """t → centre + scale·(t − centre) + shift on each axis, at constant intensity.

        Each pixel is an interval of linear time, shared out by its overlap with the grid's pixels.
        A shift far below a pixel's width therefore still moves the centroid.
        """
        matrices = []
        for axis, times_s in enumerate((T1_S, T2_S)):
            spans_s = self.spans_s[axis]
            centre_s = np.average(spans_s.mean(axis=1), weights=self.amplitude.sum(axis=1 - axis))
            moved_s = centre_s + scale[axis] * (spans_s - centre_s) + shift_s[axis]
            matrices.append(transfer(moved_s, times_s).astype(np.float32))
        amplitude: Numbers = matrices[0] @ self.amplitude @ matrices[1].T
        return amplitude


@dataclass(frozen=True)
class Isolated:
    """A standard map, taken apart."""

    peaks: tuple[CellPeak, ...]
    rest: Numbers

    @classmethod
    def of(cls, analysis: Analysis[Fit]) -> Isolated:
        """Each hill whose summit lies in the cell window joins the nearest cell peak, whole."""
        centres = np.log(cell_centroids(analysis))
        amplitude = standard_map(analysis)
        filled = amplitude > 0
        rows, columns = np.divmod(summits(amplitude)[filled], T2_S.size)
        tops_s = np.column_stack([T1_S[rows], T2_S[columns]])
        low, high = np.transpose([CELL_T1_S, CELL_T2_S])
        nearest = np.linalg.norm(np.log(tops_s)[:, None] - centres, axis=2).argmin(axis=1)
        owner = np.full(amplitude.shape, -1)
        owner[filled] = np.where(np.all((low <= tops_s) & (tops_s <= high), axis=1), nearest, -1)
        peaks = (CellPeak.of(amplitude * (owner == k)) for k in np.unique(owner[owner >= 0]))
        return cls(tuple(peaks), amplitude * (owner < 0))

    def augmented(self, augmentation: Augmentation, rng: np.random.Generator) -> Numbers:
        return sum((augmentation.draw(peak, rng) for peak in self.peaks), self.rest)

    def centroids(self, augmentation: Augmentation, rng: np.random.Generator) -> Floats:
        """T1 and T2 in seconds of each peak, in each of the augmentation's copies."""
        copies = (augmentation.draw(peak, rng) for peak in self.peaks * augmentation.factor)
        return np.exp([Hill.of(copy, T1_S, T2_S).centre for copy in copies]).reshape(-1, 2)
