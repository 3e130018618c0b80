"""Where the cells of one spheroid lie.

Dying cells let go of their neighbours. So with rising damage the ball loses its smooth skin,
turns grainy, sheds a ragged halo over the bottom of the drop, and at last breaks into lumps.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.simulator.conditions import Line

_ANGLES = 256


@dataclass(frozen=True)
class Tissue:
    """Maps of the whole picture."""

    depth: Numbers
    """The path of light through coherent tissue; 1 in the middle of a healthy ball."""
    skin: Numbers
    """The line where a smooth surface bends light away."""
    loose: Numbers
    """How many loose cells are centred on each pixel."""


def mottle(shape: tuple[int, ...], grain_px: float, rng: np.random.Generator) -> Numbers:
    """A smooth random field of unit variance."""
    coarse = [int(side / grain_px) + 3 for side in shape]
    field = rng.standard_normal(coarse, np.float32)
    size = [round(side * grain_px) for side in coarse[::-1]]
    return cv2.resize(field, size, interpolation=cv2.INTER_CUBIC)[: shape[0], : shape[1]] / 0.87


def grow(
    line: Line,
    damage: float,
    centre: Numbers,
    radius_px: float,
    cell_px: float,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Tissue:
    """`damage` runs from 0 to 1, and `centre` is x and y."""
    depth, skin, loose = np.zeros((3, *shape), np.float32)
    shed = np.clip(0.75 * damage**1.8 * rng.lognormal(0, 0.12), 0, 0.85)
    crumbling = np.clip((damage - 0.5) / 0.5, 0, 1)
    lumps = mottle(shape, 0.3 * radius_px, rng) + 0.5 * mottle(shape, 1.5 * cell_px, rng)
    hold = np.clip(1 - crumbling * (0.3 + 0.35 * lumps), 0, 1.2)
    for place, radius in _balls(line, centre, radius_px, rng):
        core = radius * (1 - shed) ** (1 / 3)
        outline = core * (
            1
            + _waves(2, 4, line.roughness + 0.05 * damage, rng)
            + _waves(5, 24, 0.4 * line.roughness + 0.05 * damage**1.5, rng)
        )
        window, within = _distances(place, outline, shape)
        chord = np.sqrt(np.clip(1 - np.square(1 - within / core), 0, 1)) * (within > 0)
        chord = np.clip(within + 0.5, 0, 1) * (0.3 + 0.7 * chord) * (core / radius_px) ** 0.5
        ring = np.exp(-np.square((within - 0.35 * cell_px) / (0.45 * cell_px)))
        skin[window] = np.maximum(skin[window] * (within < cell_px), ring * (depth[window] < 0.4))
        np.maximum(depth[window], chord, out=depth[window])
        layer = (radius / cell_px) ** 2
        _shed(loose, place, outline, layer * (0.02 + 16 * shed), radius * (0.03 + 0.3 * shed), rng)
    skin *= np.clip(1.1 - 1.3 * damage + 0.25 * lumps, 0, 1.3)
    return Tissue(depth * hold, skin, loose)


def _balls(
    line: Line, centre: Numbers, radius_px: float, rng: np.random.Generator
) -> list[tuple[Numbers, float]]:
    """Each touches an earlier one, and their volumes add up to that of one ball."""
    count = rng.integers(line.balls[0], line.balls[1] + 1)
    radii = radius_px * np.sort(rng.dirichlet([4] * count))[::-1] ** (1 / 3)
    places = np.zeros((count, 2))
    for index in range(1, count):
        parents, turns = rng.integers(index, size=4), rng.uniform(0, 2 * np.pi, 4)
        steps = 0.72 * (radii[parents] + radii[index]) * np.array([np.cos(turns), np.sin(turns)])
        tried = places[parents] + steps.T
        room = np.linalg.norm(tried[:, None] - places[:index], axis=2).min(axis=1)
        places[index] = tried[(room - 0.4 * np.linalg.norm(tried, axis=1)).argmax()]
    return list(zip(places - places.mean(axis=0) + centre, radii, strict=True))


def _waves(lowest: int, highest: int, deviation: float, rng: np.random.Generator) -> Numbers:
    """A random periodic function of the angle."""
    spectrum = np.zeros(_ANGLES // 2 + 1, complex)
    orders = np.arange(lowest, highest + 1)
    weights = 1 / orders / np.linalg.norm(1 / orders)
    spectrum[orders] = weights * (rng.normal(size=(len(orders), 2)) @ (1, 1j))
    return np.fft.irfft(spectrum) * deviation * _ANGLES / 2


def _distances(
    place: Numbers, outline: Numbers, shape: tuple[int, int]
) -> tuple[tuple[slice, slice], Numbers]:
    """A window on the ball, and how far inside its outline each pixel there lies."""
    reach = outline.max() + 8
    left, top = np.clip(place - reach, 0, shape[::-1]).astype(int)
    right, bottom = np.clip(place + reach, 0, shape[::-1]).astype(int)
    y = (np.arange(top, bottom) - place[1]).astype(np.float32)[:, None]
    x = (np.arange(left, right) - place[0]).astype(np.float32)
    angle = np.rint(np.arctan2(y, x) * (_ANGLES / 2 / np.pi)).astype(int)
    return (slice(top, bottom), slice(left, right)), outline[angle] - np.hypot(x, y)


def _shed(
    loose: Numbers,
    place: Numbers,
    outline: Numbers,
    cells: float,
    reach_px: float,
    rng: np.random.Generator,
) -> None:
    """Cells come off unevenly around the ball, and in small clumps."""
    lean = np.exp(_waves(1, 9, 0.45, rng))
    clumps = rng.poisson(cells / 3)
    sector = rng.choice(_ANGLES, clumps, p=lean / lean.sum())
    away = outline[sector] + reach_px * np.sqrt(lean[sector]) * (rng.gamma(2, 0.6, clumps) - 0.5)
    angle = (sector + rng.uniform(-0.5, 0.5, clumps)) * 2 * np.pi / _ANGLES
    spots = place + (away * np.array([np.cos(angle), np.sin(angle)])).T
    spots = np.repeat(spots, 1 + rng.poisson(2, clumps), axis=0)
    x, y = np.rint(spots + rng.normal(0, 0.035 * outline.mean(), spots.shape)).astype(int).T
    seen = (x >= 0) & (y >= 0) & (x < loose.shape[1]) & (y < loose.shape[0])
    np.add.at(loose, (y[seen], x[seen]), 1)
