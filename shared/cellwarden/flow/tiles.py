"""Brings particles of any size, type and exposure to the square tiles that a network takes."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.framing import Framing
from cellwarden.flow.particles import Particles

_WHOLE_SHARE = 0.9
"""Of the particles. The rest are larger than a tile, and lose their margins."""
_SAMPLED = 2000
_ALONG = np.linspace(0, 1, 7)[:-1]
_RIM = np.block(
    [
        [_ALONG, 0 * _ALONG + 1, 1 - _ALONG, 0 * _ALONG],
        [0 * _ALONG, _ALONG, 0 * _ALONG + 1, 1 - _ALONG],
    ]
)
"""Points around a unit square, as rows and columns."""


def choose(parts: Sequence[Particles], *, largest_px: int = 40) -> Framing:
    """The framing for training on these. A tile's side is a multiple of 8."""
    parts = [part for part in parts if len(part)]
    every = math.ceil(sum(map(len, parts)) / _SAMPLED)
    known = [part.um_per_px for part in parts if part.um_per_px]
    um_per_px = float(np.median(known)) if known else None
    # Parts of a few particles each must be thinned too.
    starts = np.cumsum([0, *map(len, parts)])
    some = [part[-start % every :: every] for part, start in zip(parts, starts, strict=False)]
    sides = [max(c.shape[:2]) * _zoom(part, um_per_px) for part in some for c in part.crops]
    needed_px = float(np.quantile(sides, _WHOLE_SHARE))
    side_px = min(max(8 * math.ceil(needed_px / 8), 24), largest_px)
    framing = Framing(
        side_px=side_px,
        scale=min(side_px / needed_px, 1),
        um_per_px=um_per_px,
        channels=3 if all(_is_coloured(c) for part in some for c in part.crops[:5]) else 1,
        gain=1,
    )
    contrast = np.median(np.concatenate([_contrast(p, framing).std(axis=(1, 2, 3)) for p in some]))
    return framing.model_copy(update={"gain": 0.5 / max(float(contrast), 1e-6)})


def tiles(particles: Particles, framing: Framing) -> Numbers:
    """Particles × channels × side × side. The background is 0, whatever the lamp's brightness."""
    contrast = _contrast(particles, framing)
    contrast *= framing.gain
    # A glint or a grid line must not drown the rest.
    contrast /= np.sqrt(1 + np.abs(contrast))
    return contrast.transpose(0, 3, 1, 2)


def _is_coloured(crop: Numbers) -> bool:
    return crop.ndim == 3 and bool((crop[..., 0] != crop[..., 2]).any())


def _zoom(particles: Particles, um_per_px: float | None) -> float:
    return particles.um_per_px / um_per_px if particles.um_per_px and um_per_px else 1


def _contrast(particles: Particles, framing: Framing) -> Numbers:
    """Each pixel's difference from its image's rim, as a share of that."""
    side, count = framing.side_px, len(particles)
    scale = framing.scale * _zoom(particles, framing.um_per_px)
    square = np.zeros((count, side, side, framing.channels), np.float32)
    sizes = np.empty((count, 2), np.intp)
    for index, crop in enumerate(particles.crops):
        part = _fitted(crop, scale, framing)
        sizes[index] = height, width = part.shape[:2]
        top, left = (side - height) // 2, (side - width) // 2
        square[index, top : top + height, left : left + width] = part
    low = (side - sizes) // 2
    rim = low[..., None] + np.rint(_RIM * (sizes[..., None] - 1)).astype(np.intp)
    ground = np.median(square[np.arange(count)[:, None], rim[:, 0], rim[:, 1]], axis=1)
    places = np.arange(side)
    rows, columns = ((low[..., None] <= places) & (places < (low + sizes)[..., None])).swapaxes(
        0, 1
    )
    # In a dark field the rim is near 0, and the particle's own light sets the level.
    brightest = square.reshape(count, side * side * framing.channels).max(axis=1, initial=0)
    level = np.maximum(ground, np.maximum(brightest / 8, 1e-30)[:, None])
    flat = square.reshape(count, side, side * framing.channels)
    flat -= np.tile(ground, side)[:, None]
    flat *= (np.tile(1 / level, side) * columns.repeat(framing.channels, axis=1))[:, None]
    flat *= rows[..., None]
    return square


def _fitted(crop: Numbers, scale: float, framing: Framing) -> Numbers:
    """The middle of a crop at the tile's scale, as rows × columns × 1 or 3."""
    reach = max(round(framing.side_px / scale), 1)
    height, width = crop.shape[:2]
    if height > reach or width > reach:
        top, left = max(height - reach, 0) // 2, max(width - reach, 0) // 2
        crop = crop[top : top + reach, left : left + reach]
    if crop.ndim == 3 and framing.channels == 1:
        crop = cv2.cvtColor(crop.astype(np.float32), cv2.COLOR_RGB2GRAY)
    if scale != 1:
        size = [min(max(round(n * scale), 1), framing.side_px) for n in crop.shape[1::-1]]
        method = cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
        crop = cv2.resize(crop.astype(np.float32, copy=False), size, interpolation=method)
    return crop if crop.ndim == 3 else crop[..., None]
