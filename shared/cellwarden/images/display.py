"""Pictures for people to look at."""

from collections.abc import Iterable

import cv2
import numpy as np

from cellwarden.arrays import Numbers

_FRACTION_BITS = 4
_LEAST_SIGMAS = 20
"""The narrowest range that is stretched from black to white, in deviations of the noise."""
RESIZABLE = (np.uint8, np.uint16, np.int16, np.float32, np.float64)


def preview(pixels: Numbers, longest_px: int) -> Numbers:
    """Eight-bit grey with its contrast stretched, shrunk if it is larger than `longest_px`."""
    if pixels.dtype not in RESIZABLE:
        pixels = pixels.astype(np.float32)
    if (shrink := longest_px / max(pixels.shape)) < 1:
        size = [max(round(side * shrink), 1) for side in pixels.shape[::-1]]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    sample = pixels[:: pixels.size // 2**20 + 1].astype(np.float64)
    black, quartile, middle = np.quantile(sample, (0.001, 0.25, 0.5))
    # White comes from what stands out, so that a few cells are not burnt out and noise stays dark.
    noise = float(np.abs(np.diff(sample.ravel(), prepend=middle)).mean())
    noise = min(noise, 1.5 * (middle - quartile))
    bright = sample[sample > middle + 5 * noise]
    white = np.quantile(bright, 0.995) if bright.size else sample.max()
    span = max(white - black, _LEAST_SIGMAS * noise if middle - black < 5 * noise else 0) or 1
    stretched = np.subtract(pixels, black, dtype=np.float32)
    stretched *= 255 / span
    return np.asarray(np.rint(stretched.clip(0, 255, out=stretched), out=stretched), np.uint8)


def overlay(
    grey: Numbers,
    outlines: Iterable[Numbers],
    *,
    scale: float = 1,
    colour: tuple[int, int, int] = (255, 170, 0),
) -> Numbers:
    """RGB with each outline, corners × 2 of x and y, drawn on an eight-bit grey or RGB image.

    `scale` is the size of `grey` over that of the image in which the outlines were found.
    """
    image: Numbers = np.dstack([grey] * 3) if grey.ndim == 2 else grey.copy()
    corners = [
        np.rint(((outline + 0.5) * scale - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
        for outline in outlines
    ]
    cv2.polylines(image, corners, True, colour, 1, cv2.LINE_AA, _FRACTION_BITS)
    return image


def encoded(picture: Numbers, quality: int = 80) -> Numbers:
    """The bytes of a JPEG, of eight-bit grey or RGB."""
    stored = picture if picture.ndim == 2 else picture[..., ::-1]
    return cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].ravel()


def decoded(jpeg: Numbers, *, in_colour: bool = False) -> Numbers:
    way = cv2.IMREAD_COLOR_RGB if in_colour else cv2.IMREAD_GRAYSCALE
    return np.asarray(cv2.imdecode(jpeg, way))
