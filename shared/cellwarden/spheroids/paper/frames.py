"""What the paper's network is given: the whole picture, at one size."""

from collections.abc import Sequence

import cv2
import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.learning.runtime import Session

SHAPE = (400, 320)
"""Rows and columns, from the paper's table of layers."""
_MIDDLE = 128
_LEVELS_TO_ONE = 64
_QUALITY = 97


def frame(grey: Numbers) -> Numbers:
    """Eight bits, with the mean grey in the middle whatever the camera's range or the light."""
    is_wide = grey.shape[1] > grey.shape[0]
    size = SHAPE if is_wide else SHAPE[::-1]
    sized = cv2.resize(np.asarray(grey, np.float32), size, interpolation=cv2.INTER_AREA)
    sized = cv2.transpose(sized) if is_wide else sized
    darkest, brightest, mean = float(sized.min()), float(sized.max()), float(sized.mean())
    # A camera's offset must not flatten the picture, nor a dark ground make it overflow.
    reach = min(max(mean, brightest - mean), 4 * (brightest - darkest)) or 1
    gain = (_MIDDLE - 1) / reach
    return cv2.convertScaleAbs(sized, alpha=gain, beta=_MIDDLE - gain * mean)


def rescaled(frames: Numbers) -> Numbers:
    """With an axis for the one channel."""
    return (frames[..., None, :, :].astype(np.float32) - _MIDDLE) / _LEVELS_TO_ONE


def packed(frame: Numbers) -> Numbers:
    """As JPEG, which keeps a lid's hundred frames to a few megabytes."""
    return np.asarray(cv2.imencode(".jpg", frame, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1])


def unpacked(jpeg: Numbers) -> Numbers:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))


def logits(network: Session, jpegs: Sequence[Numbers]) -> Floats:
    """One at a time, since a frame's first layer alone fills 16 MB."""
    return np.concatenate([network.run("logits", rescaled(unpacked(own)[None])) for own in jpegs])
