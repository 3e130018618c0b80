"""Which of a picture's patches are spheroids, and where to look again if none is."""

from dataclasses import replace

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import masks
from cellwarden.spheroids.segmentation.measuring import BALL, Frame, Measured, measure
from cellwarden.spheroids.segmentation.searching import Patch, Scale, search
from cellwarden.spheroids.segmentation.tracing import trace

_USUAL, _COARSE, _CLOSE = Scale(960, 256), Scale(128, 128), Scale(1024, 512)
_SMALL_SHARE = 0.01
"""Makes 1.6% of the picture's longer side the least diameter of a plain ball."""
_MOST_TRIES = 4
_COMPANION_AREA, _COMPANION_EDGE = 0.1, 0.4
"""With less of the best one's area or edge, only a plain ball is no fragment or shadow."""
_BALL_AREA, _BALL_EDGE, _BALL_SOLIDITY = 0.02, 0.1, 0.93


def find(grey: Numbers, frame: Frame) -> list[Measured]:
    """The largest first."""
    if min(frame.size_px) <= frame.smallest_px:
        return []
    found = _look(grey, frame, _USUAL)
    if not found or "out of focus" in found[0].flags:
        # A coarser look finds what noise or bad focus hides from the first.
        found = max(found, _look(grey, frame, _COARSE), key=len)
    found = _past_a_drop(found, grey, frame) if found else _small(grey, frame)
    found.sort(key=lambda each: -each.shape.area_px)
    least_px = _COMPANION_AREA * found[0].shape.area_px if found else 0
    return [each for each in found if each.is_a_ball or each.shape.area_px >= least_px]


def _small(grey: Numbers, frame: Frame) -> list[Measured]:
    """Balls that a wide field makes too small for the usual look."""
    close = replace(frame, smallest_share=_SMALL_SHARE)
    if BALL * close.smallest_px >= frame.smallest_px:
        return []
    return [each for each in _look(grey, close, _CLOSE) if each.is_a_ball]


def _past_a_drop(found: list[Measured], grey: Numbers, frame: Frame) -> list[Measured]:
    """What lies inside the first, if that is a drop seen whole: soft at its rim, or featureless."""
    outer = found[0]
    is_soft = "out of focus" in outer.flags and outer.shape.area_px > np.prod(frame.size_px) / 6
    if not is_soft and "featureless" not in outer.flags:
        return found
    inside = masks.painted(((outer.outline + 0.5) / frame.stretch - 0.5,), grey.shape) > 0
    inner = _look(grey, frame, _USUAL, masks.depth(inside) > 0.01 * max(grey.shape))
    if not is_soft:
        return inner or found
    sharp = [each for each in inner if each.shape.blur_px < outer.shape.blur_px / 3]
    return sharp or ([] if outer.is_hollow else found)


def _look(
    grey: Numbers, frame: Frame, scale: Scale, within: Numbers | None = None
) -> list[Measured]:
    patches, field = search(grey, scale, within)
    ball_px = np.pi / 4 * (BALL * frame.smallest_px) ** 2 * field.size / np.prod(frame.size_px)
    found: list[Measured] = []
    first, taken = None, np.zeros(field.shape, bool)
    for rank, patch in enumerate(patches):
        is_likely = _is_a_companion(patch, first) if first else rank < _MOST_TRIES
        if not (is_likely or (first and patch.area_px > ball_px and _may_be_a_ball(patch, first))):
            continue
        others = [p.mask for p in patches if p is not patch and _is_a_companion(p, patch)]
        near = trace(grey, patch.mask, field & (patch.mask | ~np.any([taken, *others], axis=0)))
        if near and (measured := measure(near, frame)) and (is_likely or measured.is_a_ball):
            found.append(measured)
            first, taken = first or patch, taken | patch.mask
    return found


def _is_a_companion(patch: Patch, first: Patch) -> bool:
    is_large = patch.area_px > _COMPANION_AREA * first.area_px
    return is_large and patch.edge > _COMPANION_EDGE * first.edge


def _may_be_a_ball(patch: Patch, first: Patch) -> bool:
    is_large = patch.area_px > _BALL_AREA * first.area_px
    return is_large and patch.edge > _BALL_EDGE * first.edge and patch.solidity > _BALL_SOLIDITY
