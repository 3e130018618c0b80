"""Any part of an image, at any scale, under even light."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.images.display import RESIZABLE

_CELL_UM = 16
_SMALLEST_CELL_PX = 12
_LIGHT_CELLS = 2
"""The width of the Gaussian that separates the lamp from the cells."""
_FEWEST_CELLS_FOR_A_DOME = 8
_UNLIT_SHARE = 0.08
_OFFSET, _BITS_ABOVE_OFFSET = 2**15, 13


@dataclass(frozen=True)
class Evened:
    """The light is known for the whole image, so two views agree wherever they overlap."""

    pixels: Numbers
    um_per_px: float
    zero: float
    """The value that darkness would have."""
    gain: Numbers
    """One over the light, on a coarse grid that spans the image."""
    lit: Numbers
    """On that grid: 0 beyond a well's wall, and in the black gaps of a stitched scan; else 1."""

    @classmethod
    def of(cls, pixels: Numbers, um_per_px: float) -> Evened:
        cell_px = max(_CELL_UM / um_per_px, _SMALLEST_CELL_PX)
        zero = _zero(pixels)
        coarse = _shrunk(pixels, cell_px).astype(np.float64) - zero
        usual = float(np.quantile(coarse, 0.98)) or 1
        lit = (coarse > _UNLIT_SHARE * usual).astype(np.uint8)
        lit = cv2.erode(lit, np.ones((3, 3), np.uint8)).astype(np.float32)
        # The median passes over dead cells and stacks, which would cast a shadow.
        level = cv2.medianBlur((coarse / usual).astype(np.float32), 3)
        dome = _vignetting(level, lit > 0)
        sums, weights = (blurred(each, _LIGHT_CELLS) for each in (level / dome * lit, lit))
        gain = ((weights + 1e-6) / (sums + 1e-6) / dome / usual).astype(np.float32)
        return cls(pixels, um_per_px, zero, gain, lit)

    def view(
        self, frame: tuple[int, int], steps_px: tuple[float, float], box: tuple[slice, slice]
    ) -> tuple[Numbers, Numbers]:
        """The contrast, 0 for the local mean and -1 for black, and where there is an image.

        `box` is cut from a raster of shape `frame`, centred on the image, whose pixels are
        `steps_px` of the image's high and wide. Past its edges the image is mirrored.
        """
        sides, steps = np.array(self.pixels.shape), np.array(steps_px)
        starts, stops = np.array([(cut.start, cut.stop) for cut in box]).T
        first = (starts + 0.5 - np.array(frame) / 2) * steps + sides / 2
        shape = stops - starts
        low = np.clip(first - 4 * steps - 2, 0, sides - 1).astype(int)
        high = np.clip(first + (shape + 4) * steps + 3, low + 1, sides).astype(int)
        part = self.pixels[low[0] : high[0], low[1] : high[1]].astype(np.float32)
        if (step := steps.mean()) > 1.1:
            # As much as a camera with the larger pixels would have averaged.
            part = blurred(part, 0.35 * math.sqrt(step**2 - 1))
        contrast = warped(part, first - low, steps, shape, cv2.INTER_CUBIC)
        cells = np.array(self.gain.shape) / sides
        contrast -= self.zero
        contrast *= warped(self.gain, first * cells, steps * cells, shape, cv2.INTER_LINEAR)
        contrast -= 1
        centres = (first[axis] + steps[axis] * np.arange(shape[axis]) for axis in (0, 1))
        inside = [(own >= 0) & (own <= side) for own, side in zip(centres, sides, strict=True)]
        imaged = inside[0][:, None] & inside[1]
        if not self.lit.all():
            lit = warped(self.lit, first * cells, steps * cells, shape, cv2.INTER_LINEAR) > 0.5
            contrast *= lit
            imaged &= lit
        return contrast.clip(-1, 8, out=contrast), imaged

    def overview(self, longest_px: int) -> Numbers:
        """The whole image's contrast."""
        small = _shrunk(self.pixels, max(max(self.pixels.shape) / longest_px, 1))
        rows, columns = small.shape
        whole = slice(0, rows), slice(0, columns)
        return replace(self, pixels=small).view((rows, columns), (1, 1), whole)[0]


def blurred(image: Numbers, sigma_px: float) -> Numbers:
    side = 2 * math.ceil(3 * sigma_px) + 1
    return cv2.GaussianBlur(image, (side, side), sigma_px, borderType=cv2.BORDER_REFLECT)


def halved(image: Numbers) -> Numbers:
    return cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)


def warped(image: Numbers, first: Numbers, steps: Numbers, shape: Numbers, way: int) -> Numbers:
    """`first` is the middle of the first pixel, counted from the image's corner."""
    matrix = np.array([[steps[1], 0, first[1] - 0.5], [0, steps[0], first[0] - 0.5]])
    flags = way | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, shape[::-1].tolist(), None, flags, cv2.BORDER_REFLECT)


def _vignetting(level: Numbers, lit: Numbers) -> Numbers:
    """A paraboloid in the logarithm. Blurring alone would leave the edges and corners dark."""
    if min(level.shape) < _FEWEST_CELLS_FOR_A_DOME or lit.mean() < 0.5:
        return np.ones_like(level)
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in level.shape), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * x, y * y, x * y])
    weights = np.linalg.lstsq(terms[lit], np.log(level[lit]))[0]
    return np.asarray(np.exp((terms @ weights).clip(-4, 1)), np.float32)


def _shrunk(pixels: Numbers, times: float) -> Numbers:
    size = [max(round(side / times), 1) for side in pixels.shape[::-1]]
    if pixels.dtype not in RESIZABLE:
        step = 1 + int(times > 4)
        pixels = pixels[::step, ::step].astype(np.float32)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _zero(pixels: Numbers) -> float:
    """Some cameras add 32768, and signed or centred values have no black of their own."""
    low, high = float(pixels.min()), float(pixels.max())
    if low >= _OFFSET and high < _OFFSET + 2**_BITS_ABOVE_OFFSET:
        return _OFFSET
    if low < -0.25 * abs(high):
        return (
            -_OFFSET if pixels.dtype == np.int16 and low < -_OFFSET / 2 else 1.25 * low - high / 4
        )
    return 0
