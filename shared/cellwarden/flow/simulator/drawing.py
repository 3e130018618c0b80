"""Draws a sample's particles and cuts each out, as the instrument does."""

from collections.abc import Iterator, Mapping

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.particles import Particles
from cellwarden.flow.simulator.bodies import bodies
from cellwarden.flow.simulator.conditions import Conditions
from cellwarden.flow.simulator.kinds import CELLS, KINDS, traits
from cellwarden.flow.simulator.optics import UM_PER_PX, image

_AT_ONCE = 64
"""Their arrays stay in the processor's cache."""
_MARGIN_PX = 6
_IDEAL = Conditions()


def particles(
    mix: Mapping[str, float],
    count: int,
    rng: np.random.Generator,
    conditions: Conditions = _IDEAL,
) -> tuple[Particles, Numbers]:
    """Grey crops in random order, and the name of each one's kind.

    `mix` gives the kinds' chances, which need not add up to 1.
    """
    if unknown := sorted(set(mix) - set(KINDS)):
        raise InputError(f"the simulator has no '{unknown[0]}'; it has {', '.join(KINDS)}")
    chances = np.array(list(mix.values()), float)
    if not (np.isfinite(chances).all() and chances.sum() > 0 and chances.min() >= 0):
        raise InputError("a mix needs a share above 0, and none below")
    kinds = rng.choice(list(mix), count, p=chances / chances.sum())
    crops: dict[int, Numbers] = {}
    diameters_um = np.empty(count)
    for kind in mix:
        scale = conditions.cell_size if kind in (*CELLS, "aggregate") else 1
        rows = np.flatnonzero(kinds == kind)
        for start in range(0, len(rows), _AT_ONCE):
            some = rows[start : start + _AT_ONCE]
            drawn = bodies(traits(kind), len(some), rng, scale)
            pixels = image(drawn.density, drawn.phase, conditions, rng)
            crops.update(zip(some.tolist(), _cut(pixels, drawn.inside, rng), strict=True))
            area_px = np.count_nonzero(drawn.inside, axis=(1, 2)).clip(1)
            diameters_um[some] = 2 * UM_PER_PX * np.sqrt(area_px / np.pi)
    return Particles([crops[row] for row in range(count)], diameters_um, UM_PER_PX), kinds


def _cut(pixels: Numbers, inside: Numbers, rng: np.random.Generator) -> Iterator[Numbers]:
    """Each mask's box and a margin. A threshold finds an edge only to within a pixel."""
    count, side, _ = pixels.shape
    middle = np.arange(side) == side // 2
    filled = np.stack([inside.any(axis=2), inside.any(axis=1)], axis=1) | middle
    margins = _MARGIN_PX + rng.integers(-1, 1, (2, count, 2))
    starts = (filled.argmax(axis=2) - margins[0]).clip(0).tolist()
    ends = (side - filled[..., ::-1].argmax(axis=2) + margins[1]).tolist()
    for whole, (top, left), (bottom, right) in zip(pixels, starts, ends, strict=True):
        yield whole[top:bottom, left:right].copy()
