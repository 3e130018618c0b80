"""Where the cells come to lie in the dome."""

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.counting.simulator.settings import Settings

_TRIES = 40


def seed(radii_px: Floats, rng: np.random.Generator, settings: Settings) -> Floats:
    """Cells × (x, y, height) in pixels, from the middle of the dome's base."""
    count = len(radii_px)
    joining = count / (count + settings.clumping)
    places = np.empty((count, 3))
    for index, radius in enumerate(radii_px):
        others, reach = places[:index], radii_px[:index] + radius
        joins = index > 0 and rng.random() < joining
        for _ in range(_TRIES):
            if joins:
                host = rng.integers(index)
                way = rng.normal(size=(8, 3)) * (1, 1, settings.flattening)
                way /= np.linalg.norm(way, axis=1, keepdims=True)
                tried = others[host] + way * settings.contact * reach[host]
            else:
                tried = _anywhere(8, rng, settings)
            gaps = ((tried[:, None] - others) / reach[:, None]) ** 2
            from_above = gaps[..., 0] + gaps[..., 1]
            free = (from_above >= settings.nearest**2) & (
                from_above + gaps[..., 2] >= (0.95 * settings.contact) ** 2
            )
            inside = np.hypot(tried[:, 0], tried[:, 1]) <= settings.dome_radius * settings.side_px
            if (fits := free.all(axis=1) & inside).any():
                break
        places[index] = tried[fits.argmax()]
    return places


def _anywhere(count: int, rng: np.random.Generator, settings: Settings) -> Floats:
    """Evenly through a paraboloid, which a shallow drop nearly is."""
    out = 1 - np.sqrt(rng.random(count))
    angle = rng.uniform(0, 2 * np.pi, count)
    distance = np.sqrt(out) * settings.dome_radius * settings.side_px
    height = rng.random(count) * (1 - out) * settings.dome_height * settings.diameter_px
    return np.stack([distance * np.cos(angle), distance * np.sin(angle), height], axis=1)
