"""Brings any image to the scale, the brightness and the orientation that the network is given."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.maps import STEP
from cellwarden.errors import InputError

WORKING_PX = (11.5, 20)
"""The diameters at which cells are counted."""
MAX_WORKING_PIXELS = 400_000_000
_SCALES_IN_AN_OCTAVE = 4
_BLOCK_PX = 16
_KNEE = 0.15


def scale_for(diameter_px: float) -> float:
    """Scales go in steps, so that a slightly different estimate gives the very same pixels."""
    low, high = (_SCALES_IN_AN_OCTAVE * math.log2(end / diameter_px) for end in WORKING_PX)
    return float(2 ** (min(max(0, math.ceil(low)), math.floor(high)) / _SCALES_IN_AN_OCTAVE))


def resized(pixels: Numbers, scale: float) -> Numbers:
    """A new array, in single precision."""
    image = pixels.astype(np.float32, order="C")
    size = [max(round(side * scale), 1) for side in pixels.shape[::-1]]
    if scale == 1:
        return image
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


@dataclass(frozen=True)
class Levels:
    """The grey levels that become 0 and 1."""

    black: float
    span: float

    @classmethod
    def of(cls, image: Numbers) -> Levels:
        """The background, and the brightness of the blocks that have contrast beyond the noise.

        A percentile of the pixels would lie in the noise wherever cells are few.
        """
        smooth = cv2.blur(image, (3, 3))
        stride = max(math.isqrt(smooth.size) // 64, 1)
        black = float(np.quantile(smooth[::stride, ::stride], 0.1, method="lower"))
        highest = _by_block(np.maximum, smooth)
        contrast = highest - _by_block(np.minimum, smooth)
        weights = np.maximum(contrast - 2 * np.quantile(contrast, 0.1, method="lower"), 0)
        if not weights.any():
            weights = np.ones_like(weights)
        bright = np.quantile(highest, 0.6, weights=weights, method="inverted_cdf")
        return cls(black, float(bright - black) or float(highest.max() - black))

    def applied(self, image: Numbers) -> Numbers:
        """Changes `image`. One with no contrast becomes all 0."""
        image -= self.black
        image *= 1 / self.span if self.span > 0 else 0
        return image


def working_image(pixels: Numbers, scale: float, least_span: float = 0) -> Numbers:
    """Resized and levelled."""
    if pixels.size * scale**2 > MAX_WORKING_PIXELS:
        raise InputError(
            "for cells of this size the image is past the limit of "
            f"{MAX_WORKING_PIXELS / scale**2 / 1e6:.0f} megapixels; count it in parts"
        )
    image = resized(pixels, scale)
    levels = Levels.of(image)
    return Levels(levels.black, max(levels.span, least_span)).applied(image)


def _by_block(extreme: np.ufunc, image: Numbers) -> Numbers:
    height, width = image.shape
    block = min(_BLOCK_PX, height)
    bands = extreme.reduce(image[: height - height % block].reshape(-1, block, width), axis=1)
    if height % block:
        bands = np.vstack([bands, extreme.reduce(image[-block:], axis=0)])
    blocks: Numbers = extreme.reduceat(bands, np.arange(0, width, _BLOCK_PX), axis=1).ravel()
    return blocks


def as_input(levelled: Numbers) -> Numbers:
    """Compressed, so that dim cells show beside bright ones, and padded with background."""
    height, width = levelled.shape
    padded = np.zeros((1, -(-height // STEP) * STEP, -(-width // STEP) * STEP), np.float32)
    np.clip(levelled / np.sqrt(_KNEE + np.abs(levelled)), -2, 4, out=padded[0, :height, :width])
    return padded


def in_standard_pose(image: Numbers) -> tuple[Numbers, Numbers]:
    """A view that is the same for all eight flips and quarter turns, and the affine map back.

    The light's centre of mass is put to the lower right, nearer to the horizontal axis. This
    makes the count independent of how the image was stored, at an eighth of the cost of averaging.
    """
    back = np.eye(3)
    moments = []
    for axis in (0, 1):
        profile = image.mean(axis=axis, dtype=np.float64)
        moments.append(np.mean((profile - profile.mean()) * np.linspace(-1, 1, len(profile))))
        if moments[axis] < 0:
            back[axis] = -back[axis] + (0, 0, len(profile) - 1)
    image = image[:: int(back[1, 1]), :: int(back[0, 0])]
    if abs(moments[0]) < abs(moments[1]):
        image, back = image.T, back[:, [1, 0, 2]]
    return image, back[:2]


def rescaling(before: tuple[int, ...], after: tuple[int, ...]) -> Numbers:
    """The affine map from the points of an image of one shape to those of its resized copy."""
    y, x = np.divide(after, before)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])
