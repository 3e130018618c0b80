"""One spot, from its cells to the camera's pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells
from cellwarden.counting.simulator import light, seeding
from cellwarden.counting.simulator.settings import CHIP, Settings

_BENCHMARK_SEED = 532
_BENCHMARK_QUALITY = 85


@dataclass(frozen=True)
class Scene:
    pixels: Numbers
    """8-bit grey."""
    cells: Cells
    """The truth. If the dome is wider than the image, some lie outside."""


def spot(count: int, rng: np.random.Generator, settings: Settings = CHIP) -> Scene:
    side = settings.side_px
    sizes = np.exp(np.clip(rng.normal(size=count), -2.5, 2.5) * settings.size_spread)
    radii = sizes * settings.diameter_px / 2
    places = seeding.seed(radii, rng, settings)
    middle = (side - 1) / 2 + rng.uniform(-0.015, 0.015, 2) * side
    cells = Cells.around(places[:, :2] + middle, light.outlines(radii, rng, settings))

    lit = light.of_cells(cells, places[:, 2], rng, settings)
    lit += light.of_surroundings(middle, rng, settings)
    lit *= np.exp(settings.shading * light.clouds(side, side, rng))
    noise = np.sqrt(lit / settings.photons + settings.read_noise**2)
    lit += noise * rng.standard_normal(lit.shape, np.float32)
    grey = np.clip(np.rint(settings.black + settings.exposure * lit), 0, 255)
    return Scene(grey.astype(np.uint8), cells)


def jpeg(pixels: Numbers, quality: int) -> Numbers:
    """The pixels as they come back from a JPEG file."""
    _, stored = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_UNCHANGED))


def benchmark_spot(count: int, index: int) -> Scene:
    """One of the test spots, whose settings and seeds no model is trained or tuned on."""
    scene = spot(count, np.random.default_rng([_BENCHMARK_SEED, count, index]))
    return replace(scene, pixels=jpeg(scene.pixels, _BENCHMARK_QUALITY))
