"""The light of the cells, and of everything that is not a cell."""

import cv2
import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.counting.cells import ANGLES, CORNERS, Cells
from cellwarden.counting.simulator.settings import Settings

_LAYERS = 7


def blurred(image: Numbers, sigma_px: float) -> Numbers:
    if sigma_px <= 4:
        return cv2.GaussianBlur(image, (0, 0), max(sigma_px, 0.01))
    small = cv2.resize(image, None, fx=2 / sigma_px, fy=2 / sigma_px, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), image.shape[::-1])


def clouds(side_px: int, size_px: float, rng: np.random.Generator) -> Numbers:
    """A smooth random field with a variance near 1, whose features are about this large."""
    knots = int(side_px / max(size_px, 1)) + 2
    coarse = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(coarse, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def outlines(radii_px: Floats, rng: np.random.Generator, settings: Settings) -> Floats:
    """Cells × `CORNERS` radii of lumpy ellipses."""
    count = len(radii_px)
    stretch = np.exp(rng.normal(0, settings.elongation, (count, 1)))
    turned = ANGLES - rng.uniform(0, np.pi, (count, 1))
    shapes = (np.cos(turned) ** 2 / stretch + np.sin(turned) ** 2 * stretch) ** -0.5
    for waves in (2, 3, 4):
        depth = rng.normal(0, 2 * settings.lumpiness / waves, (count, 1))
        shapes *= np.exp(depth * np.cos(waves * ANGLES + rng.uniform(0, 2 * np.pi, (count, 1))))
    radii: Floats = shapes * radii_px[:, None]
    return radii


def of_cells(
    cells: Cells, heights_px: Floats, rng: np.random.Generator, settings: Settings
) -> Numbers:
    """Layers from the pillar towards the lens, focused on the middle of the cells."""
    side = settings.side_px
    image = np.zeros((side, side), np.float32)
    if not len(cells):
        return image
    pattern = np.exp(
        settings.texture * clouds(side, 2 * settings.grain * settings.diameter_px, rng)
    )
    brightness = np.exp(np.clip(rng.normal(size=len(cells)), -2.5, 3) * settings.brightness_spread)
    focus = np.median(heights_px)
    for layer in np.array_split(np.argsort(heights_px), min(_LAYERS, len(cells))):
        glow, shadow = np.zeros_like(image), np.zeros_like(image)
        for index in layer:
            window, cover, body = _body(cells.centres[index], cells.outlines[index], settings)
            glow[window] += brightness[index] * body * pattern[window]
            glow[window] /= 1 + settings.opacity * shadow[window] * cover
            shadow[window] = np.maximum(shadow[window], cover)
        distance = np.sqrt(np.mean((heights_px[layer] - focus) ** 2))
        sigma = float(np.hypot(settings.blur_px, settings.defocus * distance))
        image = image * (1 - settings.opacity * blurred(shadow, sigma)) + blurred(glow, sigma)
    return image + settings.haze * blurred(image, 1.2 * settings.diameter_px)


def _body(
    centre: Numbers, outline: Numbers, settings: Settings
) -> tuple[tuple[slice, slice], Numbers, Numbers]:
    """One cell's part of the image, how much of each pixel it covers, and its light there."""
    radii = np.linalg.norm(outline - centre, axis=1)
    left, top = np.clip(centre - radii.max() - 1, 0, settings.side_px).astype(int)
    right, bottom = np.clip(centre + radii.max() + 3, 0, settings.side_px).astype(int)
    x, y = np.arange(left, right) - centre[0], np.arange(top, bottom)[:, None] - centre[1]
    corner = np.arctan2(y, x) * (CORNERS / (2 * np.pi)) % CORNERS
    edge = np.interp(corner, np.arange(CORNERS + 1), np.append(radii, radii[0]))
    distance = np.hypot(x, y)
    cover = np.clip(edge - distance + 0.5, 0, 1)
    out = np.minimum(distance / (edge + 0.5), 1) ** 2
    body = cover * (1 - out) ** settings.doming * (1 + settings.membrane * out**3)
    return (slice(top, bottom), slice(left, right)), cover, body / (1 + settings.membrane / 2)


def of_surroundings(middle: Floats, rng: np.random.Generator, settings: Settings) -> Numbers:
    """The gel's own glow, the pillar's rim, and debris."""
    side, diameter = settings.side_px, settings.diameter_px
    steps = np.arange(side, dtype=np.float32)
    distance = np.hypot(steps - float(middle[0]), steps[:, None] - float(middle[1]))
    pillar = settings.dome_radius * side + diameter
    gel = settings.gel * np.sqrt(np.maximum(1 - (distance / pillar) ** 2, 0))
    ring = 1 / (1 + ((distance - pillar) / (diameter * rng.uniform(0.1, 0.35))) ** 4)
    rim = settings.rim * ring * np.exp(0.5 * clouds(side, side / 4, rng))
    mottling = settings.mottling * np.exp(0.7 * clouds(side, diameter * rng.uniform(1, 5), rng))

    debris = np.zeros((side, side), np.float32)
    for x, y in rng.integers(side, size=(rng.poisson(settings.debris), 2)):
        debris[y, x] += rng.uniform(0.004, 0.035) * diameter**2
    for start in rng.uniform(0, side, (rng.poisson(settings.debris / 10), 2)):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.25, rng.integers(8, 30)))
        path = start + np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0) * diameter / 3
        shine = rng.uniform(0.02, 0.08) * diameter
        cv2.polylines(debris, [path.astype(np.int32)], False, (shine,))
    light: Numbers = gel + rim + mottling + blurred(debris, max(settings.blur_px, diameter / 12))
    return light
