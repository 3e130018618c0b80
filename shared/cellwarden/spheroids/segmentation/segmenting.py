"""From a picture to its spheroids' shapes, and what is wrong with it."""

from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import masks
from cellwarden.spheroids.segmentation.choosing import find
from cellwarden.spheroids.segmentation.measuring import Frame
from cellwarden.spheroids.shapes import Flag, Shape

_LONGEST_PX = 2048
"""A larger picture is shrunk first. The smallest spheroid that is sought then has 33 pixels."""


@dataclass(frozen=True)
class Segmentation:
    shapes: tuple[Shape, ...]
    """The largest first."""
    outlines: tuple[Numbers, ...]
    """Of each shape, as corners × 2 of x and y."""
    flags: tuple[Flag, ...]
    size_px: tuple[int, ...]
    """The picture's rows and columns."""

    def labels(self) -> Numbers:
        """1 on the largest spheroid, 2 on the next, and 0 on the ground."""
        return masks.painted(self.outlines, self.size_px)


def segment(pixels: Numbers, um_per_px: float | None = None) -> Segmentation:
    """`pixels` is rows × columns of any type and range."""
    grey, black = _levelled(pixels)
    stretch = np.divide(pixels.shape, grey.shape, dtype=np.float32)[::-1]
    span = float(np.ptp(cv2.medianBlur(np.ascontiguousarray(grey[::4, ::4]), 3)))
    found = find(grey, Frame(pixels.shape, stretch, black, span, um_per_px))
    if not found:
        return Segmentation((), (), ("empty",), pixels.shape)
    flags: tuple[Flag, ...] = ("several", *found[0].flags) if found[1:] else found[0].flags
    shapes, outlines = tuple(each.shape for each in found), tuple(each.outline for each in found)
    return Segmentation(shapes, outlines, flags, pixels.shape)


def _levelled(pixels: Numbers) -> tuple[Numbers, float]:
    """Greys from 0 to 1, and where the file's 0 lies on that scale."""
    if pixels.dtype not in (np.uint8, np.uint16, np.float32):
        pixels = pixels.astype(np.float64)
    if (shrink := _LONGEST_PX / max(pixels.shape)) < 1:
        pixels = masks.resized(pixels, 1 / np.ceil(1 / shrink))
    low = float(pixels.min())
    span = float(pixels.max()) - low or 1
    grey = np.subtract(pixels, low, dtype=np.result_type(pixels, np.float32))
    grey /= span
    return grey.astype(np.float32, copy=False), min(-low / span, 0)
