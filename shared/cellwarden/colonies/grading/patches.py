"""A tile's pixels at one size and contrast, whatever the microscope."""

import cv2
import numpy as np

from cellwarden.arrays import Numbers

SIDE_PX = 48
"""About 1 µm a pixel, which every image that can be graded resolves."""
_MIDDLE, _LEVELS_IN_A_DEVIATION = 112, 20
"""Halos and cracks reach further from the mean than anything dark does."""


def patch(pixels: Numbers) -> Numbers:
    """Eight bits, scaled by the tile's own mean and deviation.

    Neither exposure, nor a camera's offset, nor the rest of the image then changes it.
    """
    single = pixels.astype(np.float32, copy=False)
    small = cv2.resize(single, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    mean, deviation = (float(own[0, 0]) for own in cv2.meanStdDev(small))
    gain = _LEVELS_IN_A_DEVIATION / deviation if np.ptp(single) and deviation else 0
    return np.rint((small - mean) * gain + _MIDDLE).clip(0, 255).astype(np.uint8)


def in_deviations(patches: Numbers) -> Numbers:
    """Patches as single-precision numbers around zero."""
    return (patches.astype(np.float32) - _MIDDLE) / _LEVELS_IN_A_DEVIATION
