"""Made-up training images: spots of every kind, crowds of real nuclei, and images of nothing."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting import simulator
from cellwarden.counting.cells import Cells
from cellwarden.counting.simulator import Settings, seeding
from cellwarden.counting.simulator.light import blurred, clouds
from cellwarden.counting.training.crops import Original
from cellwarden.counting.training.distortions import log_uniform
from cellwarden.counting.training.targets import within


def aggregates(rng: np.random.Generator) -> Original:
    """Calcein in a gel. Every setting is drawn afresh, so none is the benchmark's."""
    settings = _any_spot(rng)
    room = (settings.dome_radius * settings.side_px / settings.diameter_px) ** 2
    count = 0 if rng.random() < 0.06 else int(room * log_uniform(rng, 0.015, 0.9) ** 0.7) + 1
    return _photographed(count, settings, rng)


def monolayer(rng: np.random.Generator) -> Original:
    """Nuclei, beads or plain discs in one plane, from a few to a full field."""
    spread = partial(log_uniform, rng)
    diameter_px = spread(10, 36)
    settings = replace(
        _any_spot(rng, diameter_px),
        side_px=int(diameter_px * rng.uniform(12, 18)),
        dome_radius=0.68,
        dome_height=rng.choice([0, rng.uniform(0, 3)]),
        clumping=spread(20, 2000),
        contact=rng.uniform(0.8, 1.1),
        flattening=rng.uniform(0, 0.3),
        nearest=0.6,
        size_spread=spread(0.03, 0.3),
        elongation=spread(0.03, 0.5),
        lumpiness=spread(0.005, 0.09),
        doming=rng.choice([0, rng.uniform(0, 0.5), rng.uniform(0.5, 2)], p=[0.25, 0.55, 0.2]),
        texture=rng.choice([0, spread(0.05, 0.5)], p=[0.2, 0.8]),
        membrane=rng.choice([0, spread(0.3, 4)], p=[0.75, 0.25]),
        opacity=rng.uniform(0, 1),
        blur_px=diameter_px * spread(0.015, 0.12),
        gel=0,
        rim=0,
    )
    if rng.random() < 0.2:
        settings = replace(settings, haze=0, mottling=0, debris=0, shading=0)
        settings = replace(settings, photons=1e9, read_noise=rng.choice([0, spread(0.003, 0.1)]))
    room = (settings.dome_radius * settings.side_px / diameter_px) ** 2
    return _photographed(int(room * spread(0.02, 2.2)) + 1, settings, rng)


def _any_spot(rng: np.random.Generator, diameter_px: float | None = None) -> Settings:
    spread = partial(log_uniform, rng)
    diameter_px = diameter_px or spread(8, 20)
    return Settings(
        side_px=int(diameter_px * rng.uniform(22, 36)),
        dome_radius=rng.uniform(0.33, 0.46),
        dome_height=rng.uniform(2, 12),
        clumping=spread(15, 300),
        contact=rng.uniform(0.75, 1),
        flattening=rng.uniform(0.2, 1),
        nearest=rng.uniform(0.35, 0.55),
        diameter_px=diameter_px,
        size_spread=rng.uniform(0.05, 0.22),
        elongation=rng.uniform(0.02, 0.22),
        lumpiness=rng.uniform(0, 0.07),
        doming=rng.uniform(0.1, 1),
        texture=rng.uniform(0, 0.22),
        grain=spread(0.05, 0.2),
        brightness_spread=rng.uniform(0.08, 0.5),
        opacity=rng.uniform(0, 0.7),
        blur_px=diameter_px * spread(0.035, 0.14),
        defocus=rng.uniform(0.005, 0.06),
        haze=rng.uniform(0, 0.6),
        gel=spread(0.01, 0.3),
        rim=spread(0.02, 0.8),
        mottling=spread(0.003, 0.05),
        debris=spread(1, 25),
        shading=rng.uniform(0, 0.35),
        exposure=spread(35, 220),
        black=rng.uniform(0, 30),
        photons=spread(60, 3000),
        read_noise=spread(0.003, 0.06),
    )


def _photographed(count: int, settings: Settings, rng: np.random.Generator) -> Original:
    scene = simulator.spot(count, rng, settings)
    cells = within(scene.cells, np.array(-0.5), np.array(settings.side_px - 0.5))
    return Original.of(_stored(scene.pixels, rng), cells, 0.3, settings.diameter_px)


def _stored(pixels: Numbers, rng: np.random.Generator) -> Numbers:
    return simulator.jpeg(pixels, int(rng.integers(55, 98))) if rng.random() < 0.5 else pixels


def blank(rng: np.random.Generator) -> Original:
    """Noise of any grain, uneven light and hot pixels."""
    side = 256
    noise = rng.standard_normal((side, side), np.float32)
    if rng.random() < 0.15:
        noise = rng.uniform(-1.7, 1.7, noise.shape).astype(np.float32)
    if rng.random() < 0.3:
        noise = blurred(noise, rng.uniform(0.4, 1.6))
    grey = noise / noise.std() * log_uniform(rng, 0.1, 30) + rng.choice([0, rng.uniform(0, 120)])
    if rng.random() < 0.15:
        grey = rng.poisson(log_uniform(rng, 0.003, 10), noise.shape).astype(np.float32)
    if rng.random() < 0.4:
        grey += log_uniform(rng, 1, 40) * clouds(side, log_uniform(rng, 90, 400), rng)
    if rng.random() < 0.25:
        grey[rng.random(grey.shape) < log_uniform(rng, 2e-5, 1e-2)] += log_uniform(rng, 20, 255)
    pixels = _stored(np.clip(np.rint(grey), 0, 255).astype(np.uint8), rng)
    return Original.of(pixels, Cells.joined([]), 0, log_uniform(rng, 4, 30))


def crowd(real: Original, rng: np.random.Generator) -> Original:
    """An image's own cells, turned and packed together. Few real images are crowded."""
    cells, diameter_px = real.cells, real.diameter_px
    reach = np.linalg.norm(cells.outlines - cells.centres[:, None], axis=2).max(axis=1) + 2
    room = np.minimum(cells.centres, real.pixels.shape[::-1] - cells.centres).min(axis=1)
    if not len(whole := np.flatnonzero(room > reach)):
        return real
    side = int(diameter_px * 14)
    settings = Settings(
        side_px=side,
        dome_radius=0.6,
        dome_height=0,
        clumping=log_uniform(rng, 10, 200),
        contact=rng.uniform(0.85, 1.05),
        flattening=0,
        nearest=0.75,
    )
    chosen = rng.choice(whole, rng.integers(25, 130))
    places = seeding.seed(cells.diameters_px[chosen] / 2, rng, settings)[:, :2] + side / 2
    source = np.maximum(real.pixels.astype(np.float32) - real.levels.black, 0)
    margin = int(0.1 * side + 2 * reach[whole].max()) + 2
    canvas = np.zeros((side + 2 * margin,) * 2, np.float32)
    opacity, pasted = rng.uniform(0.5, 1), []
    for index, place in zip(chosen, places + margin, strict=True):
        half = int(reach[index]) + 1
        turn = cv2.getRotationMatrix2D(cells.centres[index].tolist(), rng.uniform(0, 360), 1)
        turn[:, 2] += half - cells.centres[index]
        cell = cells[np.array([index])].mapped(turn)
        cover = np.zeros((2 * half + 1,) * 2, np.float32)
        cv2.fillPoly(cover, list(np.rint(cell.outlines).astype(np.int32)), (1,))
        cover = blurred(cover, max(0.7, diameter_px / 25))
        left, top = place.astype(int) - half
        under = canvas[top : top + len(cover), left : left + len(cover)]
        light = cover * cv2.warpAffine(source, turn, cover.shape)
        under[:] = np.maximum(under, light) + (1 - opacity) * np.minimum(under, light)
        pasted.append(cell.moved(left - margin, top - margin))
    cells = within(Cells.joined(pasted), np.array(-0.5), np.array(side - 0.5))
    pixels = canvas[margin:-margin, margin:-margin].astype(np.float16)
    return Original.of(pixels, cells, 1, diameter_px)
