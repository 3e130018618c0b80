"""A bright-field microscope with a 10× objective, and its camera."""

from functools import cache

import numpy as np
from scipy import fft

from cellwarden.arrays import Numbers
from cellwarden.flow.simulator.conditions import Conditions

UM_PER_PX = 0.7
_WAVELENGTH_UM = 0.55 / 1.33
_STREAM_UM = 6
"""The standard deviation of the particles' depth."""
_DEFOCUS_UM = np.linspace(-60, 60, 481)
_SHARPEST_UM = 0.42
_BLUR_PER_UM = 0.055
_ELECTRONS_PER_LEVEL = 30


def image(
    density: Numbers, phase: Numbers, conditions: Conditions, rng: np.random.Generator
) -> Numbers:
    """8-bit images, each at its own depth and in its own flash.

    By the weak-object transfer function, the light's logarithm has the spectrum
    (−D cos χ + Φ sin χ) · blur, with χ = π λ z f², for density D, phase Φ and defocus z.
    """
    count, side, _ = density.shape
    defocus_um = rng.normal(conditions.focus_um, _STREAM_UM, count)
    steps = np.searchsorted(_DEFOCUS_UM[:-1], defocus_um)
    absorbed, refracted, sideways = _transfer(side)
    spectrum = fft.rfft2(phase) * (refracted[steps] + conditions.slant * sideways[steps])
    spectrum -= fft.rfft2(density) * absorbed[steps]
    contrast = fft.irfft2(spectrum, (side, side)) * np.float32(conditions.contrast)
    flash = conditions.brightness * rng.lognormal(0, 0.015, (count, 1, 1))
    # A focused spot can gather only so much light.
    light = np.exp(contrast / (1 + 2 * contrast.clip(0))) * flash.astype(np.float32)
    light += np.sqrt(light / _ELECTRONS_PER_LEVEL) * rng.standard_normal(light.shape, np.float32)
    pixels: Numbers = (light + 0.5).clip(0, 255).astype(np.uint8)
    return pixels


@cache
def _transfer(side: int) -> tuple[Numbers, Numbers, Numbers]:
    """Defocus × frequencies: for density, for phase, and for phase under a slanted lamp."""
    across = fft.rfftfreq(side, UM_PER_PX)
    squared = fft.fftfreq(side, UM_PER_PX)[:, None] ** 2 + across**2
    defocus_um = _DEFOCUS_UM[:, None, None]
    chi = np.pi * _WAVELENGTH_UM * defocus_um * squared
    blur = np.exp(-2 * np.pi**2 * (_SHARPEST_UM**2 + (_BLUR_PER_UM * defocus_um) ** 2) * squared)
    return (
        (blur * np.cos(chi)).astype(np.float32),
        (blur * np.sin(chi)).astype(np.float32),
        (blur * 2j * across).astype(np.complex64),
    )
