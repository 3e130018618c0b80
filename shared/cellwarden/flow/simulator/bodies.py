"""Gives particles of one kind their shapes and their insides."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cellwarden.arrays import Numbers
from cellwarden.flow.simulator.kinds import Kind, traits
from cellwarden.flow.simulator.optics import UM_PER_PX

_MOST_LOBES = 5
_FIELD_PX = 1024


@dataclass(frozen=True)
class Bodies:
    """Each is particles × side × side."""

    density: Numbers
    phase: Numbers
    inside: Numbers


def bodies(kind: Kind, count: int, rng: np.random.Generator, scale: float) -> Bodies:
    side = kind.canvas_px
    stage = rng.normal(1, 0.27, count).clip(0.1, 1.3) if kind.dying else np.ones(count)

    def trait(name: str, spread: float = 0.18) -> Numbers:
        start = getattr(traits("live"), name)
        usual = np.maximum(start + stage * (getattr(kind, name) - start), 0)
        return _each(usual * rng.lognormal(0, spread, count))

    def texture(grain_px: float) -> Numbers:
        corners = rng.integers(_FIELD_PX - side, size=(2, count))
        windows: Numbers = sliding_window_view(_field(grain_px), (side, side))[*corners]
        return windows

    radius = trait("diameter_um", kind.size_spread) * np.float32(scale / UM_PER_PX / 2)
    places = np.arange(side, dtype=np.float32) - (side - 1) / 2
    x = places + _each(rng.uniform(-0.5, 0.5, count))
    y = places[:, None] + _each(rng.uniform(-0.5, 0.5, count))
    turn, long = _each(rng.uniform(0, 2 * np.pi, count)), np.exp(trait("stretch", 0.3) / 2)
    along = x * (np.cos(turn) / long) + y * (np.sin(turn) / long)
    across = y * (np.cos(turn) * long) - x * (np.sin(turn) * long)
    ragged = trait("ragged", 0.3) * radius * texture(2.5)
    thickness, outline, inside = _ball(along, across, radius, ragged)

    lobes = rng.binomial(_MOST_LOBES, (trait("lobes", 0).ravel() / _MOST_LOBES).clip(0, 1))
    # Cells and buds lie side by side; blebs may lie anywhere.
    whole = kind.lobe_size > 0.8
    if whole:
        lobes = lobes.clip(1)
    for lobe in range(lobes.max(initial=0)):
        rows = np.flatnonzero(lobes > lobe)
        size = radius[rows] * _each(kind.lobe_size * rng.lognormal(0, 0.15, len(rows)))
        angle = _each(2.4 * lobe + rng.normal(0, 0.3 if whole else 1, len(rows)))
        reach = radius[rows] + size * _each(rng.uniform(0.6 * whole, 0.8, len(rows)))
        centre = reach * np.cos(angle), reach * np.sin(angle)
        more = _ball(along[rows] - centre[0], across[rows] - centre[1], size, ragged[rows])
        thickness[rows] = np.maximum(thickness[rows], more[0] * (size / radius[rows]))
        outline[rows] = np.maximum(outline[rows], more[1])
        inside[rows] |= more[2]

    outline *= (1 + trait("torn") * texture(2.5)).clip(0, 1.6)
    inner = (trait("grains", 0.25) * texture(0.7) + trait("patches") * texture(1.8)) * thickness
    density = trait("darkness") * thickness + trait("rim") * outline + inner
    return Bodies(density, trait("phase") * thickness + 1.5 * inner, inside)


def _ball(
    x: Numbers, y: Numbers, radius: Numbers, ragged: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """A sphere's thickness (1 in its middle), its outline and its mask."""
    depth = radius + ragged - np.sqrt(x * x + y * y)
    share = (depth / radius).clip(0, 1)
    outline = (1 - np.abs(depth - 0.7) / 1.5).clip(0)
    return np.sqrt(share * (2 - share)), outline, depth > 0


def _each(values: Numbers) -> Numbers:
    return values.astype(np.float32).reshape(-1, 1, 1)


@cache
def _field(grain_px: float) -> Numbers:
    """Smooth noise of unit variance. Cutting windows from it is far quicker than filtering each."""
    white = np.random.default_rng(round(10 * grain_px)).standard_normal((_FIELD_PX,) * 2)
    smooth = cv2.GaussianBlur(white.astype(np.float32), (0, 0), grain_px)
    field: Numbers = smooth / smooth.std()
    return field
