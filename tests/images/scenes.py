"""Small pictures of round cells whose places are known."""

import numpy as np
from PIL import Image

SHAPE = (120, 160)
CENTRES = np.array([(x + y // 9, y + x // 13) for x in (14, 40, 69, 101) for y in (16, 44, 77)])
OTHERS = np.array([(140, 20), (135, 60), (142, 100)])


def distances(centres=CENTRES):
    y, x = np.indices(SHAPE)
    return np.hypot(x[..., None] - centres[:, 0], y[..., None] - centres[:, 1])


def glow(centres=CENTRES, seed=0):
    """From about 0.05 to 0.85, with noise."""
    cells = np.exp(-((distances(centres) / 6) ** 4)).sum(axis=2)
    return 0.05 + 0.75 * cells + np.random.default_rng(seed).normal(0, 0.01, SHAPE)


def grey(centres=CENTRES, seed=0):
    return (glow(centres, seed) * 255).astype(np.uint8)


def labels():
    far = distances()
    return ((far.argmin(axis=2) + 1) * (far.min(axis=2) < 6)).astype(np.uint8)


def tinted(pixels, colour):
    return (pixels[..., None] * np.array(colour)).astype(pixels.dtype)


def saved(path, pixels, orientation=None, **settings):
    """Written by Pillow, which the reader does not use for these pixels."""
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    if orientation:
        settings["exif"] = Image.Exif()
        settings["exif"][0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **settings)
    return path
