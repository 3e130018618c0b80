"""What the network's channels mean, and how cells are read from them."""

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import CORNERS, Cells

STRIDE = 2
"""A pixel of the maps covers this many of the input's, each way."""
STEP = 16
"""The input's sides are multiples of this."""

HEAT = slice(0, 4)
"""The logit of nearness to a centre, at each of the four input pixels."""
SCORE = 4
"""The logit that a peak of the heat here is a cell, and the best peak of that cell."""
INSIDE = 5
"""The logit that this is part of a cell."""
SIZE = 6
"""The log of that cell's diameter. It holds for a far wider range of sizes than the rest."""
RADII = slice(7, 7 + CORNERS)
"""The logs of the radii of the cell whose centre is here."""
CHANNELS = RADII.stop

LOWEST_PEAK = -3.0
_SAME_CELL = 0.3
"""Two peaks this near, in diameters, are one cell."""
_LEAST_EVIDENCE = 0.25
"""In cells."""


def candidates(maps: Numbers) -> Cells:
    """Every peak of the heat, with the chance that it is a cell as its score."""
    _, height, width = maps.shape
    heat = np.empty((height * STRIDE, width * STRIDE), np.float32)
    for index, part in enumerate(maps[HEAT]):
        heat[index // STRIDE :: STRIDE, index % STRIDE :: STRIDE] = part
    highest = cv2.dilate(heat, np.ones((3, 3), np.uint8))
    peaks = np.flatnonzero((heat >= highest) & (heat > LOWEST_PEAK))
    rows, columns = np.divmod(peaks, heat.shape[1])
    centres = np.stack([_top(heat, rows, columns), _top(heat.T, columns, rows)], axis=1)
    found = at(maps, centres)
    return Cells(centres, found.outlines, expit(maps[SCORE, rows // STRIDE, columns // STRIDE]))


def at(maps: Numbers, centres: Numbers) -> Cells:
    """The outlines of the cells that have these centres."""
    last = np.array(maps.shape[:0:-1]) - 1
    x, y = np.clip((centres + 0.5) // STRIDE, 0, last).astype(int).T
    return Cells.around(centres, np.exp(np.clip(maps[RADII, y, x].T, -1, 5)))


def _top(heat: Numbers, rows: Numbers, columns: Numbers) -> Numbers:
    """The column of the top of a parabola through each peak and its two neighbours."""
    left, middle, right = (
        heat[rows, np.clip(columns + step, 0, heat.shape[1] - 1)] for step in (-1, 0, 1)
    )
    shift = (right - left) / np.maximum(2 * (2 * middle - left - right), 1e-6)
    top: Numbers = np.clip(columns + shift, 0, heat.shape[1] - 1).astype(np.float32)
    return top


def distinct(cells: Cells) -> Cells:
    """Without any candidate that has a likelier one at its centre."""
    if len(cells) < 2:
        return cells
    diameters = cells.diameters_px
    distances, nearest = KDTree(cells.centres).query(cells.centres, [2, 3])
    nearest = np.minimum(nearest, len(cells) - 1)
    rank = np.argsort(np.argsort(cells.scores, stable=True))
    same = distances < _SAME_CELL * (diameters[:, None] + diameters[nearest]) / 2
    return cells[~(same & (rank[nearest] > rank[:, None])).any(axis=1)]


def usual_diameter_px(maps: list[Numbers]) -> float | None:
    """The median diameter of what the maps take for cells, or None if there is next to nothing.

    A pixel counts by 1/diameter: by cells, specks would win, and by area, one large blur.
    """
    diameters = np.exp(np.concatenate([m[SIZE][m[INSIDE] > 0] for m in maps]))
    if np.sum(STRIDE**2 / (np.pi / 4 * diameters**2)) < _LEAST_EVIDENCE:
        return None
    return float(np.quantile(diameters, 0.5, weights=1 / diameters, method="inverted_cdf"))
