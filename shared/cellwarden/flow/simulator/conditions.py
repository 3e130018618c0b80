"""What differs from one run to the next."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Conditions:
    focus_um: float = 0
    """From the focal plane to the middle of the stream."""
    brightness: float = 175
    """The background's grey level, of 255."""
    contrast: float = 1
    """As the condenser's aperture sets it."""
    slant: float = 0
    """A lamp off the axis lights one side of each particle and shades the other."""
    cell_size: float = 1
    """Cultures differ a little in their cells' mean diameter."""


def usual_conditions(rng: np.random.Generator) -> Conditions:
    """Those of a run in which nothing is wrong."""
    return Conditions(
        focus_um=rng.normal(0, 2),
        brightness=rng.normal(175, 12),
        contrast=rng.lognormal(0, 0.05),
        slant=rng.normal(0, 0.05),
        cell_size=rng.lognormal(0, 0.02),
    )


def usual_mix(rng: np.random.Generator) -> dict[str, float]:
    """Of a healthy culture: 85 ± 5% of its cells live, and 20 ± 5% of particles are debris."""
    live, dead, apoptotic = rng.dirichlet([42.5, 4, 3.5])
    cells, debris, aggregates = rng.dirichlet([50, 13, 2])
    return {
        "live": cells * live,
        "dead": cells * dead,
        "apoptotic": cells * apoptotic,
        "debris": debris,
        "aggregate": aggregates,
    }
