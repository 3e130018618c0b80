"""What the printer's camera sees of one hanging drop."""

from dataclasses import dataclass

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.simulator.conditions import LINES, Conditions
from cellwarden.spheroids.simulator.tissue import Tissue, grow, mottle

_LOOK_SPREAD = 0.03
"""Two spheroids of one viability differ in their look by this much of it."""


@dataclass(frozen=True)
class Drop:
    pixels: Numbers
    """Eight-bit grey."""
    labels: Numbers
    """1, 2... on each spheroid, with the shed cells that still form one sheet with it."""


def draw_drop(
    viability: float,
    conditions: Conditions,
    rng: np.random.Generator,
    *,
    spheroids: int = 1,
    defocus_px: float = 0,
) -> Drop:
    """`viability` is the spheroid's own share of live cells, from 0 to 1.

    With `spheroids` 0 the drop is empty, and with more they share its cells. A `defocus_px` of
    about 3 or more, the deviation of a Gaussian blur, hides single cells.
    """
    line, shape = LINES[conditions.line], conditions.shape
    cell_px = line.cell_um / conditions.um_per_px
    radius_px = line.diameter_um / conditions.um_per_px / 2 * conditions.size
    radius_px *= rng.lognormal(0, 0.07)
    damage = float(np.clip(1 - viability + conditions.frailty + rng.normal(0, _LOOK_SPREAD), 0, 1))
    middle = np.array(shape[::-1]) / 2 + rng.normal(0, 0.035 * min(shape), 2)
    opacity = conditions.opacity * rng.lognormal(0, 0.1)
    density = _debris(conditions, cell_px, rng)
    labels = np.zeros(shape, np.uint8)
    turn = rng.normal(0, 0.3)
    for index in range(spheroids):
        angle = turn + 2 * np.pi * index / spheroids
        away = 0.24 * shape[1] * (spheroids > 1) * np.array([np.cos(angle), np.sin(angle)])
        own_px = radius_px * (
            1 if spheroids == 1 else rng.uniform(0.7, 0.95) / spheroids ** (1 / 3)
        )
        tissue = grow(line, damage, middle + away, own_px, cell_px, shape, rng)
        shade, body = _shade(tissue, damage, opacity, cell_px, rng)
        density += shade
        labels[body] = index + 1
    blur_px = float(np.hypot(conditions.blur_px * rng.lognormal(0, 0.12), defocus_px))
    return Drop(_photograph(density, middle, blur_px, conditions, rng), labels)


def _cells(counts: Numbers, cell_px: float) -> tuple[Numbers, Numbers]:
    """How many cells cover each pixel, and their optical density: each is a small lens."""
    reach = int(cell_px) + 1
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]).astype(np.float32)
    disc = np.clip(cell_px / 2 + 0.5 - distance, 0, 1)
    lens = 0.3 * disc - 0.35 * np.exp(-np.square(distance / (0.22 * cell_px)))
    return cv2.filter2D(counts, -1, disc), cv2.filter2D(counts, -1, lens)


def _shade(
    tissue: Tissue, damage: float, opacity: float, cell_px: float, rng: np.random.Generator
) -> tuple[Numbers, Numbers]:
    """A spheroid's optical density, and which pixels belong to it."""
    shape = tissue.depth.shape
    cover, loose = _cells(tissue.loose, cell_px * (1 - 0.15 * damage))
    solid = np.clip(tissue.depth / 0.15, 0, 1)
    grain = (0.07 + 0.09 * damage) * rng.lognormal(0, 0.15) * mottle(shape, 0.6 * cell_px, rng)
    grain += 0.05 * mottle(shape, 2.5 * cell_px, rng)
    density = opacity * (1 + 0.3 * damage) * tissue.depth + solid * grain + 0.55 * tissue.skin
    density += np.tanh(loose * (1 - 0.6 * solid) / 0.8) * 0.8 * opacity**0.4
    covered = cv2.GaussianBlur(np.maximum(np.minimum(cover, 1), solid), (0, 0), 0.6 * cell_px)
    outlines = cv2.findContours(
        (covered > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    body = np.zeros(shape, np.uint8)
    cv2.drawContours(body, sorted(outlines, key=cv2.contourArea)[-1:], -1, (1,), cv2.FILLED)
    return density, body > 0


def _debris(conditions: Conditions, cell_px: float, rng: np.random.Generator) -> Numbers:
    """Stray cells in focus, and the soft shadows of dust and scratches on the lid."""
    shape = conditions.shape
    counts = np.zeros(shape, np.float32)
    count = rng.poisson(conditions.specks)
    counts[rng.integers(shape[0], size=count), rng.integers(shape[1], size=count)] = rng.uniform(
        0.7, 2.5, count
    )
    shadows: Numbers = np.zeros((shape[0] // 4, shape[1] // 4), np.float32)
    for _ in range(rng.poisson(0.8)):
        start = rng.uniform(0, shadows.shape[::-1])
        end = start + rng.normal(0, rng.choice([1, 25]), 2)
        cv2.line(
            shadows,
            start.astype(int).tolist(),
            end.astype(int).tolist(),
            (rng.uniform(0.1, 0.4),),
            2,
        )
    shadows = cv2.resize(cv2.GaussianBlur(shadows, (0, 0), 2), shape[::-1])
    return _cells(counts, cell_px)[1] + shadows


def _photograph(
    density: Numbers,
    middle: Numbers,
    blur_px: float,
    conditions: Conditions,
    rng: np.random.Generator,
) -> Numbers:
    height, width = shape = conditions.shape
    x, y = middle + rng.normal(0, 0.03 * height, 2)
    across = (np.arange(width, dtype=np.float32) - float(x)) / width
    down = (np.arange(height, dtype=np.float32)[:, None] - float(y)) / width
    rim = conditions.rim / (1 + np.exp((0.56 - np.hypot(across, down)) / 0.025))
    slope = rng.normal(0, conditions.unevenness, 2).astype(np.float32)
    light = 1 + slope[0] * across + slope[1] * down
    light += 0.35 * conditions.unevenness * mottle(shape, 0.3 * width, rng)
    passed = np.exp(-density)
    seen = 0.2 + 0.5 * rim + (1 - passed) if conditions.bright else (1 - rim) * passed
    seen = np.maximum(cv2.GaussianBlur(light * seen, (0, 0), blur_px), 0)
    grey = seen * (conditions.ground * rng.lognormal(0, 0.03))
    grey += conditions.noise * np.sqrt(0.2 + 0.8 * seen) * rng.standard_normal(shape, np.float32)
    return np.rint(grey).clip(0, 255).astype(np.uint8)
