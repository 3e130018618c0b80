"""Which channels or colours of an image hold anything but noise."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.images.lettering import find_lettering

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SIGMAS = 7
_SAMPLED_ROWS = 256
_BAND_ROWS = 64
_OFF_HUE = 0.35
"""The sine of the angle from a stain's colour at which a pixel is another stain's."""
_SECOND_STAIN_SHARE = 0.03
_JPEG_COLOUR_ERROR = 14
"""How far JPEG moves a block's colour at a quality of 50, out of 255."""


@dataclass(frozen=True)
class Colouring:
    kind: Literal["grey", "one stain", "several stains"]
    strongest: int = 1
    pure: bool = False
    """Whether the other two colours are black, but for JPEG's errors."""
    lettering: Numbers | None = None
    """Which blocks hold a white scale bar or caption."""


def block_side(shape: tuple[int, ...]) -> int:
    """Blocks that hide JPEG's colour fringes, and leave a large image few enough."""
    return 8 if shape[0] * shape[1] > 2**22 else 4 if min(shape[:2]) >= 64 else 1


def block_means(pixels: Numbers) -> Numbers:
    side = min(block_side(pixels.shape), *pixels.shape[:2])
    height, width = pixels.shape[0] // side, pixels.shape[1] // side
    means = np.empty((height, width, *pixels.shape[2:]), np.float32)
    for top in range(0, height, _BAND_ROWS):
        out = means[top : top + _BAND_ROWS]
        band = pixels[top * side : (top + len(out)) * side, : width * side]
        band = np.nan_to_num(band.astype(np.float32, order="C"), copy=False, posinf=0, neginf=0)
        out[:] = cv2.resize(band, (width, len(out)), interpolation=cv2.INTER_AREA)
    return means


def is_lit(plane: Numbers) -> bool:
    """Whether any block stands out from the rest by more than the pixels' noise explains."""
    rows = plane[:: len(plane) // _SAMPLED_ROWS + 1].astype(np.float32)
    steps = np.abs(np.diff(np.nan_to_num(rows, posinf=0, neginf=0).ravel()))
    # For white noise the mean step is 2σ/√π.
    noise = float(steps.mean()) * np.sqrt(np.pi) / 2 if steps.size else 0
    blocks = block_means(plane)
    floor = 1 if plane.dtype.kind in "ui" else 0
    side = block_side(plane.shape)
    reach = _SIGMAS * noise / side if side > 1 else 0
    return bool(np.abs(blocks - np.median(blocks)).max() > reach + floor)


def colouring(blocks: Numbers, *, lossy: bool) -> Colouring:
    """Of an RGB image's block means.

    One stain, through any look-up table of one hue, puts all pixels on one line from the
    background's colour. White is set aside first: it is lettering, or a camera's overflow.
    """
    colours = blocks.reshape(-1, 3).astype(np.float32)
    sample = colours[:: len(colours) // 2**16 + 1]
    background = np.quantile(sample, 0.25, axis=0).astype(np.float32)
    top = float(colours.max())
    if _is_transmitted(sample, top):
        return Colouring("grey")
    tints = np.maximum(colours - background, 0, out=colours)
    white = np.minimum(np.minimum(tints[:, 0], tints[:, 1]), tints[:, 2])
    tints -= white[:, None]
    strength = np.maximum(np.maximum(tints[:, 0], tints[:, 1]), tints[:, 2])
    # JPEG rings around what is bright, in other colours.
    faintest = 0.12 if lossy else 0.04
    floor = max(_SIGMAS * _colour_noise(blocks), faintest * float(strength.max()), 0.01 * top)
    tinted = strength > floor
    coloured = tinted & (strength > 0.8 * white)
    if 4 * coloured.sum() > tinted.sum():
        typical = np.median(blocks.reshape(-1, 3)[coloured], axis=0)
        hue = _one_hue(tints[coloured], floor, _JPEG_COLOUR_ERROR * lossy)
        if hue is None:
            annotated = (white > floor).sum() > 5 * coloured.sum()
            return Colouring("grey" if annotated else "several stains")
    elif not tinted.any() and background.max() > 2 * background.min() + 1:
        hue = typical = background  # No cells, but the stain's glow.
    else:
        return Colouring("grey")
    # Green wins a tie, as in cyan and yellow: it has the most detail in JPEGs and cameras.
    strongest = int((hue * (1, 1.1, 0.85)).argmax())
    pure = np.delete(typical, strongest).max() < 0.1 * typical[strongest]
    lettering = find_lettering(*(each.reshape(blocks.shape[:2]) for each in (white, strength)))
    return Colouring("one stain", strongest, bool(pure), lettering)


def _one_hue(tints: Numbers, floor: float, error: float) -> Numbers | None:
    """The direction that N × 3 tints share, if they do."""
    lengths = np.linalg.norm(tints, axis=1)
    hue: Numbers = np.median(tints / lengths[:, None], axis=0)
    if not hue.any():
        return None
    aside = np.linalg.norm(np.cross(tints, hue), axis=1) / np.linalg.norm(hue)
    off = aside > np.maximum(_OFF_HUE * lengths, error)
    # A few live cells among many dead ones are a stain too, however small their share.
    plainly_off = aside > np.maximum(0.9 * lengths, 3 * max(floor, error))
    return None if off.mean() > _SECOND_STAIN_SHARE or plainly_off.sum() > 2 else hue


def _is_transmitted(sample: Numbers, top: float) -> bool:
    """Whether the background is pale and bright, or pale with darker objects on it."""
    low, middle, high = np.quantile(sample @ LUMA, (0.002, 0.5, 0.998))
    pale = np.median(sample, axis=0).min() / (top or 1)
    return bool(pale > 0.5 or (pale > 0.2 and middle - low > 0.5 * (high - middle)))


def _colour_noise(blocks: Numbers) -> float:
    """The deviation that noise gives to the difference of two colours."""
    rows = blocks[:: len(blocks) // _SAMPLED_ROWS + 1].reshape(-1, 3).astype(np.float32)
    steps = np.abs(np.diff(rows - np.roll(rows, 1, axis=1), axis=0))
    # A low quantile passes over the cells' edges; for white noise it is 0.545 σ.
    return float(np.quantile(steps, 0.3, axis=0).max()) / 0.545 if steps.size else 0
