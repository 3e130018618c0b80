"""The cuts that divide a stitched image into spots.

Coordinates here run from 0 at the image's top or left edge, so a pixel's middle is at i + ½.
"""

from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Ints, Numbers
from cellwarden.counting.options import Layout

MOST_OBLONG = 1.8
"""This allows for a 16:9 camera."""


@dataclass(frozen=True)
class Cuts:
    """Evenly spaced, parallel lines around `count` rows, or columns."""

    count: int
    start: float
    pitch: float
    slope: float = 0

    @classmethod
    def even(cls, count: int, length: float) -> Cuts:
        return cls(count, 0, length / count)

    def place(self, along: Numbers, across: Numbers) -> Numbers:
        """In pitches from the first cut. For rows, `along` is y and `across` is x."""
        return (along + self.slope * across - self.start) / self.pitch

    def enlarged(self, factor: float) -> Cuts:
        return replace(self, start=self.start * factor, pitch=self.pitch * factor)


@dataclass(frozen=True)
class Grid:
    rows: Cuts
    columns: Cuts
    overlap_px: int = 0
    """How far beyond its cuts a spot is looked at, to see whole the cells that lie on them."""
    notes: tuple[str, ...] = ()

    @classmethod
    def even(cls, shape: tuple[int, ...], layout: Layout) -> Grid:
        return cls(Cuts.even(layout[0], shape[0]), Cuts.even(layout[1], shape[1]))

    @property
    def layout(self) -> Layout:
        return self.rows.count, self.columns.count

    @property
    def spots(self) -> int:
        return self.rows.count * self.columns.count

    @property
    def oblong(self) -> float:
        """A spot's longer side over its shorter."""
        return max(self.rows.pitch / self.columns.pitch, self.columns.pitch / self.rows.pitch)

    @property
    def is_squarish(self) -> bool:
        return self.oblong < MOST_OBLONG

    def spots_at(self, x: Numbers, y: Numbers) -> Ints:
        """The spot that holds each point, numbered row by row from 0, or −1."""
        row, column = np.floor([self.rows.place(y, x), self.columns.place(x, y)]).astype(np.intp)
        inside = (row >= 0) & (row < self.rows.count) & (column >= 0)
        inside &= column < self.columns.count
        return np.where(inside, row * self.columns.count + column, -1)

    def boxes(self, shape: tuple[int, ...]) -> Ints:
        """Spots × (left, top, right, bottom): the pixels to look at for each, row by row."""
        cuts = [c.start + c.pitch * np.arange(c.count + 1) for c in (self.columns, self.rows)]
        unskew = np.linalg.inv([[1, self.columns.slope], [self.rows.slope, 1]])
        corners = np.stack(np.meshgrid(*cuts), axis=-1) @ unskew.T
        four = np.lib.stride_tricks.sliding_window_view(corners, (2, 2), axis=(0, 1))
        ends = [four.min(axis=(3, 4)) - self.overlap_px, four.max(axis=(3, 4)) + self.overlap_px]
        boxes = np.rint(np.concatenate(ends, axis=-1)).astype(np.intp).reshape(-1, 4)
        inside: Ints = np.clip(boxes, 0, (shape[1], shape[0]) * 2)
        return inside
