"""A simulated image with its ground truth."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.terms import GRADES, LEAST_COLONY_FRACTION


@dataclass(frozen=True)
class TrueTile:
    row: int
    column: int
    """From 1, at the top left."""
    colony_fraction: float
    nucleoli: int
    crack_fraction: float
    differentiating_fraction: float
    label: str
    """The grade that was planted in most of its cells."""
    purity: float
    """The share of its colony that has that grade."""


@dataclass(frozen=True)
class Scene:
    """Every map has the shape of `pixels`."""

    pixels: Numbers
    um_per_px: float
    line: str
    colony: Numbers
    grades: Numbers
    """An index into `GRADES`, which means nothing outside the colony."""
    nucleoli_px: Floats
    """N × 2: x and y of those that nothing hides."""
    cracks: Numbers
    differentiating: Numbers
    confounders: Numbers
    """Dead cells and stacked regions."""

    def tiles(self) -> list[TrueTile]:
        """Those that are at least half colony, row by row."""
        grid = Grid.over(self.pixels.shape, self.um_per_px)
        area, nucleoli = grid.sums(self.colony), grid.counts(self.nucleoli_px)
        cracks, dark = grid.sums(self.cracks), grid.sums(self.differentiating)
        graded = np.dstack([grid.sums(self.colony & (self.grades == g)) for g in range(3)])
        return [
            TrueTile(
                r + 1,
                c + 1,
                min(float(area[r, c]) / grid.tile_px2, 1),
                int(nucleoli[r, c]),
                float(cracks[r, c] / area[r, c]),
                float(dark[r, c] / area[r, c]),
                GRADES[graded[r, c].argmax()],
                float(graded[r, c].max() / area[r, c]),
            )
            for r, c in np.argwhere(area >= LEAST_COLONY_FRACTION * grid.tile_px2).tolist()
        ]
