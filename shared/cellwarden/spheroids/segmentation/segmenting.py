"""From a picture to its spheroids' shapes, and what is wrong with it."""

from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import masks
from cellwarden.spheroids.segmentation.measuring import Frame, Measured, measure
from cellwarden.spheroids.segmentation.searching import Patch, search
from cellwarden.spheroids.segmentation.tracing import trace
from cellwarden.spheroids.shapes import Flag, Shape

_LONGEST_PX = 2048
"""A larger picture is shrunk first. The smallest spheroid that is sought then has 50 pixels."""
_FINE_PX, _COARSE_PX = 960, 128
_MOST_TRIES = 4
_COMPANION_AREA = 0.1
"""A piece with less of the largest one's area is a fragment."""
_PAINTED_PX = 1200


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
        return painted(self.outlines, self.size_px)


def painted(outlines: tuple[Numbers, ...], size_px: tuple[int, ...]) -> Numbers:
    """A pixel is a spheroid's if its centre is. OpenCV would add each that the outline touches."""
    labels = np.zeros(size_px, np.uint8)
    for number, outline in enumerate(outlines, 1):
        start = outline.min(axis=0).astype(int).clip(0)
        stop = np.minimum(outline.max(axis=0).astype(int) + 2, size_px[::-1])
        fine = max(_PAINTED_PX // int((stop - start).max()), 1) | 1
        canvas = np.zeros(fine * (stop - start)[::-1], np.uint8)
        corners = np.rint((outline - start) * fine + fine // 2).astype(np.int32)
        cv2.fillPoly(canvas, [corners], (1,))
        inside = canvas[fine // 2 :: fine, fine // 2 :: fine] > 0
        labels[start[1] : stop[1], start[0] : stop[0]][inside] = number
    return labels


def segment(pixels: Numbers, um_per_px: float | None = None) -> Segmentation:
    """`pixels` is rows × columns of any type and range."""
    grey, black = _levelled(pixels)
    stretch = np.divide(pixels.shape, grey.shape, dtype=np.float32)[::-1]
    frame = Frame(pixels.shape, stretch, black, um_per_px)
    found: list[Measured] = []
    if min(pixels.shape) > frame.smallest_px:
        # A second, coarser look finds what noise or bad focus hides from the first.
        found = _look(grey, frame, _FINE_PX) or _look(grey, frame, _COARSE_PX)
    if (
        found
        and "out of focus" in (soft := found[0]).flags
        and soft.shape.area_px > pixels.size / 6
    ):
        # A drop that is seen whole has a broad, soft rim.
        inside = painted(((soft.outline + 0.5) / stretch - 0.5,), grey.shape) > 0
        inner = _look(grey, frame, _FINE_PX, masks.depth(inside) > 0.01 * max(grey.shape))
        sharp = [each for each in inner if each.shape.blur_px < soft.shape.blur_px / 3]
        found = sharp or ([] if soft.is_hollow else found)
    if not found:
        return Segmentation((), (), ("empty",), pixels.shape)
    found.sort(key=lambda each: -each.shape.area_px)
    found = [f for f in found if f.shape.area_px >= _COMPANION_AREA * found[0].shape.area_px]
    flags: tuple[Flag, ...] = ("several", *found[0].flags) if found[1:] else found[0].flags
    shapes, outlines = tuple(each.shape for each in found), tuple(each.outline for each in found)
    return Segmentation(shapes, outlines, flags, pixels.shape)


def _look(
    grey: Numbers, frame: Frame, detail_px: int, within: Numbers | None = None
) -> list[Measured]:
    patches, field = search(grey, detail_px, within)
    found: list[Measured] = []
    first, taken = None, np.zeros(field.shape, bool)
    for rank, patch in enumerate(patches):
        if not _is_a_companion(patch, first) if first else rank >= _MOST_TRIES:
            continue
        others = [p.mask for p in patches if p is not patch and _is_a_companion(p, patch)]
        near = trace(grey, patch.mask, ~np.any([~field, taken, *others], axis=0))
        if near and (measured := measure(near, frame)):
            found.append(measured)
            first, taken = first or patch, taken | patch.mask
    return found


def _is_a_companion(patch: Patch, first: Patch) -> bool:
    return patch.area_px > _COMPANION_AREA * first.area_px and patch.edge > 0.4 * first.edge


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
