"""Finds stretches of drops' rims in one picture: sharp, circular edges that are darker inside."""

from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.printing.optics import from_middle

_WORKING_SIDE_PX, _WORKING_RADIUS_PX = 120, 40
_RADII = (0.5, 2)
"""As multiples of the expected radius. A spheroid is far rounder, and a scratch straighter."""
_CIRCLES, _MOST_POINTS, _MOST_ARCS = 64, 300, 9
_OFF_PX, _ALIGNED = 1.5, 0.93


@dataclass(frozen=True)
class Arc:
    """The circle's centre is `point + radius * inward`, which holds with a better radius too."""

    point: complex
    """The mean of its points."""
    inward: complex
    """The mean of its unit normals: of length 1 for a short arc, and 0 for a whole circle."""
    radius: float


def find_arcs(picture: Numbers, radius_px: float, *, bright: bool = False) -> list[Arc]:
    """In pixels, to the right and upwards from the picture's middle."""
    side_px = min(picture.shape)
    shrink = max(1, int(min(side_px / _WORKING_SIDE_PX, radius_px / _WORKING_RADIUS_PX)))
    points, normals = _edges(picture, shrink)
    normals, radius = -normals if bright else normals, radius_px / shrink
    fewest = min(0.55 * side_px / shrink, 2 * radius)
    rng, arcs = np.random.default_rng(0), []
    for _ in range(_MOST_ARCS):
        if len(points) < fewest:
            break
        own = _on_best_circle(points, normals, radius, rng)
        if own.sum() < fewest / 3:
            break
        for _ in range(3):
            centre, found = _fit(points[own])
            if (closer := _on_circle(points, normals, centre, found)).sum() < 3:
                break
            own = closer
        if own.sum() >= fewest and _RADII[0] < found / radius < _RADII[1]:
            inward = centre - points[own]
            mean_point, mean_inward = points[own].mean(), (inward / abs(inward)).mean()
            arcs.append(Arc(complex(mean_point) * shrink, complex(mean_inward), found * shrink))
        points, normals = points[~own], normals[~own]
    return arcs


def _edges(picture: Numbers, shrink: int) -> tuple[Numbers, Numbers]:
    """Each edge's place, and the unit vector towards its dark side, in the shrunken picture."""
    rows, columns = (side // shrink for side in picture.shape)
    whole = picture[: rows * shrink, : columns * shrink]
    small = cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
    smooth = cv2.GaussianBlur(small, (0, 0), 1.5)
    gain = 200 / max(float(smooth.max()), 20)
    dx, dy = (gain * cv2.Sobel(smooth, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    edges = cv2.Canny(dx.astype(np.int16), dy.astype(np.int16), 20, 40, L2gradient=True)
    y, x = np.nonzero(edges[2:-2, 2:-2])
    y, x = y + 2, x + 2
    darker = -dx[y, x] + 1j * dy[y, x]
    corner = from_middle((shrink - 1) / 2, (shrink - 1) / 2, picture.shape) / shrink
    return corner + x - 1j * y, darker / abs(darker)


def _on_best_circle(
    points: Numbers, normals: Numbers, radius: float, rng: np.random.Generator
) -> Numbers:
    """Of circles through three points each. The two others are near the first and face its way."""
    some = rng.permutation(len(points))[:_MOST_POINTS]
    places, ways = points[some], normals[some]
    first = rng.integers(len(some), size=_CIRCLES)
    guesses = places + radius * ways
    alike = abs(guesses[first, None] - guesses) < 0.5 * radius
    ranks = np.argpartition(alike * rng.random(alike.shape), -2)[:, -2:]
    a, (b, c) = places[first], places[ranks].T
    with np.errstate(divide="ignore", invalid="ignore"):
        w = (c - a) / (b - a)
        centres = a + (b - a) * (w - abs(w) ** 2) / (2j * w.imag)
    # Three points in a line stand for a straight edge, which is a very large circle.
    centres = np.where(np.isfinite(centres), centres, a + 1e3 * radius * ways[first])
    radii = abs(centres - a)
    best = _on_circle(places, ways, centres[:, None], radii[:, None]).sum(axis=1).argmax()
    return _on_circle(points, normals, centres[best], radii[best])


def _on_circle(
    points: Numbers, normals: Numbers, centre: complex | Numbers, radius: float | Numbers
) -> Numbers:
    inward = centre - points
    distance = abs(inward)
    # A real drop is not quite round, which tells the more, the more of it is seen.
    slack = _OFF_PX + 0.5 * (radius < 2 * _WORKING_RADIUS_PX)
    return (abs(distance - radius) < slack) & ((inward * normals.conj()).real > _ALIGNED * distance)


def _fit(points: Numbers) -> tuple[complex, float]:
    """Taubin's fit, which unlike the plainest does not shrink a short arc's radius."""
    middle = points.mean()
    z = points - middle
    squares = abs(z) ** 2
    scale = 2 * np.sqrt(squares.mean())
    terms = np.column_stack([(squares - squares.mean()) / scale, z.real, z.imag])
    a, b, c = np.linalg.eigh(terms.T @ terms)[1][:, 0]
    centre = -complex(b, c) * scale / (2 * (a or 1e-9))
    return complex(middle + centre), float(np.sqrt(abs(centre) ** 2 + squares.mean()))
