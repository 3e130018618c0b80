"""A lid's spheroids as one picture, each in its drop's place and all at one scale."""

from collections.abc import Sequence

import cv2
import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.images.display import encoded
from cellwarden.spheroids.pictures import Seen
from cellwarden.spheroids.result import Lid

_SIDE_PX, _LONGEST_PX = 160, 2400


def sheet(lid: Lid, seen: Sequence[Seen]) -> Numbers:
    """The bytes of a JPEG, with a square for each place in the grid."""
    side = min(_SIDE_PX, _LONGEST_PX // max(lid.rows, lid.columns))
    extents = [np.ptp(one.found.outlines[0], axis=0).max() for one in seen if one.found.outlines]
    view_px = 1.5 * float(np.quantile(extents, 0.9)) if extents else np.inf
    picture = np.full((lid.rows * side, lid.columns * side, 3), 255, np.uint8)
    by_name = {one.name: one for one in seen}
    for drop in lid.drops:
        top, left = (drop.row - 1) * side, (drop.column - 1) * side
        one = by_name.get(drop.name)
        picture[top : top + side, left : left + side] = _square(one, view_px, side) if one else 235
    return encoded(picture, 85)


def _square(seen: Seen, view_px: float, side: int) -> Numbers:
    """An empty drop, and one with several spheroids, is shown whole."""
    found = seen.found
    if len(found.shapes) == 1:
        centre = np.array([found.shapes[0].x_px, found.shapes[0].y_px])
    else:
        centre, view_px = np.array(found.size_px[::-1]) / 2, max(found.size_px)
    scale = side / view_px
    size = [max(round(length * scale), 1) for length in found.size_px[::-1]]
    way = cv2.INTER_AREA if size[0] < seen.preview.shape[1] else cv2.INTER_CUBIC
    corner = np.rint(centre * scale - side / 2)
    shift = np.column_stack([np.eye(2), -corner])
    grey = cv2.resize(seen.preview, size, interpolation=way)
    grey = cv2.warpAffine(grey, shift, (side, side), borderValue=(235,))
    return images.overlay(grey, [each - corner / scale for each in found.outlines], scale=scale)
