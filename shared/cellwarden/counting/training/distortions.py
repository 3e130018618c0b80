"""Other stains, lenses and cameras, laid over a crop whose cells are about 1 bright."""

import math

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.simulator.light import blurred, clouds


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def distorted(
    image: Numbers, diameter_px: float, often: float, rng: np.random.Generator
) -> Numbers:
    def sometimes(chance: float) -> bool:
        return rng.random() < chance * often

    def field(low: float, high: float) -> Numbers:
        return clouds(len(image), diameter_px * log_uniform(rng, low, high), rng)

    if sometimes(0.4):
        image = np.sign(image) * np.abs(image) ** np.float32(log_uniform(rng, 0.65, 1.5))
    if sometimes(0.15):
        # A stain that gathers at the cell's edge.
        inner = np.clip(blurred(image, diameter_px * rng.uniform(0.1, 0.25)), 0, 1)
        image = image * (1 - rng.uniform(0.3, 0.75) * inner**2) * 1.4
    if sometimes(0.25):
        image = image * np.exp(rng.uniform(0.1, 0.35) * field(0.08, 0.35))
    if sometimes(0.35):
        image = image * np.exp(rng.uniform(0.1, 0.45) * field(2, 10))
    if sometimes(0.3):
        # Cytoplasm, or light from other planes.
        glow = blurred(image, diameter_px * rng.uniform(0.4, 1.5)) * np.exp(0.3 * field(0.3, 2))
        image = (image + (share := rng.uniform(0.2, 1.3)) * glow) / (1 + share / 2)
    if sometimes(0.35):
        image = image + log_uniform(rng, 0.03, 0.35) * (field(4, 20) + 1)
    if sometimes(0.2):
        image = image + log_uniform(rng, 0.01, 0.07) * (field(0.2, 2) + 1)
    if sometimes(0.25):
        image = blurred(image, diameter_px * rng.uniform(0.03, 0.12))
    if sometimes(0.6):
        image = image + _noise(image, rng)
    if sometimes(0.15):
        image = np.minimum(image, top := rng.uniform(0.55, 1.1)) / top
    if sometimes(0.08):
        steps = log_uniform(rng, 5, 30)
        image = np.rint(np.maximum(image, 0) * steps) / steps
    return image.astype(np.float32, copy=False)


def _noise(image: Numbers, rng: np.random.Generator) -> Numbers:
    noise = rng.standard_normal(image.shape, np.float32) * log_uniform(rng, 0.01, 0.22)
    if rng.random() < 0.4:
        noise = blurred(noise, sigma_px := rng.uniform(0.4, 1.1)) * (0.5 + 1.3 * sigma_px)
    if rng.random() < 0.5:
        noise *= np.sqrt(np.abs(image) + rng.uniform(0.05, 0.6))
    return noise
