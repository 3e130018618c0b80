"""Takes a white scale bar and its caption off a stained image, where they would pass for cells."""

import cv2
import numpy as np

from cellwarden.arrays import Numbers

_MARGIN = 0.25
"""How far from the top or the bottom captions lie, as a share of the height."""
_MOST_AREA = 0.1
_AROUND = np.ones((3, 3), np.uint8)


def find_lettering(white: Numbers, tint: Numbers) -> Numbers | None:
    """Which blocks hold it, from each block's white and coloured light above the background.

    An overexposed cell is white too, but inside a halo of its stain.
    """
    top = float((white + tint).max())
    inked = white > 0.1 * top
    if white.max() < 0.4 * top or not inked.any():
        return None
    pieces = cv2.connectedComponents(cv2.dilate(inked.astype(np.uint8), _AROUND))[1].astype(int)
    count = pieces.max() + 1
    rim = (pieces > 0) & ~inked
    halo = np.bincount(pieces[rim], tint[rim] > 0.3 * top, count)
    lettering: Numbers = (halo < 0.25 * np.bincount(pieces[rim], minlength=count))[pieces]
    margin = int(_MARGIN * len(white))
    # White anywhere else means that the cells are white, and the colour is the annotation.
    if lettering[margin : len(white) - margin].any() or not 0 < lettering.mean() < _MOST_AREA:
        return None
    return lettering


def erased(plane: Numbers, lettering: Numbers) -> Numbers:
    """The plane with the background's value in those blocks."""
    side = round(len(plane) / len(lettering))
    plane = np.require(plane, requirements=("C", "W"))
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats(lettering.astype(np.uint8))
    for piece in range(1, count):
        left, top, width, height, _ = boxes[piece]
        rows, columns = (
            slice(max(top - 1, 0), top + height + 1),
            slice(max(left - 1, 0), left + width + 1),
        )
        around = plane[
            rows.start * side : rows.stop * side, columns.start * side : columns.stop * side
        ]
        inside = (pieces[rows, columns] == piece).astype(np.uint8)
        inside = cv2.resize(inside, around.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
        around[inside] = np.median(around[~inside])
    return plane
