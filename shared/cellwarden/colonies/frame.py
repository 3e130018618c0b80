"""The tiles of an image as one raster of 0.5 µm a pixel, which exists only a block at a time."""

from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors import Block
from cellwarden.colonies.evening import Evened, warped
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.mask import Mask
from cellwarden.colonies.terms import TILE_PX, WORKING_UM_PER_PX

MARGIN_PX = 64
"""Further than any detector looks, so that a block's edge leaves no seam."""
_BLOCK_TILES, _BLOCK_IMAGE_PX = 10, 2500
Box = tuple[slice, slice]


@dataclass(frozen=True)
class Frame:
    image: Evened
    mask: Mask

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = Grid.over(self.image.pixels.shape, self.image.um_per_px).shape
        return rows * TILE_PX, columns * TILE_PX

    @property
    def step_px(self) -> float:
        """The image's pixels in one of these."""
        return WORKING_UM_PER_PX / self.image.um_per_px

    def boxes(self) -> list[Box]:
        """Of whole tiles."""
        tiles = int(np.clip(_BLOCK_IMAGE_PX / self.step_px / TILE_PX, 1, _BLOCK_TILES))
        return [tile.own for tile in images.tiles(self.shape, tiles * TILE_PX, 0, TILE_PX)]

    def in_image(self, points: Numbers, box: Box) -> Numbers:
        """From x and y in a box's block to x and y in the image."""
        corner = np.array([box[1].start, box[0].start]) - MARGIN_PX
        centred = points + corner + 0.5 - np.array(self.shape[::-1]) / 2
        return np.asarray(
            centred * self.step_px + np.array(self.image.pixels.shape[::-1]) / 2 - 0.5
        )

    def has_colony(self, box: Box) -> bool:
        """In the box or its margin."""
        return bool(self._colony(box, 8).any())

    def block(self, box: Box) -> Block:
        """The box with its margin."""
        rows, columns = (slice(cut.start - MARGIN_PX, cut.stop + MARGIN_PX) for cut in box)
        contrast, imaged = self.image.view(self.shape, (self.step_px,) * 2, (rows, columns))
        return Block(contrast, self._colony(box), imaged)

    def _colony(self, box: Box, coarser: int = 1) -> Numbers:
        ratio = np.array(self.mask.levels.shape) / self.image.pixels.shape
        first = (self.in_image(np.zeros(2), box)[::-1] + 0.5) * ratio
        shape = np.array([cut.stop - cut.start + 2 * MARGIN_PX for cut in box]) // coarser
        steps = coarser * self.step_px * ratio
        return np.asarray(warped(self.mask.levels, first, steps, shape, cv2.INTER_LINEAR) > 128)
