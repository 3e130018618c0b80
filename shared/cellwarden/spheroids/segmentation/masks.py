"""Operations on two-valued images whose cost does not grow with their reach."""

import cv2
import numpy as np

from cellwarden.arrays import Numbers


def depth(mask: Numbers) -> Numbers:
    """Each pixel's distance from the nearest one outside the mask. The frame is no edge."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def grown(mask: Numbers, reach_px: float) -> Numbers:
    return depth(~mask) <= reach_px


def outlines(mask: Numbers) -> list[Numbers]:
    """Of each piece, the largest first."""
    found = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return sorted(found, key=cv2.contourArea, reverse=True)


def filled(outline: Numbers, shape: tuple[int, ...]) -> Numbers:
    mask = np.zeros(shape, np.uint8)
    cv2.drawContours(mask, [outline], 0, (1,), cv2.FILLED)
    return mask.view(bool)


def quantile(values: Numbers, share: float = 0.5) -> float:
    """Of a row of values, with no interpolation, at a tenth of numpy's overhead."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])


def blurred(values: Numbers, sigma_px: float) -> Numbers:
    side = 2 * int(3 * sigma_px + 0.5) + 1
    return cv2.GaussianBlur(values.astype(np.float32, copy=False), (side, side), sigma_px)


def gradient(values: Numbers) -> tuple[Numbers, Numbers]:
    """Across and down."""
    across = cv2.Sobel(values, cv2.CV_32F, 1, 0, scale=1 / 8)
    return across, cv2.Sobel(values, cv2.CV_32F, 0, 1, scale=1 / 8)


def resized(values: Numbers, scale: float) -> Numbers:
    size = [max(round(side * scale), 1) for side in values.shape[::-1]]
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
