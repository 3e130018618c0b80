"""Tells whole frames from images of one particle, and from a FlowCam's collages."""

from collections.abc import Sequence

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.readers.sizing import grey

_SMALLEST_FRAME_PX, _LARGEST_CROP_PX = 128, 512
_CENTRAL = 0.8
"""The share of an image's contrast that its one particle holds."""


def are_frames(sample: Sequence[Numbers]) -> tuple[bool, list[str]]:
    """With a note for the user, unless the images are too small for any doubt."""
    side_px = np.median([min(image.shape[:2]) for image in sample])
    if side_px < _SMALLEST_FRAME_PX:
        return False, []
    shapes = {image.shape[:2] for image in sample}
    if (len(shapes) > 1 or side_px <= _LARGEST_CROP_PX) and (
        np.mean([_has_one_in_the_middle(image) for image in sample]) > 0.7
    ):
        return False, [
            "Each image was taken as one particle. If they are whole frames, give --images frames."
        ]
    return True, [
        "The images were cut as whole frames. If each shows one particle, give --images particles."
    ]


def is_collage(image: Numbers) -> bool:
    """Whether black gaps run right across an image that is otherwise bright."""
    lit = image.reshape(len(image), -1) > 0
    if image.dtype != np.uint8 or lit.any(axis=1).all() or not lit[0, 0]:
        return False
    return bool(np.median(image[image > 0]) > 50)


def _has_one_in_the_middle(image: Numbers) -> bool:
    small = cv2.resize(grey(image), (40, 40), interpolation=cv2.INTER_AREA)
    rim = np.concatenate((small[0], small[-1], small[:, 0], small[:, -1]))
    energy = (small - np.median(rim)).astype(float) ** 2
    strong = (energy > 0.04 * energy.max()).view(np.uint8)
    _, pieces = cv2.connectedComponents(cv2.dilate(strong, np.ones((3, 3), np.uint8)))
    largest = np.bincount(pieces.astype(int).ravel(), (energy * strong).ravel()).argmax()
    own = energy * (pieces == largest)
    if own.sum() <= _CENTRAL * energy.sum():
        return False
    rows, columns = np.nonzero(own)
    # Uneven light is one piece too, but it reaches the rim.
    inside = own[3:-3, 3:-3].sum() > _CENTRAL * own.sum()
    return bool(inside and max(abs(rows.mean() - 19.5), abs(columns.mean() - 19.5)) < 5)
