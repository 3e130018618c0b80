"""What an analysis keeps of its pixels: for each block with colony, a picture and its marks."""

from collections.abc import Iterator, Mapping
from enum import IntFlag

import cv2
import imagecodecs
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.images.display import decoded, encoded

MEAN_GREY, _GREYS_IN_A_CONTRAST = 120, 170
BOXES = "sheet_boxes"
"""N × 4: each sheet's top, bottom, left and right among the tiles, in pixels of 0.5 µm."""


class Mark(IntFlag):
    COLONY = 1
    CRACK = 2
    DIFFERENTIATING = 4


def grey(contrast: Numbers) -> Numbers:
    """On one scale for all images, so that a faint one looks faint."""
    scaled = cv2.add(contrast * _GREYS_IN_A_CONTRAST, MEAN_GREY, dtype=cv2.CV_8U)
    return np.asarray(scaled)


def packed(top: int, left: int, contrast: Numbers, marks: Numbers) -> dict[str, Numbers]:
    png = imagecodecs.png_encode(marks, level=1, filter=imagecodecs.PNG.FILTER.NONE)
    return {
        f"picture_{top}_{left}": encoded(grey(contrast)),
        f"marks_{top}_{left}": np.frombuffer(png, np.uint8),
    }


def pictures(arrays: Mapping[str, Numbers], rows: Numbers, columns: Numbers) -> Numbers:
    """The greys at these rows and columns, each in rising order."""
    whole = np.full((len(rows), len(columns)), MEAN_GREY, np.uint8)
    for name, place, taken in _overlaps(arrays, rows, columns):
        whole[place] = decoded(arrays[f"picture_{name}"])[taken]
    return whole


def marks(arrays: Mapping[str, Numbers], rows: Numbers, columns: Numbers) -> Numbers:
    """The same for the sums of each `Mark`."""
    whole = np.zeros((len(rows), len(columns)), np.uint8)
    for name, place, taken in _overlaps(arrays, rows, columns):
        whole[place] = imagecodecs.png_decode(arrays[f"marks_{name}"].tobytes())[taken]
    return whole


def _overlaps(
    arrays: Mapping[str, Numbers], rows: Numbers, columns: Numbers
) -> Iterator[tuple[str, tuple[slice, slice], tuple[Numbers, ...]]]:
    for top, bottom, left, right in arrays[BOXES].tolist():
        down, across = (
            slice(*rows.searchsorted((top, bottom))),
            slice(*columns.searchsorted((left, right))),
        )
        if down.start < down.stop and across.start < across.stop:
            yield f"{top}_{left}", (down, across), np.ix_(rows[down] - top, columns[across] - left)
