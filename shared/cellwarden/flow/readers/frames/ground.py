"""What a frame would show without its particles."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cellwarden.arrays import Numbers
from cellwarden.flow.readers.sizing import grey

_SMALLEST_STEP_PX, _SMALLEST_STEP_UM, _STEPS_ACROSS = 12, 12, 32
_STEPS = 5
"""The ground is a median over this many steps, so a particle may be about three steps wide."""
_LINE_STEPS = 7
_SMOOTHING_PX = 0.8
_LINE_SLACK = 0.75
"""A line's remains, as a share of its contrast, where it is tilted or uneven."""
_SIGMAS = 4.0
_FAINTEST = 0.06
"""Of the ground's brightness."""


@dataclass(frozen=True)
class Relief:
    heights: Numbers
    """Each pixel's difference from the ground."""
    floor: Numbers
    """The least difference that shows a particle."""


def relief(frame: Numbers, um_per_px: float | None = None) -> Relief:
    """Takes out uneven light, and the straight lines of a channel's walls or a chamber's grid."""
    image = cv2.GaussianBlur(grey(frame), (0, 0), _SMOOTHING_PX)
    height, width = image.shape
    wanted_px = min(_SMALLEST_STEP_UM / (um_per_px or 1), min(image.shape) / _STEPS)
    step_px = max(min(image.shape) / _STEPS_ACROSS, _SMALLEST_STEP_PX, wanted_px)
    rows, columns = (max(round(side / step_px), 1) for side in image.shape)
    coarse = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    ground = cv2.resize(cv2.medianBlur(coarse, _STEPS), (width, height))
    heights: Numbers = image - ground
    slack: Numbers = np.zeros_like(image)
    for axis, size in enumerate(((width, rows), (columns, height))):
        coarse = cv2.resize(heights, size, interpolation=cv2.INTER_AREA)
        lines = cv2.resize(_running_median(coarse, axis), (width, height))
        heights -= lines
        slack += cv2.dilate(np.abs(lines), np.ones((3, 3), np.uint8))
    noise = 1.48 * float(np.median(np.abs(heights[::3, ::3])))
    # Without noise, as in a black background, rounding must not pass for particles.
    least = max(_SIGMAS * noise, 1.0 if frame.dtype.kind in "ui" else 1e-3 * np.ptp(image), 1e-30)
    return Relief(heights, np.maximum(_FAINTEST * ground, least) + _LINE_SLACK * slack)


def _running_median(coarse: Numbers, axis: int) -> Numbers:
    """The window stays inside at the ends, where a mirrored particle would pass for a line."""
    length = coarse.shape[axis]
    if length < _LINE_STEPS:
        return np.zeros_like(coarse)
    middles = np.sort(sliding_window_view(coarse, _LINE_STEPS, axis))[..., _LINE_STEPS // 2]
    return middles.take(np.arange(length) - _LINE_STEPS // 2, axis, mode="clip")
