"""Finds the particles in a frame's relief."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.readers.sizing import mean_width_px

SMALLEST_PX = 6
_PEAK = 2.0
"""Somewhere a particle stands this many times higher than the floor."""
_EDGE = 0.2
"""Of its own peak. So a bright particle's glow does not add to its size."""
_LONGEST = 3.0
_THIN_PX, _FIBRE_PEAK = 8, 3.5
"""What is long, thin and fainter than this is a scratch, or the remains of a line."""
_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_THREAD = np.ones((3, 3), np.uint8)


class Spot(NamedTuple):
    x: float
    y: float
    diameter_px: float
    extent_px: int
    """The longer side of its box."""
    cut: bool
    """By the frame's edge."""


def find_spots(contrast: Numbers, floor: Numbers) -> Iterator[Spot]:
    """Particles that touch are one, as they are to a FlowCam."""
    height, width = contrast.shape
    for patch in _outlines(contrast > floor):
        left, top, across, down = cv2.boundingRect(patch)
        if max(across, down) < SMALLEST_PX:
            continue
        box = np.s_[top : top + down, left : left + across]
        inside = np.zeros((down, across), np.uint8)
        cv2.drawContours(inside, [patch], -1, 1, cv2.FILLED, offset=(-left, -top))
        own = contrast[box] * inside
        standing = own / floor[box]
        for outline in _outlines(own > np.maximum(floor[box], _EDGE * own.max())):
            x, y, w, h = cv2.boundingRect(outline)
            thin, long = sorted(cv2.minAreaRect(outline)[1])
            peak = _FIBRE_PEAK if long > _LONGEST * thin and thin < _THIN_PX else _PEAK
            diameter_px = mean_width_px(outline)
            if diameter_px < SMALLEST_PX or standing[y : y + h, x : x + w].max() < peak:
                continue
            x, y = x + left, y + top
            cut = not (x and y and x + w < width and y + h < height)
            yield Spot(x + w / 2, y + h / 2, diameter_px, max(w, h), cut)


def _outlines(inside: Numbers) -> Sequence[Numbers]:
    """A cell's bright middle and dark rim are joined, and threads between particles are cut."""
    edge = len(_GAP)
    mask = cv2.copyMakeBorder(inside.view(np.uint8), edge, edge, edge, edge, cv2.BORDER_CONSTANT)
    mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _GAP), cv2.MORPH_OPEN, _THREAD)
    return cv2.findContours(
        mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(-edge, -edge)
    )[0]
