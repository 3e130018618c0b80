"""The 50 µm tiles of an image."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.colonies.terms import TILE_UM


@dataclass(frozen=True)
class Grid:
    """The nearest whole number of tiles, centred, so that turning an image turns its tiles with it.

    The outer tiles may lack up to a quarter of their side, or leave as much of the image uncovered.
    """

    row_edges: Ints
    column_edges: Ints
    """In pixels. Tile (r, c) lies between edges r and r + 1, and c and c + 1."""
    um_per_px: float

    @classmethod
    def over(cls, shape: tuple[int, ...], um_per_px: float) -> Grid:
        rows, columns = (max(round(side * um_per_px / TILE_UM), 1) for side in shape[:2])
        return cls.centred(shape, um_per_px, rows, columns)

    @classmethod
    def centred(cls, shape: tuple[int, ...], um_per_px: float, rows: int, columns: int) -> Grid:
        def edges(side: int, count: int) -> Ints:
            exact = side / 2 + (np.arange(count + 1) - count / 2) * TILE_UM / um_per_px
            return np.rint(exact).clip(0, side).astype(np.intp)

        return cls(edges(shape[0], rows), edges(shape[1], columns), um_per_px)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_edges) - 1, len(self.column_edges) - 1

    @property
    def tile_px2(self) -> float:
        return (TILE_UM / self.um_per_px) ** 2

    def box(self, row: int, column: int) -> tuple[slice, slice]:
        """The pixels of a tile, counted from 0."""
        return slice(*self.row_edges[row : row + 2]), slice(*self.column_edges[column : column + 2])

    def sums(self, values: Numbers) -> Floats:
        """Rows × columns: the sum of an image's values in each tile."""
        first, last = self.column_edges[[0, -1]]
        bands = [
            values[top:bottom, first:last].sum(axis=0, dtype=np.float64)
            for top, bottom in zip(self.row_edges, self.row_edges[1:], strict=False)
        ]
        return np.add.reduceat(bands, self.column_edges[:-1] - first, axis=1)

    def counts(self, points_px: Numbers) -> Ints:
        """Rows × columns: how many of N × 2 points, x and y, lie in each tile."""
        edges = (self.row_edges - 0.5, self.column_edges - 0.5)
        return np.histogram2d(points_px[:, 1], points_px[:, 0], edges)[0].astype(np.intp)
