"""Describes a particle's image in a way that its position and its turn do not change.

A network that saw plain pixels would spend most of a small latent space on which way each
particle happened to face.
"""

import cv2
import numpy as np
from scipy import fft

from cellwarden.arrays import Numbers
from cellwarden.flow.framing import Framing
from cellwarden.flow.particles import Particles
from cellwarden.flow.tiles import tiles

RINGS = np.linspace(0.1, 1.5, 15, dtype=np.float32)
"""As shares of the particle's own radius."""
_ZONES = 5
"""Of neighbouring rings."""
_SPOKES = 32
_BANDS = (1, 2, 3, 5, 9)
"""The first harmonic of each: lopsided, oval, lobed, patchy, grainy."""
_FLOOR = 0.02
"""About the camera's noise, in a tile's units. Fainter patterns are all alike."""
_AT_ONCE = 256


def portraits(particles: Particles, framing: Framing) -> Numbers:
    """Particles × values: the radius's logarithm, each ring's mean in each colour, and the
    logarithm of each band's strength around each zone. There must be a particle."""
    starts = range(0, len(particles), _AT_ONCE)
    return np.concatenate(
        [_portraits(tiles(particles[start : start + _AT_ONCE], framing)) for start in starts]
    )


def parts(portraits: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Each particle's log radius, its rings in grey, and its strengths as zones × bands."""
    count, last = len(portraits), -_ZONES * len(_BANDS)
    rings = portraits[:, 1:last].reshape(count, -1, len(RINGS)).mean(axis=1)
    return portraits[:, 0], rings, portraits[:, last:].reshape(count, _ZONES, len(_BANDS))


def _portraits(squares: Numbers) -> Numbers:
    count, channels, side, _ = squares.shape
    x, y, radius = _outline(squares.mean(axis=1))
    angles = np.arange(_SPOKES, dtype=np.float32) * np.float32(2 * np.pi / _SPOKES)
    across, down = (np.outer(RINGS, wave(angles)).ravel() for wave in (np.cos, np.sin))
    # The tiles are sampled as one tall image.
    tops = side * np.arange(count, dtype=np.float32)[:, None]
    columns = (x + radius * across).clip(0, side - 1)
    rows = (y + radius * down).clip(0, side - 1) + tops
    polar = np.stack(
        [
            cv2.remap(squares[:, channel].reshape(-1, side), columns, rows, cv2.INTER_LINEAR)
            for channel in range(channels)
        ],
        axis=1,
    ).reshape(count, channels, len(RINGS), _SPOKES)
    spectrum = fft.rfft(polar.mean(axis=1), norm="forward")
    power = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, _BANDS, axis=2)
    power = power.reshape(count, _ZONES, -1, len(_BANDS)).mean(axis=2)
    strengths = np.log(power + _FLOOR**2).reshape(count, -1) / 2
    return np.hstack([np.log(radius), polar.mean(axis=3).reshape(count, -1), strengths])


def _outline(grey: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The centre and the radius of the edges in each tile, as columns."""
    side = grey.shape[1]
    tall = cv2.GaussianBlur(grey.reshape(-1, side), (3, 3), 0)
    edges = cv2.magnitude(*(cv2.Sobel(tall, -1, d, 1 - d) for d in (0, 1))).reshape(grey.shape)
    edges[:, :2] = edges[:, -2:] = 0
    weights = (edges - 0.25 * edges.max(axis=(1, 2), keepdims=True)).clip(0) + 1e-9
    places = np.arange(side, dtype=np.float32)
    margins = np.stack([weights.sum(axis=1), weights.sum(axis=2)])
    margins /= margins.sum(axis=2, keepdims=True)
    centre = (margins @ places)[..., None]
    radius = np.sqrt((margins * (places - centre) ** 2).sum(axis=(0, 2)) + 1)
    return centre[0], centre[1], radius[:, None]
