"""The tiles that the paper's U-Net learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scipy import ndimage
from torch.utils.data import Dataset

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import CORNERS, Cells
from cellwarden.counting.paper.classical import SMALLEST_PX, watershed
from cellwarden.counting.paper.frames import BRIGHT, GRID, TILE_PX, cut, frame, mask
from cellwarden.counting.training.marked import Marked

_ZOOM, _GAIN = 1.1, 1.3
"""The largest factors by which a tile's size and its brightness are varied, either way."""
_EMPTY_TILE_CHANCE = 0.01


@dataclass(frozen=True)
class Pair:
    frame: Numbers
    mask: Numbers
    count: int

    @classmethod
    def of(cls, image: Marked) -> Pair:
        marks = image.marks
        cells = marks if isinstance(marks, Cells) else _discs(image.pixels, marks)
        return cls(frame(image.pixels), mask(cells, image.pixels.shape), len(cells))


def _discs(pixels: Numbers, dots: Numbers) -> Cells:
    """Dots have no outlines, so each gets the median area of the watershed's regions under them."""
    labels = watershed(pixels)
    met = ndimage.map_coordinates(labels, dots.T[::-1], order=0, mode="nearest")
    met = met[met > 0]
    shares_px = np.bincount(labels.ravel())[met] / np.bincount(met)[met]
    area_px = np.median(shares_px) if len(met) else SMALLEST_PX
    return Cells.around(dots, np.full((len(dots), CORNERS), np.sqrt(area_px / np.pi)))


def inputs(tiles: Numbers) -> Numbers:
    """With an axis for their one channel."""
    return tiles[..., None, :, :] / np.float32(BRIGHT)


class Tiles(Dataset[tuple[Numbers, Numbers]]):
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._tiles = [t for p in pairs for t in zip(cut(p.frame), cut(p.mask), strict=True)]

    def __len__(self) -> int:
        return len(self._tiles)

    def __getitem__(self, index: int) -> tuple[Numbers, Numbers]:
        grey, kinds = self._tiles[index]
        return inputs(grey), kinds


class VariedTiles(Dataset[tuple[Numbers, Numbers]]):
    """Tiles drawn at random, each mirrored or not, and turned about its middle by any angle.

    A spot's corners are nearly empty, so a tile's chance rises with the share that cells cover.
    """

    def __init__(self, pairs: Sequence[Pair], length: int) -> None:
        self._pairs, self._length = pairs, length
        covered = np.concatenate([cut(pair.mask > 0).mean(axis=(1, 2)) for pair in pairs])
        self._chances = np.cumsum(covered + _EMPTY_TILE_CHANCE)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> tuple[Numbers, Numbers]:
        # The training loop seeds torch's generator, in each of its workers too.
        which, angle, zoom, gain, mirror = torch.rand(5).tolist()
        drawn = np.searchsorted(self._chances, which * self._chances[-1])
        image, row, column = np.unravel_index(drawn, (len(self._pairs), GRID, GRID))
        pair = self._pairs[image]
        half = (TILE_PX - 1) / 2
        source = cv2.getRotationMatrix2D((0, 0), 360 * angle, _ZOOM ** (2 * zoom - 1))
        source[:, 0] *= 1 if mirror < 0.5 else -1
        middle = np.array([column, row]) * TILE_PX + half
        source[:, 2] = middle - source[:, :2] @ (half, half)

        def warped(whole: Numbers, how: int) -> Numbers:
            flags = how | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(
                whole, source, (TILE_PX, TILE_PX), None, flags, cv2.BORDER_REFLECT
            )

        grey = inputs(warped(pair.frame, cv2.INTER_LINEAR)) * _GAIN ** (2 * gain - 1)
        return grey, warped(pair.mask, cv2.INTER_NEAREST)
