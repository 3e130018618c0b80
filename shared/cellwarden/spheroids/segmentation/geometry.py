"""Measures of an outline: a polygon, as corners × 2 of x and y."""

from typing import NamedTuple

import cv2
import numpy as np

from cellwarden.arrays import Numbers


class Geometry(NamedTuple):
    x_px: float
    y_px: float
    area_px: float
    diameter_px: float
    volume_px3: float
    perimeter_px: float
    circularity: float
    solidity: float
    aspect_ratio: float


def geometry(outline: Numbers) -> Geometry:
    moments = cv2.moments(outline)
    area, perimeter = moments["m00"], cv2.arcLength(outline, True)
    centre = np.array([moments["m10"], moments["m01"]]) / area
    spreads, axes = np.linalg.eigh(
        [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    )
    away, along = ((outline - centre) @ axes).T
    # Each side's half turn gives ½π∫r² dl, by Green's theorem, exact for straight edges.
    cubes, rise = np.abs(away) ** 3, np.roll(away, -1) - away
    is_level = np.abs(rise) < 1e-6
    squares = (np.roll(cubes, -1) - cubes) / (3 * np.where(is_level, 1, rise))
    squares = np.where(is_level, away * np.abs(away), squares)
    return Geometry(
        x_px=float(centre[0]),
        y_px=float(centre[1]),
        area_px=area,
        diameter_px=2 * (area / np.pi) ** 0.5,
        volume_px3=float(np.pi / 2 * abs(squares @ (np.roll(along, -1) - along))),
        perimeter_px=perimeter,
        circularity=4 * np.pi * area / perimeter**2,
        solidity=min(area / cv2.contourArea(cv2.convexHull(outline)), 1),
        aspect_ratio=float(np.sqrt(spreads[1] / spreads[0])),
    )
