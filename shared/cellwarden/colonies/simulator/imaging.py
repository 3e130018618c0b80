"""From cells to a phase-contrast image.

Objects add to one map of darkness. Phase contrast loses its coarse part, which makes the halos.
"""

import cv2
import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.colonies.simulator.canvas import Canvas
from cellwarden.colonies.simulator.conditions import Conditions, Microscope
from cellwarden.colonies.simulator.scene import Scene
from cellwarden.colonies.simulator.tissue import grow

_FINEST_UM = 0.4
_HALO_UM = 3.5


def photograph(
    conditions: Conditions, rng: np.random.Generator, layout: np.random.Generator | None = None
) -> Scene:
    """Equal `layout`s give the same colonies and patches, as on two days of one culture."""
    line, scope = conditions.line, conditions.microscope
    shape = (
        round(conditions.size_um[0] / scope.um_per_px),
        round(conditions.size_um[1] / scope.um_per_px),
    )
    fine = scope.um_per_px / max(_FINEST_UM, scope.um_per_px / 2.5)
    canvas = Canvas((round(shape[0] * fine), round(shape[1] * fine)), scope.um_per_px / fine)
    tissue = grow(conditions, layout or rng, rng)

    owner = canvas.nearest(tissue.centres)
    filled = canvas.blurred(tissue.alive[owner].astype(np.float32), 3)
    colony = filled + 0.4 * filled * (1 - filled) * canvas.grain(3, rng) > 0.5
    body = colony.astype(np.float32)
    nuclei, dark = canvas.ovals(tissue.nuclei, rng), canvas.ovals(tissue.differentiating, rng, 0.2)
    nucleoli = canvas.ovals(tissue.nucleoli, rng, 0.2)
    half_um = line.crack_um / 2 * (1 + 0.25 * canvas.grain(5, rng))
    cracks = ((half_um - canvas.distance_um(tissue.cracks)) / canvas.um_per_px + 0.5).clip(0, 1)
    cracks *= (dark == 0) & (nucleoli == 0)
    inward_um = canvas.distance_um(tissue.borders)
    borders = np.exp(-(np.minimum(inward_um / 0.8, 5) ** 2)) * (1 + 0.5 * canvas.grain(3, rng))

    granules = canvas.grain(0.45, rng) + 0.7 * canvas.grain(1.1, rng)
    darkness = line.granularity * granules * (1 - 0.35 * nuclei)
    darkness += rng.normal(0.04, 0.04, len(tissue.centres)).astype(np.float32)[owner]
    darkness += 0.1 * np.tanh(inward_um / 3) + 0.04 * canvas.grain(5, rng)
    vesicles = canvas.ovals(_strewn(conditions, 1500, (1, 2.2), rng), rng, 0.5)
    organelles = canvas.ovals(_strewn(conditions, 3000, (0.9, 1.9), rng), rng, 0.5)
    darkness += (0.3 * organelles - 0.5 * vesicles) * (1 - nuclei) * (dark == 0)
    darkness += line.nucleus_darkness * nuclei + line.nucleolus_darkness * nucleoli
    darkness += line.differentiating_darkness * canvas.blurred(dark, 0.5)
    darkness -= line.border_brightness * borders
    darkness -= line.crack_brightness * cracks * (1 + 0.2 * canvas.grain(4, rng))
    darkness *= body
    darkness += 0.8 * (body - canvas.blurred(body, 1.5))

    bright, look = _confounders(canvas, body, conditions, rng)
    cover = canvas.blurred(bright.astype(np.float32), 0.6)
    darkness += cover * (look - darkness) + _dish(canvas, conditions, rng)

    def sampled(mask: Numbers) -> Numbers:
        return np.asarray(cv2.resize(mask.astype(np.float32), shape[::-1]) > 0.5)

    shown = colony & ~bright
    spots = tissue.nucleoli[:, :2] / canvas.um_per_px
    spots = spots[((spots >= 0) & (spots < canvas.shape[::-1])).all(axis=1)]
    spots = spots[shown[spots[:, 1].astype(int), spots[:, 0].astype(int)]]
    grades = tissue.grades.astype(np.uint8)[owner]
    return Scene(
        _exposed(darkness, canvas, shape, scope, rng),
        scope.um_per_px,
        line.name,
        sampled(colony),
        cv2.resize(grades, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT),
        spots / fine - 0.5,
        sampled(cracks * shown),
        sampled((dark > 0) & shown),
        sampled(bright),
    )


def _strewn(
    conditions: Conditions, per_mm2: float, sizes_um: tuple[float, float], rng: np.random.Generator
) -> Floats:
    count = rng.poisson(per_mm2 * conditions.microscope.dirt * np.prod(conditions.size_um) / 1e6)
    places, sizes = rng.random((count, 2)) * conditions.size_um[::-1], rng.uniform(*sizes_um, count)
    short = sizes * rng.uniform(0.8, 1, count)
    return np.column_stack([places, sizes, short, rng.uniform(0, 180, count)])


def _confounders(
    canvas: Canvas, body: Numbers, conditions: Conditions, rng: np.random.Generator
) -> tuple[Numbers, Numbers]:
    """Where dead cells and stacked regions hide what is under them, and their darkness."""
    dead = canvas.ovals(_strewn(conditions, 70, (6, 14), rng), rng, 0.25)
    heaps = canvas.blurred(canvas.ovals(_strewn(conditions, 8, (25, 55), rng), rng), 4)
    stacked = heaps * body * (1 + 0.2 * canvas.grain(3, rng)) > 0.5
    look = np.where(dead > 0, -0.85 * dead, -0.55) + 0.14 * canvas.grain(1.3, rng)
    return (dead > 0) | stacked, look


def _dish(canvas: Canvas, conditions: Conditions, rng: np.random.Generator) -> Numbers:
    """Debris, scratches in the plastic, and the coating's mottle."""
    specks = canvas.ovals(_strewn(conditions, 150, (1, 2.2), rng), rng, 0.4)
    starts = _strewn(conditions, 20, (40, 300), rng)
    along = starts[:, 2] * np.exp(1j * np.radians(starts[:, 4] / 6 + rng.uniform(0, 180)))
    ends = starts[:, :2] + np.column_stack([along.real, along.imag])
    away_um = canvas.distance_um(np.stack([starts[:, :2], ends], axis=1))
    scratches = rng.uniform(-0.08, 0.08) * np.exp(-(np.minimum(away_um / 0.9, 5) ** 2))
    return np.asarray(0.6 * specks + scratches + 0.008 * canvas.grain(1.5, rng))


def _exposed(
    darkness: Numbers,
    canvas: Canvas,
    shape: tuple[int, int],
    scope: Microscope,
    rng: np.random.Generator,
) -> Numbers:
    darkness = darkness - scope.halo * canvas.blurred(darkness, _HALO_UM)
    light: Numbers = canvas.blurred(
        np.exp(-scope.contrast * darkness, dtype=np.float32), scope.blur_um
    )
    way = cv2.INTER_AREA if shape[0] < canvas.shape[0] else cv2.INTER_CUBIC
    light = cv2.resize(light, shape[::-1], interpolation=way)
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) - rng.uniform(-0.5, 0.5) for side in shape)
    light = light * np.exp(-scope.unevenness * (y[:, None] ** 2 + x**2))
    deviation = scope.noise * 0.5 / min(scope.um_per_px, 0.7)
    light += deviation * np.sqrt(light.clip(0)) * rng.standard_normal(shape, np.float32)
    return np.asarray(np.rint(scope.background * light).clip(0, 2**16 - 1), np.uint16)
