"""Operations on two-valued images whose cost does not grow with their reach."""

from functools import cache

import cv2
import numpy as np

from cellwarden.arrays import Numbers

_SHORT_PX = 5
"""Up to this reach a dilation is quicker than a map of distances."""
_PAINTED_PX = 1200


def depth(mask: Numbers) -> Numbers:
    """Each pixel's distance from the nearest one outside the mask. The frame is no edge."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def grown(mask: Numbers, reach_px: float) -> Numbers:
    if reach_px > _SHORT_PX:
        return depth(~mask) <= reach_px
    return cv2.dilate(mask.view(np.uint8), (_distances() <= reach_px).view(np.uint8)).view(bool)


def shrunk(mask: Numbers, reach_px: float) -> Numbers:
    return ~grown(~mask, reach_px)


@cache
def _distances() -> Numbers:
    return depth(np.pad([[False]], _SHORT_PX, constant_values=True))


def outlines(mask: Numbers) -> list[Numbers]:
    """Of each piece, the largest first."""
    found = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return sorted(found, key=cv2.contourArea, reverse=True)


def filled(outline: Numbers, shape: tuple[int, ...]) -> Numbers:
    mask = np.zeros(shape, np.uint8)
    cv2.drawContours(mask, [outline], 0, (1,), cv2.FILLED)
    return mask.view(bool)


def painted(outlines: tuple[Numbers, ...], size_px: tuple[int, ...]) -> Numbers:
    """A pixel is a spheroid's if its centre is. OpenCV would add each that the outline touches."""
    labels = np.zeros(size_px, np.uint8)
    for number, outline in enumerate(outlines, 1):
        start = outline.min(axis=0).astype(int).clip(0)
        stop = np.minimum(outline.max(axis=0).astype(int) + 2, size_px[::-1])
        fine = max(_PAINTED_PX // int((stop - start).max()), 1) | 1
        canvas = np.zeros(fine * (stop - start)[::-1], np.uint8)
        corners = np.rint((outline - start) * fine + fine // 2).astype(np.int32)
        cv2.fillPoly(canvas, [corners], (1,))
        inside = canvas[fine // 2 :: fine, fine // 2 :: fine] > 0
        labels[start[1] : stop[1], start[0] : stop[0]][inside] = number
    return labels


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
