"""Judges how well a grid suits the cells of an image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.counting.chips.axis import Axis
from cellwarden.counting.chips.grid import Cuts, Grid


@dataclass(frozen=True)
class View:
    """The same weighted points, down the image and across it."""

    rows: Axis
    columns: Axis

    def paired(self, grid: Grid) -> list[tuple[Axis, Cuts]]:
        return [(self.rows, grid.rows), (self.columns, grid.columns)]

    def filled(self, grid: Grid) -> float:
        """The share of the spots that hold something."""
        shares = self._shares(grid)
        return float((shares > 0.05 * (shares @ shares)).mean())

    def merit(self, grid: Grid) -> float:
        return self.filled(grid) - sum(axis.cost(cuts) for axis, cuts in self.paired(grid)) / 2

    def convinces(self, grid: Grid) -> bool:
        """Among a few scattered cells some cuts always run clean, so that is not enough.

        On a chip the cells also lie inside the grid, in the spots' middles, and evenly shared out.
        The more spots, the less of that can be luck.
        """
        shares, pairs = self._shares(grid), self.paired(grid)
        evenness = shares.sum() ** 2 / max(shares @ shares, 1e-9) / grid.spots
        centring = -sum(axis.cost(cuts) for axis, cuts in pairs)
        faults = max(axis.crossing(cuts) for axis, cuts in pairs) + 1 - shares.sum()
        return bool(evenness + centring - 2 * faults > 0.6 + 0.55 * min(1, 24 / grid.spots))

    def contradicts(self, grid: Grid) -> bool:
        """Clean cuts may still skip every second lane, or add some through empty space."""
        occupied = tuple(axis.occupied(cuts) for axis, cuts in self.paired(grid))
        if not (plain := self.plain) or plain.layout == occupied:
            return False
        return plain.spots > 1.7 * grid.spots or self.merit(plain) > self.merit(grid) + 0.1

    @cached_property
    def plain(self) -> Grid | None:
        """Whatever full and regular grid the points show."""
        rows, columns = (axis.lattice(5, axis.span()) for axis in (self.rows, self.columns))
        pairs = [(rows, columns)]
        pairs += [(rows, self.columns.lattice_like(rows))] if rows and rows.count > 2 else []
        pairs += (
            [(self.rows.lattice_like(columns), columns)] if columns and columns.count > 2 else []
        )
        for grid in (Grid(down, across) for down, across in pairs if down and across):
            is_full = all(axis.occupied(cuts) == cuts.count for axis, cuts in self.paired(grid))
            if is_full and grid.is_squarish and self.filled(grid) > 0.7 and self.convinces(grid):
                return grid
        return None

    def _shares(self, grid: Grid) -> Floats:
        spots = grid.spots_at(self.columns.along, self.rows.along)
        return np.bincount(spots + 1, self.rows.weights, grid.spots + 1)[1:].astype(np.float64)
