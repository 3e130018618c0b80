"""Images and masks as the paper's U-Net sees them: one square frame of 3 × 3 tiles."""

from enum import IntEnum

import cv2
import numpy as np
from scipy import ndimage

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells

TILE_PX, GRID = 256, 3
FRAME_PX = GRID * TILE_PX
BRIGHT = 192
"""The grey level of a frame's 99.9th percentile."""
_BACKGROUND_WINDOW = (FRAME_PX // 4 + 1,) * 2
_BORDER_PX = 2


class Kind(IntEnum):
    """The classes of a mask's pixels."""

    BACKGROUND = 0
    INSIDE = 1
    EDGE = 2
    GAP = 3
    """Where cells touch."""


def frame(pixels: Numbers) -> Numbers:
    """8-bit grey, without the light that is too even to come from cells."""
    how = cv2.INTER_AREA if min(pixels.shape) > FRAME_PX else cv2.INTER_CUBIC
    grey = cv2.resize(pixels.astype(np.float32), (FRAME_PX, FRAME_PX), interpolation=how)
    window = np.ones(_BACKGROUND_WINDOW, np.uint8)
    floor = cv2.morphologyEx(cv2.blur(grey, (9, 9)), cv2.MORPH_OPEN, window)
    light = grey - cv2.blur(floor, _BACKGROUND_WINDOW)
    scale = BRIGHT / max(float(np.percentile(light[::2, ::2], 99.9)), 1e-20)
    scaled: Numbers = np.rint(np.clip(light * scale, 0, 255)).astype(np.uint8)
    return scaled


def mask(cells: Cells, shape: tuple[int, ...]) -> Numbers:
    """The `Kind` of each pixel of the frame, for cells outlined in an image of `shape`."""
    zoom = FRAME_PX / np.array(shape[::-1])
    owners = _owners(cells.mapped(np.column_stack([np.diag(zoom), (zoom - 1) / 2])))
    near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _BORDER_PX + 1,) * 2)
    highest, lowest = cv2.dilate(owners, near), cv2.erode(owners, near)
    lowest_cell = cv2.erode(np.where(owners, owners, np.float32(np.inf)), near)
    kinds = np.select(
        [lowest_cell < highest, owners == 0, lowest == 0],
        [Kind.GAP, Kind.BACKGROUND, Kind.EDGE],
        Kind.INSIDE,
    )
    return np.asarray(kinds, np.uint8)


def cut(whole: Numbers) -> Numbers:
    """A frame's tiles, row by row."""
    return whole.reshape(GRID, TILE_PX, GRID, TILE_PX).swapaxes(1, 2).reshape(-1, TILE_PX, TILE_PX)


def joined(tiles: Numbers) -> Numbers:
    return tiles.reshape(GRID, GRID, TILE_PX, TILE_PX).swapaxes(1, 2).reshape(FRAME_PX, FRAME_PX)


def regrown(insides: Numbers, shape: tuple[int, ...]) -> Numbers:
    """Labelled insides with their borders given back, as a label image of `shape`."""
    distance_px, nearest = ndimage.distance_transform_edt(insides == 0, return_indices=True)
    grown: Numbers = insides[tuple(nearest)] * (distance_px <= _BORDER_PX + 0.5)
    return cv2.resize(grown, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def _owners(cells: Cells) -> Numbers:
    """A label image. Where cells overlap, a pixel goes to the nearer centre.

    The order in which they were marked, which `Cells.labels` follows, cannot be seen or learned.
    """
    # OpenCV's morphology takes no 32-bit integers.
    owners = np.zeros((FRAME_PX, FRAME_PX), np.float32)
    nearest_px = np.full_like(owners, np.inf)
    for index, (centre, outline) in enumerate(zip(cells.centres, cells.outlines, strict=True)):
        left, top = np.clip(outline.min(axis=0), 0, FRAME_PX - 1).astype(int)
        right, bottom = np.clip(outline.max(axis=0) + 2, 1, FRAME_PX).astype(int)
        box = np.s_[top:bottom, left:right]
        covered = cells[np.array([index])].moved(-left, -top).labels(owners[box].shape) > 0
        y, x = np.ogrid[box]
        distance_px = np.hypot(x - centre[0], y - centre[1])
        won = covered & (distance_px < nearest_px[box])
        owners[box][won], nearest_px[box][won] = index + 1, distance_px[won]
    return owners
