"""Plain traits of each particle, in which a change can be put into words."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.monitor.portraits import RINGS, parts
from cellwarden.flow.particles import Particles

_FAINTEST = 0.02


@dataclass(frozen=True)
class Traits:
    """A value for each particle. All but the halo are logarithms."""

    brightness: Numbers
    """Of the background."""
    halo: Numbers
    """Just outside the outline: bright on one side of the focal plane, and dark on the other."""
    sharpness: Numbers
    size: Numbers
    irregularity: Numbers
    """Lobes, patches and grains, against the particle's own contrast."""


def traits(particles: Particles, portraits: Numbers) -> Traits:
    size, rings, strengths = parts(portraits)
    contrast = np.log(np.ptp(rings, axis=1) + _FAINTEST)
    steepest = np.log(np.abs(np.diff(rings)).max(axis=1) + _FAINTEST / 10)
    margins = np.array([crop[0].mean() for crop in particles.crops])
    return Traits(
        brightness=np.log(margins.clip(1e-6)),
        halo=rings[:, np.abs(RINGS - 1.25) < 0.1].mean(axis=1),
        sharpness=steepest - size - contrast,
        size=size,
        irregularity=strengths[:, 1:4, 2:].mean(axis=(1, 2)) - contrast,
    )
