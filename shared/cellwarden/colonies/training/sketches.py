"""Crude scenes in which only the sizes and signs of things are kept, and all else is random.

Learning from them keeps the mask and the detectors from leaning on one simulator's look.
"""

import cv2
import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.colonies.simulator import Scene
from cellwarden.colonies.simulator.canvas import Canvas


def sketch(rng: np.random.Generator, side_um: float = 200, *, empty: bool = False) -> Scene:
    um_per_px = rng.uniform(0.3, 0.5)
    canvas = Canvas((round(side_um / um_per_px),) * 2, um_per_px)
    taken: list[tuple[float, float, float]] = []

    def spread(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    def ovals(per_tile: float, low_um: float, high_um: float) -> Floats:
        """Clear of each other, and of those before them."""
        found = []
        for _ in range(rng.poisson(per_tile * (side_um / 50) ** 2)):
            (x, y), size = rng.uniform(0, side_um, 2), rng.uniform(low_um, high_um)
            others = np.reshape(taken, (-1, 3))
            if (np.hypot(*(others[:, :2] - (x, y)).T) > 0.56 * (others[:, 2] + size) + 0.5).all():
                stretch = rng.uniform(1, 1.7) ** 0.5
                taken.append((x, y, size))
                found.append((x, y, size * stretch, size / stretch, rng.uniform(0, 180)))
        return np.reshape(found, (-1, 5))

    def sometimes(value: float, chance: float = 0.5) -> float:
        return value * (rng.random() < chance)

    outline = canvas.grain(rng.uniform(25, 90), rng) + sometimes(0.1) * canvas.grain(6, rng)
    colony = outline > (np.inf if empty else rng.choice([-np.inf, -0.7, 0.2]))
    body = canvas.blurred(colony.astype(np.float32), spread(0.3, 3))
    stacked = canvas.ovals(ovals(sometimes(0.15, 0.4), 18, 40), rng) * colony
    dead_ovals = ovals(sometimes(spread(0.1, 2) * (0.15 if empty else 1), 0.7), 5, 15)
    dead_ovals[:, 3] = dead_ovals[:, 2] * rng.uniform(0.85, 1)
    dead = canvas.ovals(dead_ovals, rng, 0.2)
    dark = canvas.ovals(ovals(sometimes(spread(0.5, 9), 0.6), 8, 12.5), rng, 0.15) * colony
    smallest_um = rng.uniform(3, 5)
    spots = ovals(sometimes(spread(3, 35), 0.85), smallest_um, min(smallest_um + 2, 6.2))
    width_um = spread(1, 3.8)
    away_um = canvas.distance_um(_lines(sometimes(spread(0.2, 3), 0.7), side_um, rng))
    lines = ((width_um / 2 - away_um) / um_per_px + 0.7).clip(0, 1) * colony
    nucleoli = canvas.ovals(spots, rng, 0.15)
    lines *= (nucleoli == 0) & (dark == 0)

    depth = spread(0.15, 0.7)
    rough = depth * spread(0.02, 0.22)
    look = rough * canvas.grain(spread(0.3, 1.2), rng) + rng.uniform(-0.22, 0.2)
    look += sometimes(depth * spread(0.02, 0.16)) * canvas.grain(spread(1.2, 6), rng)
    around = spots.copy()
    around[:, 2:4] = rng.uniform(8, 13)
    look += sometimes(depth * rng.uniform(-0.2, 0.4)) * canvas.ovals(around, rng)
    sites = rng.uniform(0, side_um, (int((side_um / rng.uniform(12, 25)) ** 2), 2))
    owner = canvas.nearest(sites).astype(np.float32)
    walls = canvas.blurred((cv2.Laplacian(owner, -1) != 0).astype(np.float32), 0.8)
    look += sometimes(depth * rng.uniform(-0.3, 0.2), 0.4) * walls
    look -= depth * canvas.blurred(nucleoli, spread(0.1, 0.9))
    look -= min(depth * rng.uniform(0.55, 1.2), 0.7) * canvas.blurred(dark, spread(0.1, 1.5))
    bright = depth * rng.uniform(0.8, 2)
    look += (bright - look) * canvas.blurred(lines, spread(0.1, 0.6))
    look *= body
    rim = canvas.blurred(body, spread(1, 4))
    look += sometimes(depth * rng.uniform(0.5, 2), 0.7) * 4 * rim * (1 - rim) * (1 - body)
    hidden = (dead > 0) | (stacked > 0)
    cover = canvas.blurred(hidden.astype(np.float32), spread(0.2, 1.5))
    look += cover * (bright * rng.uniform(0.8, 1.4) * (1 + 0.1 * canvas.grain(1.5, rng)) - look)
    cores = dead_ovals[dead_ovals[:, 2] > 9] * (1, 1, 0.5, 0.5, 1)
    look -= sometimes(bright * rng.uniform(0.2, 0.9), 0.3) * canvas.ovals(cores, rng)
    look -= depth * canvas.ovals(ovals(sometimes(spread(0.1, 0.6 if empty else 3)), 1, 1.9), rng)
    look += sometimes(0.02) * canvas.grain(spread(15, 60), rng)
    look -= sometimes(rng.uniform(0, 0.7)) * canvas.blurred(look, 3.5)

    light = canvas.blurred(1 + look, spread(0.1, 0.6))
    light += depth * spread(0.01, 0.2) * rng.standard_normal(canvas.shape, np.float32)
    places = spots[:, :2] / um_per_px
    places = places[colony[tuple(places[:, ::-1].astype(int).clip(0, len(colony) - 1).T)]]
    pixels = (1000 * light).clip(0, 1000 * (1 + bright * rng.uniform(0.8, 3))).astype(np.uint16)
    cracks: Numbers = (lines > 0.5) & ~hidden
    grades = np.zeros(canvas.shape, np.uint8)
    return Scene(pixels, um_per_px, "", colony, grades, places - 0.5, cracks, dark > 0, hidden)


def _lines(per_tile: float, side_um: float, rng: np.random.Generator) -> Floats:
    """Straight or wandering, and free to cross."""
    count = rng.poisson(per_tile * (side_um / 50) ** 2)
    turns = rng.normal(0, rng.choice([0, 0.15, 0.4]), (count, 10)).cumsum(axis=1)
    steps = rng.uniform(1.5, 7, (count, 1)) * np.exp(1j * (turns + rng.uniform(0, 7, (count, 1))))
    points = steps.cumsum(axis=1)
    return np.dstack([points.real, points.imag]) + rng.uniform(0, side_um, (count, 1, 2))
