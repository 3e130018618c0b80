"""A spheroid's exact outline, in a close-up of one size whatever the camera."""

from dataclasses import dataclass
from functools import cached_property

import contourpy
import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import masks

ACROSS_PX = 112
"""About a spheroid's diameter in its close-up."""
_MARGIN = 0.45
"""Around it, in diameters."""
_HALO = 0.15
"""A bright rim is a halo if the middle lies below the ground by this share of its height."""


@dataclass(frozen=True)
class CloseUp:
    grey: Numbers
    ground: Numbers
    """The grey that would be there without the spheroid."""
    relief: Numbers
    """The grey less the ground, a little smoothed."""
    body: Numbers
    free: Numbers
    """What lies inside the well and belongs to no other spheroid."""
    step: float
    """From the ground to the spheroid's edge: negative if that is darker."""
    noise: float
    """How far the ground typically lies from `ground`."""
    zoom: float
    outline: Numbers
    """Corners × 2 of x and y in the whole picture, where a pixel's centre is a whole number."""

    @cached_property
    def inward(self) -> Numbers:
        """How far inside the outline each pixel lies."""
        return masks.depth(self.body)

    @cached_property
    def outward(self) -> Numbers:
        return masks.depth(~self.body)


def trace(grey: Numbers, patch: Numbers, free: Numbers) -> CloseUp | None:
    """`patch` and `free` cover the picture at any size. None if nothing solid is there."""
    to_picture = np.array(grey.shape[::-1]) / patch.shape[::-1]
    across = 2 * np.sqrt(patch.sum() / np.pi)
    left, top, width, height = cv2.boundingRect(patch.view(np.uint8))
    ends = np.array([[left, top], [left + width, top + height]]) + np.array([[-1], [1]]) * (
        _MARGIN * across
    )
    start, stop = np.rint(ends * to_picture).astype(int).clip(0, grey.shape[::-1])
    zoom = float(ACROSS_PX / across / to_picture.mean())
    near = masks.resized(grey[start[1] : stop[1], start[0] : stop[0]], zoom)
    steps = (stop - start) / near.shape[::-1]
    origin = start + steps / 2 - 0.5

    def close_up(mask: Numbers) -> Numbers:
        warp = np.column_stack([np.diag(steps / to_picture), (origin + 0.5) / to_picture - 0.5])
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        size = near.shape[::-1]
        return cv2.warpAffine(mask.astype(np.float32), warp, size, None, flags, border) > 0.5

    rough, free = close_up(patch), close_up(free)
    outward = masks.depth(~rough)
    ground = _ground(near, free & (outward > 2))
    relief, overshoot = masks.blurred(near - ground, 0.8), 3.5 * ACROSS_PX / across
    body, step = _body(relief, rough, free & (outward < 0.12 * ACROSS_PX), overshoot)
    if body is None or body.mean() > 0.97 or (ground_px := free & ~body).sum() < 50:
        return None
    # The padding closes the outline of a spheroid that the frame cuts.
    level = np.pad(masks.blurred(body, 1.2), 1)
    lines = contourpy.contour_generator(z=level, line_type="Separate").lines(0.5)
    if not len(lines):
        return None
    outline = (max(map(np.asarray, lines), key=np.size)[:-1] - 1) * steps + origin
    noise = masks.quantile(np.abs(relief[ground_px]))
    return CloseUp(near, ground, relief, body, free, step, noise, zoom, outline.astype(np.float32))


def _ground(grey: Numbers, known: Numbers) -> Numbers:
    """Carried smoothly under the spheroid, and past loose cells."""
    small, weight = masks.resized(grey, 1 / 4), masks.resized(known.astype(np.float32), 1 / 4)
    usable = weight > 0.99
    if not usable.any():
        return np.full_like(grey, np.median(grey))
    middle = masks.quantile(small[usable])
    ground, weight = np.full_like(small, middle), usable.astype(np.float32)
    for sigma in (8, 4, 3):
        rest = small - ground
        ground += masks.blurred(weight * rest, sigma) / (masks.blurred(weight, sigma) + 0.01)
        misfit = np.abs(small - ground)
        weight = usable / (1 + np.square(misfit / (2 * masks.quantile(misfit[usable]) + 1e-6)))
    return cv2.resize(ground, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _body(
    relief: Numbers, rough: Numbers, allowed: Numbers, overshoot_px: float
) -> tuple[Numbers | None, float]:
    """The edge lies where the grey has gone half of its way from the ground."""
    inward, reach = masks.depth(rough), overshoot_px + 0.07 * ACROSS_PX
    rim = rough & (inward <= reach)
    if not rim.any():
        return None, 0
    sign = 1 if np.mean(relief[rim] ** 3) > 0 else -1
    relief = sign * relief
    peaks = cv2.dilate(relief, np.ones((2 * int(0.75 * reach) + 1,) * 2, np.uint8))
    height = masks.quantile(peaks[rough & (inward <= 2)])
    if not rough.all():
        # Noise lifts every peak, on the ground as on the spheroid.
        height -= float(np.clip(masks.quantile(peaks[~rough][::4], 0.25), 0, height / 2))
    solid = (relief > height / 2) & allowed
    # A clear spheroid's dark outline has gaps, and a grainy one has no outline at all.
    edge = masks.grown(solid, 4)
    typical = masks.quantile(inward[solid & rim], 0.25) if (solid & rim).any() else overshoot_px
    solid |= inward > typical + 2 + 4 * edge
    body = _largest(masks.shrunk(masks.grown(solid, 2.5), 2.5))
    core = masks.quantile(relief[inward > inward.max() / 2])
    if sign > 0 and core < -_HALO * height:
        # Phase contrast puts a bright halo around a dark spheroid, whose edge lies between them.
        return _stout(body & (relief < (height + core) / 2)), core - height
    return _stout(body), sign * height


def _largest(mask: Numbers) -> Numbers:
    """Its largest piece, with no holes."""
    return masks.filled(pieces[0], mask.shape) if (pieces := masks.outlines(mask)) else mask


def _stout(mask: Numbers) -> Numbers | None:
    """Its largest piece without spurs, if it has one."""
    found = _largest(masks.grown(masks.shrunk(mask, 2.5), 2.5))
    return found if found.any() else None
