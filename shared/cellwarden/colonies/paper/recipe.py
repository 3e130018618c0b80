"""The paper's three detectors, run plainly on one tile after another: the baseline for speed.

The paper names the methods, and gives no thresholds. These were set on the simulator's tuning
family. Where it leaves a choice, the quicker is taken.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cellwarden.arrays import Floats, Numbers
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.terms import TILE_UM

_SIDE_PX = 150
_PX_PER_UM = _SIDE_PX / TILE_UM
_LEAST_TEXTURE = 0.02
_CRACK_STRENGTH, _CRACK_BRIGHTNESS = 0.045, 0.15
_BLOB_DEPTH, _DARK, _SURELY_DARK = 2.2, 1.0, 2.2
"""In robust deviations."""
_GRABCUT_ROUNDS = 1
_GABOR = [
    (kernel - kernel.mean()) / np.abs(kernel).sum()
    for angle in np.arange(8) * np.pi / 8
    for kernel in [cv2.getGaborKernel((31, 31), 3.5, angle, 14, 0.5, 0, cv2.CV_32F)]
]


@dataclass(frozen=True)
class Recipe:
    nucleolus: Pipeline
    """Tells nucleoli from other dark blobs."""

    @classmethod
    def learn(cls, marked: Iterable[tuple[Numbers, float, Floats]]) -> Recipe:
        """From images, each with its µm a pixel, and the x and y of its nucleoli."""
        features, hits = [], []
        for pixels, um_per_px, nucleoli in marked:
            for _, (down, across), tile in _tiles(pixels, um_per_px):
                own, centres = _blobs(tile)
                corner = np.array([across.start, down.start])
                points = corner + centres / _SIDE_PX * ([across.stop, down.stop] - corner)
                away_px = np.linalg.norm(points[:, None] - nucleoli, axis=2)
                features += own
                hits += (away_px * um_per_px < 2).any(axis=1).tolist()
        return cls(make_pipeline(StandardScaler(), SVC(C=10)).fit(features, hits))

    def features(self, pixels: Numbers, um_per_px: float) -> dict[tuple[int, int], Floats]:
        """The three features of each colony tile, by its row and column from 1."""
        found = {}
        for place, _, tile in _tiles(pixels, um_per_px):
            blobs, _ = _blobs(tile)
            count = self.nucleolus.predict(blobs).sum() if blobs else 0
            found[place] = np.array([count, _crack_fraction(tile), _nuclear_fraction(tile)])
        return found


def _tiles(
    pixels: Numbers, um_per_px: float
) -> Iterator[tuple[tuple[int, int], tuple[slice, slice], Numbers]]:
    """Those with any texture, as smoothed logarithms of their ratio to their own median."""
    grid = Grid.over(pixels.shape, um_per_px)
    for row, column in np.ndindex(grid.shape):
        raw = pixels[box := grid.box(row, column)].astype(np.float32)
        tile = cv2.GaussianBlur(cv2.resize(raw, (_SIDE_PX, _SIDE_PX)), (0, 0), 0.5 * _PX_PER_UM)
        tile = np.log(np.maximum(tile, 1))
        tile -= np.median(tile)
        if _spread(tile) > _LEAST_TEXTURE:
            yield (row + 1, column + 1), box, tile


def _spread(centred: Numbers) -> float:
    return 1.48 * float(np.median(np.abs(centred)))


def _outlines(mask: Numbers) -> Iterator[tuple[Numbers, float, float]]:
    """Each with its area in µm², and its roundness."""
    for outline in cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if area := cv2.contourArea(outline):
            length = cv2.arcLength(outline, closed=True)
            yield outline, area / _PX_PER_UM**2, 4 * np.pi * area / length**2


def _blobs(tile: Numbers) -> tuple[list[list[float]], Floats]:
    """The dark blobs' size, roundness, depth and surroundings, and their centres."""
    around = cv2.GaussianBlur(tile, (0, 0), 3 * _PX_PER_UM)
    depth = around - tile
    depth /= (spread := _spread(depth))
    features, centres = [], []
    for outline, area_um2, roundness in _outlines(depth > _BLOB_DEPTH):
        if 2 < area_um2 < 50:
            x, y = outline[:, 0].mean(axis=0).astype(int)
            features.append([area_um2, roundness, float(depth[y, x]), float(around[y, x]) / spread])
            centres.append((x, y))
    return features, np.reshape(centres, (-1, 2)).astype(float)


def _crack_fraction(tile: Numbers) -> float:
    """A line answers in one direction, and a dead cell or a stack in all of them."""
    answers = np.array([cv2.filter2D(tile, -1, kernel) for kernel in _GABOR])
    strength = answers.max(axis=0) - answers.mean(axis=0)
    return float(np.mean((strength > _CRACK_STRENGTH) & (tile > _CRACK_BRIGHTNESS)))


def _nuclear_fraction(tile: Numbers) -> float:
    """GrabCut with the darkest pixels as its source, and the bright ones as its sink."""
    darkness = -tile / _spread(tile)
    seeds = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
    mask = seeds[np.digitize(darkness, (0, _DARK, _SURELY_DARK))]
    if np.count_nonzero(darkness > _DARK) < _SIDE_PX:
        return 0
    shown = cv2.cvtColor((128 - 20 * darkness).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    mask, *_ = cv2.grabCut(
        shown, mask, (0, 0, 0, 0), *models, _GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK
    )
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(6.5 * _PX_PER_UM),) * 2)
    blobs = _outlines(cv2.morphologyEx(mask & 1, cv2.MORPH_OPEN, disc))
    return sum(a for _, a, roundness in blobs if 35 < a < 200 and roundness > 0.6) / TILE_UM**2
