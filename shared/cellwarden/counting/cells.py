"""Cells as polygons, which unlike the regions of a label image may overlap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from cellwarden.arrays import Numbers

CORNERS = 16
ANGLES = np.arange(CORNERS) * (2 * np.pi / CORNERS)
DIRECTIONS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1).astype(np.float32)
_FRACTION_BITS = 4


@dataclass(frozen=True)
class Cells:
    """Points are (x, y) in pixels, and (0, 0) is the middle of the top left pixel."""

    centres: Numbers
    """Cells × 2."""
    outlines: Numbers
    """Cells × `CORNERS` × 2."""
    scores: Numbers
    """From 0.4 for a doubtful cell to 1 for a certain one."""

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, rows: Numbers) -> Cells:
        return Cells(self.centres[rows], self.outlines[rows], self.scores[rows])

    @classmethod
    def around(cls, centres: Numbers, radii: Numbers) -> Cells:
        """Certain cells, from their radii in each of the `DIRECTIONS`."""
        centres = np.asarray(centres, np.float32).reshape(-1, 2)
        reach = np.asarray(radii, np.float32).reshape(-1, CORNERS, 1) * DIRECTIONS
        return cls(centres, centres[:, None] + reach, np.ones(len(centres), np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Cells]) -> Cells:
        parts = parts or [cls.around(np.empty(0), np.empty(0))]
        return cls(
            np.concatenate([part.centres for part in parts]),
            np.concatenate([part.outlines for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    @classmethod
    def from_labels(cls, labels: Numbers) -> Cells:
        """One cell for each value above 0, in the order of the values."""
        rows, columns = np.nonzero(labels)
        _, owners, areas = np.unique(labels[rows, columns], return_inverse=True, return_counts=True)
        if not len(areas):
            return cls.joined([])
        sums = [np.bincount(owners, place) for place in (columns, rows)]
        centres = np.stack(sums, axis=1) / areas[:, None]
        compact = np.zeros(labels.shape, np.int32)
        compact[rows, columns] = owners + 1
        radii = np.empty((len(areas), CORNERS))
        for index, (down, across) in enumerate(filter(None, ndimage.find_objects(compact))):
            longest = np.hypot(down.stop - down.start, across.stop - across.start)
            steps = np.arange(0.25, longest, 0.5)
            x, y = np.moveaxis(centres[index] + steps[:, None, None] * DIRECTIONS, -1, 0)
            met = ndimage.map_coordinates(compact, [y, x], order=0, mode="grid-constant")
            radii[index] = np.maximum(((met == index + 1) * steps[:, None]).max(0) + 0.25, 0.5)
        return cls.around(centres, radii)

    @property
    def areas_px(self) -> Numbers:
        x, y = np.moveaxis(self.outlines - self.centres[:, None], -1, 0)
        twice: Numbers = (x * np.roll(y, -1, axis=1) - y * np.roll(x, -1, axis=1)).sum(axis=1)
        return np.abs(twice) / 2

    @property
    def diameters_px(self) -> Numbers:
        """Of the circles with the same areas."""
        diameters: Numbers = 2 * np.sqrt(self.areas_px / np.pi)
        return diameters

    def mapped(self, affine: Numbers) -> Cells:
        """Each point p becomes A·p + b, where `affine` is the 2 × 3 matrix (A | b)."""
        linear, shift = affine[:, :2].T.astype(np.float32), affine[:, 2].astype(np.float32)
        outlines = (self.outlines.reshape(-1, 2) @ linear + shift).reshape(self.outlines.shape)
        return replace(self, centres=self.centres @ linear + shift, outlines=outlines)

    def moved(self, right: float, down: float) -> Cells:
        return self.mapped(np.array([[1, 0, right], [0, 1, down]]))

    def labels(self, shape: tuple[int, ...]) -> Numbers:
        """A 32-bit image in which cell i has the value i + 1, and 0 is the background.

        Where cells overlap, each keeps its middle, and the rest goes to the later one.
        """
        image = np.zeros(shape, np.int32)
        reach = self.outlines - self.centres[:, None]
        # OpenCV paints every pixel that the edge touches, which is half a pixel too much.
        reach *= np.maximum(1 - 0.45 / np.maximum(np.linalg.norm(reach, axis=2), 1e-6), 0)[
            ..., None
        ]
        for share in (1, 0.7, 0.4):
            corners = np.rint((self.centres[:, None] + share * reach) * 2**_FRACTION_BITS)
            for value, polygon in enumerate(corners.astype(np.int32), 1):
                cv2.fillPoly(image, [polygon], (value,), shift=_FRACTION_BITS)
        x, y = np.clip(np.rint(self.centres), 0, (shape[1] - 1, shape[0] - 1)).astype(int).T
        image[y, x] = np.arange(1, len(self) + 1)
        return image
