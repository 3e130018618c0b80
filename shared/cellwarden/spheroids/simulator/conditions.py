"""Cell lines, and what the drops of one lid have in common."""

from dataclasses import dataclass

import numpy as np

UM_PER_PX = 4.0
SHAPE = (320, 400)
"""Rows and columns."""
_OWN_SPREAD = 0.2
"""Of one spheroid's viability about its pool's, in units of √(v(1 − v))."""


@dataclass(frozen=True)
class Line:
    diameter_um: float
    """Of one ball of all the 30,000 cells in a drop."""
    cell_um: float
    balls: tuple[int, int]
    """How many linked balls the cells form, at least and at most."""
    roughness: float
    """Of a healthy outline, as a share of the radius."""


LINES = {
    "mIMCD3": Line(450, 15, (1, 1), 0.015),
    "HCT116": Line(490, 14, (1, 1), 0.035),
    "HEK293T": Line(430, 14, (3, 5), 0.04),
    "HEp2": Line(420, 17, (4, 7), 0.05),
}


@dataclass(frozen=True)
class Conditions:
    """One day's culture and one session at the camera. The defaults are a typical day's."""

    line: str = "mIMCD3"
    bright: bool = False
    """Whether the spheroid is lit from the side, and so brighter than its ground."""
    size: float = 1
    opacity: float = 0.6
    """The optical density through the middle of a healthy spheroid."""
    frailty: float = 0
    """How much worse this culture looks than it is, in shares of the cells."""
    ground: float = 180
    """The grey level of the light."""
    unevenness: float = 0.08
    blur_px: float = 0.8
    noise: float = 2.5
    """In grey levels, at the level of the light."""
    specks: float = 6
    """The mean number of bits of debris in view."""
    rim: float = 0.4
    """How much light is lost where the drop curves away, in the corners."""
    um_per_px: float = UM_PER_PX
    shape: tuple[int, int] = SHAPE


def usual_conditions(
    rng: np.random.Generator, line: str = "mIMCD3", *, bright: bool = False
) -> Conditions:
    """Those of a new pool."""
    return Conditions(
        line=line,
        bright=bright,
        size=rng.lognormal(0, 0.1),
        opacity=rng.lognormal(np.log(0.6), 0.4),
        frailty=rng.normal(0, 0.02),
        ground=rng.uniform(135, 205),
        unevenness=rng.uniform(0.03, 0.12),
        blur_px=rng.uniform(0.6, 1.1),
        noise=rng.uniform(1.5, 4),
        specks=rng.lognormal(np.log(6), 0.7),
        rim=rng.uniform(0, 0.8),
    )


def own_viability(pooled: float, rng: np.random.Generator) -> float:
    """One spheroid's share of live cells, where cytometry of its whole pool would find `pooled`."""
    if not 0 < pooled < 1:
        return float(np.clip(pooled, 0, 1))
    weight = 1 / _OWN_SPREAD**2 - 1
    return float(rng.beta(pooled * weight, (1 - pooled) * weight))
