"""Differentiating nuclei: dark ovals of about 10 µm, outlined by GrabCut.

GrabCut is slow, so it sees only a patch around each blob that the SVM has accepted. Each patch is
scaled from its own dark to its own surround, and so all can share one cut and one colour model.
"""

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors.blobs import dark_blobs
from cellwarden.colonies.detectors.sampling import Block, Candidates, patches
from cellwarden.colonies.evening import blurred

_REACH_UM = 8
_OFFSETS = np.mgrid[-_REACH_UM : _REACH_UM + 1, -_REACH_UM : _REACH_UM + 1]
_DISTANCE_UM = np.hypot(*_OFFSETS)
_SEEDS = np.select(
    [_DISTANCE_UM < 2, _DISTANCE_UM < 7.6], [cv2.GC_FGD, cv2.GC_PR_FGD], cv2.GC_BGD
).astype(np.uint8)
_DARK, _SURROUND, _DEVIATION = 50, 150, 12


def candidates(block: Block) -> Candidates:
    return dark_blobs(block, 2)


def outlined(block: Block, found: Candidates) -> Numbers:
    """True in each nucleus."""
    if not len(found.points):
        return np.zeros_like(block.colony)
    centres = np.rint(found.points / 2 - 0.25).astype(np.intp)
    dark, depth = (own[:, None, None] for own in (found.peak, found.surround - found.peak))
    levels = (patches(block.half, centres, _REACH_UM) - dark) / np.maximum(depth, 1e-3)
    grey = (_DARK + (_SURROUND - _DARK) * levels.clip(0, 1)).round().astype(np.uint8)
    strip = cv2.cvtColor(np.concatenate(grey), cv2.COLOR_GRAY2BGR)
    cut = np.tile(_SEEDS, (len(centres), 1))
    cv2.grabCut(
        strip, cut, (0, 0, 0, 0), _model(_SURROUND), _model(_DARK), 1, cv2.GC_EVAL_FREEZE_MODEL
    )
    nucleus, rows, columns = np.nonzero(cut.reshape(grey.shape) & 1)
    x, y = (centres[nucleus] - _REACH_UM).T
    inside = np.zeros_like(block.half)
    inside[y + rows, x + columns] = 1
    return np.asarray(cv2.resize(blurred(inside, 0.6), block.colony.shape[::-1]) > 0.5)


def _model(mean: float) -> Numbers:
    """One Gaussian, as OpenCV stores five: the weights, the means, then the covariances."""
    covariances = np.tile(_DEVIATION**2 * np.eye(3).ravel(), 5)
    return np.concatenate([[1, 0, 0, 0, 0], np.full(15, mean), covariances])[None]
