"""A spheroid's texture, its loose cells and its focus, from its close-up."""

from typing import NamedTuple

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import masks
from cellwarden.spheroids.segmentation.tracing import ACROSS_PX, CloseUp

_LEVELS, _APART_PX = 16, 2
_SMALLEST_FRAGMENT_PX = 4
_FINE_PX, _COARSE_PX = 1, 2.2
_SOBEL_PX2 = 1 / 3
"""The variance of the blur in a slope that is taken over two pixels."""


class Texture(NamedTuple):
    homogeneity: float
    energy: float
    correlation: float


def texture(levels: Numbers, inside: Numbers, apart_px: int = _APART_PX) -> Texture:
    """From how often two of 16 greys lie side by side or one above the other (Haralick, 1973)."""
    counts = np.zeros(_LEVELS**2)
    for values, mask in ((levels, inside), (levels.T, inside.T)):
        pairs = values[apart_px:] * _LEVELS + values[:-apart_px]
        counts += np.bincount(pairs[mask[apart_px:] & mask[:-apart_px]], minlength=_LEVELS**2)
    table = counts.reshape(_LEVELS, _LEVELS)
    shares = (table + table.T) / max(2 * table.sum(), 1)
    first, second = np.indices(shares.shape) - shares.sum(axis=0) @ np.arange(_LEVELS)
    variance = (shares * first**2).sum()
    return Texture(
        homogeneity=float((shares / (1 + (first - second) ** 2)).sum()),
        energy=float(np.sqrt((shares**2).sum())),
        correlation=float((shares * first * second).sum() / variance) if variance > 1e-9 else 1,
    )


def levels(near: CloseUp) -> Numbers:
    """Its greys in 16 steps of a range that takes in the ground, so that exposure drops out."""
    relief = near.grey - near.ground
    low, high = (masks.quantile(relief[near.body], share) for share in (0.01, 0.99))
    low, high = min(low, 0), max(high, 0)
    return ((relief - low) * (_LEVELS / (high - low + 1e-9))).clip(0, _LEVELS - 1).astype(np.intp)


def fragments(near: CloseUp) -> tuple[int, float]:
    """The number of loose cells and clumps near it, and their area in the picture's pixels."""
    outward, relief = near.outward, near.relief * (1 if near.step > 0 else -1)
    around = near.free & (outward > 2) & (outward < 0.4 * ACROSS_PX)
    level = max(0.3 * abs(near.step), 6 * near.noise)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(
        ((relief > level) & around).view(np.uint8)
    )
    # A shadow has no sharp edge, and the skirt of the spheroid's own edge has no peak.
    peaks = relief - masks.blurred(relief, 4) > level / 2
    is_sharp = np.bincount(pieces[peaks & (outward > 3)], minlength=len(boxes)) > 0
    areas = boxes[1:, cv2.CC_STAT_AREA][is_sharp[1:]]
    areas = areas[areas >= max(_SMALLEST_FRAGMENT_PX, 2 * near.zoom**2)]
    return len(areas), float(areas.sum() / near.zoom**2)


def integrity(near: CloseUp) -> float:
    """How much of the slope at its rim runs straight across the outline, beyond what chance gives.

    A smooth skin has all of it, and gives 1. Loose cells have edges every way, and give 0.
    """
    soft = masks.blurred(near.body, 0.06 * ACROSS_PX)
    rim = (soft > 0.15) & (soft < 0.85) & near.free
    (across, down), (out_x, out_y) = (
        (way[rim] for way in masks.gradient(values))
        for values in (masks.blurred(near.grey, max(1.2, 0.6 * near.zoom)), soft)
    )
    crossing = np.square(across * out_x + down * out_y) / (out_x**2 + out_y**2 + 1e-12)
    share = crossing.sum() / (np.square(across).sum() + np.square(down).sum() + 1e-12)
    return float(np.clip(2 * share - 1, 0, 1))


def is_grainy(near: CloseUp) -> bool:
    """Whether it has more fine detail than the noise around it, as cells have and shadows lack."""
    detail = np.abs(cv2.Laplacian(masks.blurred(near.grey, max(near.zoom, 0.7)), cv2.CV_32F))
    around = masks.quantile(detail[near.free & ~near.body])
    return masks.quantile(detail[near.body]) > 1.5 * around + 1e-5


def blur_px(near: CloseUp, *, grainy: bool) -> float:
    """The deviation of the Gaussian that blurs its sharpest edges, in the picture's pixels.

    A step's slope goes as 1/√(σ² + s²) under a further blur s, so two such blurs give σ. They are
    as slight as the noise allows.
    """
    rim, around = (near.outward <= 3) & (near.inward < 6), near.free & (near.outward > 8)
    for coarsening in (1, 2, 4):
        sigmas = np.array([_FINE_PX, _COARSE_PX]) * coarsening * max(near.zoom, 1)
        slopes = [masks.gradient(masks.blurred(near.grey, sigma)) for sigma in sigmas]
        noise = masks.quantile(np.abs(slopes[0][0][around])) if around.any() else 0
        fine, coarse = (np.array([way[rim] for way in both], float) for both in slopes)
        # The product keeps only the fine slope that runs with the coarse one.
        together = (fine * coarse).sum(axis=0)
        sharpest = together >= masks.quantile(together, 0.8)
        if grainy or np.sqrt(np.square(coarse[:, sharpest]).mean()) > 6 * noise:
            break
    ratio = together[sharpest].sum() / (np.square(coarse[:, sharpest]).sum() + 1e-24)
    ratio = max(ratio**2, 1.01)
    variance = (sigmas[1] ** 2 - ratio * sigmas[0] ** 2) / (ratio - 1)
    return float(np.sqrt(max(variance - _SOBEL_PX2, 0)) / near.zoom)
