"""The diameter of a particle that no instrument has measured."""

import math

import cv2
import numpy as np

from cellwarden.arrays import Numbers

_EDGE = 0.3
"""Of a particle's strongest contrast."""
_SIGMAS = 4


def grey(pixels: Numbers) -> Numbers:
    """In single precision."""
    values = pixels.astype(np.float32)
    return cv2.cvtColor(values, cv2.COLOR_RGB2GRAY) if values.ndim == 3 else values


def mean_width_px(outline: Numbers) -> float:
    """Over all directions, as a FlowCam's ESD is: by Cauchy, the convex perimeter over π."""
    return cv2.arcLength(cv2.convexHull(outline), closed=True) / math.pi + 0.5


def diameter_px(crop: Numbers) -> float:
    """Of the particle in the middle of a crop, be it darker or brighter than the rim."""
    image = cv2.blur(grey(crop), (3, 3))
    rim = np.concatenate((image[0], image[-1], image[:, 0], image[:, -1]))
    rim.sort()
    count, (height, width) = len(rim), image.shape
    contrast = np.abs(image - rim[count // 2])
    middle = contrast[height // 4 : height - height // 4, width // 4 : width - width // 4]
    # A normal distribution's quartiles lie 1.35 σ apart.
    noise = (rim.item(3 * count // 4) - rim.item(count // 4)) / 1.35
    peak = cv2.minMaxLoc(middle)[1]
    edge = min(max(_EDGE * peak, _SIGMAS * noise), 0.7 * peak)
    inside = (contrast > edge).view(np.uint8)
    outlines = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(outlines) > 1:
        # A pale cell breaks into pieces, and a neighbour may reach into the crop.
        outlines = [o for o in outlines if _is_central(o, width, height)] or outlines
    return mean_width_px(np.concatenate(outlines)) if outlines else 0


def _is_central(outline: Numbers, width: int, height: int) -> bool:
    x, y, across, down = cv2.boundingRect(outline)
    return abs(2 * x + across - width) < 0.6 * width and abs(2 * y + down - height) < 0.6 * height
