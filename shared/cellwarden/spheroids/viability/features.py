"""Describes a spheroid by the grey levels and texture in and around it, and by its outline.

Nothing here depends on the camera's gain, on where the spheroid lies, or on how it is turned.
"""

import cv2
import numpy as np

from cellwarden.arrays import Floats, Numbers

_SIDE, _RADIUS = 160, 40
"""Of the window, and of the spheroid in it."""
_ZONES = {"core": -0.5, "mantle": -0.18, "edge": 0, "fringe": 0.15, "halo": 0.45, "surround": 1}
"""Where each ends, in radii outward from the outline."""
_BLURS = (0.7, 1.4, 2.8, 5.6)
_IN_A_ZONE = ("grey", "spread", *(f"grain {n}" for n in (1, 2, 3, 4)), "peaks", "skew", "cover")
_WAVES = (1, 2, 4, 8, 16, 33)
"""The limits of the bands of waves around the outline."""
_PATCH = 64
_FLOOR = 1e-3
NAMES = (
    *(f"{zone} {name}" for zone in _ZONES for name in _IN_A_ZONE),
    *("finest grain", "fine grain", "contrast", "radius", "concavity", "raggedness"),
    *(f"waves from {order}" for order in _WAVES[:-1]),
)


def describe(grey: Numbers, mask: Numbers) -> Floats:
    """The values of `NAMES`. `mask` marks one spheroid's pixels, of which there is at least one."""
    body = mask.astype(np.uint8)
    outline = max(cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    radius_px = max(float(np.sqrt(np.count_nonzero(body) / np.pi)), 2)
    centre = outline[:, 0].mean(axis=0)
    window, inside, seen = _window(grey, body, centre, radius_px)
    zones = _zones(inside, seen)
    means = zones @ window.ravel()
    ground, tissue = float(means[-1]), float(means[:2].mean())
    level = max(abs(ground), abs(tissue)) or 1
    contrast = (tissue - ground) / level
    # Texture is relative to the spheroid's own contrast, which varies with the light's path.
    unit = max(abs(contrast) * level, float(np.sqrt(zones[1] @ np.square(window - tissue).ravel())))
    unit = np.copysign(unit or 1, contrast)
    return np.concatenate(
        [
            _textures((window - ground) / np.float32(unit), zones).ravel(),
            np.log(_grain(grey, centre, radius_px) / abs(unit) + _FLOOR),
            [np.arcsinh(20 * contrast), np.log(radius_px)],
            _shape(outline, centre, radius_px),
        ]
    )


def _window(
    grey: Numbers, body: Numbers, centre: Numbers, radius_px: float
) -> tuple[Numbers, Numbers, Numbers]:
    """The picture, the mask, and which pixels lie within the picture, at the window's scale."""
    half = round(radius_px * _SIDE / 2 / _RADIUS)
    starts = np.rint(centre[::-1]).astype(int) - half
    place = tuple(slice(max(start, 0), start + 2 * half) for start in starts)
    before = np.maximum(-starts, 0)
    after = 2 * half - before - grey[place].shape
    pads = (int(before[0]), int(after[0]), int(before[1]), int(after[1]))

    def sized(part: Numbers, border: int, method: int) -> Numbers:
        return cv2.resize(cv2.copyMakeBorder(part, *pads, border), (_SIDE,) * 2, None, 0, 0, method)

    own = body[place]
    method = cv2.INTER_AREA if radius_px > _RADIUS else cv2.INTER_CUBIC
    return (
        sized(grey[place].astype(np.float32), cv2.BORDER_REFLECT, method),
        sized(own, cv2.BORDER_CONSTANT, cv2.INTER_LINEAR),
        sized(np.ones_like(own), cv2.BORDER_CONSTANT, cv2.INTER_NEAREST_EXACT),
    )


def _zones(inside: Numbers, seen: Numbers) -> Numbers:
    """Zones × pixels: the weights of a mean. A zone with no pixel takes the whole window's."""
    outward, inward = (cv2.distanceTransform(m, cv2.DIST_L2, 5) for m in (1 - inside, inside))
    distance = np.where(seen, outward - inward, np.inf).ravel()
    within = distance <= _RADIUS * np.array(list(_ZONES.values()), np.float32)[:, None]
    within[1:] &= ~within[:-1]
    within[~within.any(axis=1)] = True
    weights = within.astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _textures(relative: Numbers, zones: Numbers) -> Floats:
    """Zones × `_IN_A_ZONE`. `relative` is 0 on the ground, and about 1 in the spheroid."""
    ladder = np.array([relative, *(cv2.GaussianBlur(relative, (0, 0), blur) for blur in _BLURS)])
    bands = (ladder[:-1] - ladder[1:]).reshape(len(_BLURS), -1)
    smooth, cells = ladder[1].ravel(), bands[1] + bands[2]
    maps = (smooth, smooth**2, np.abs(cells), cells**2, cells**2 * cells, np.abs(smooth) > 0.25)
    mean, square, size, power, cube, cover = (zones @ own for own in maps)
    spreads = np.sqrt([np.maximum(square - mean**2, 0), *(np.square(bands) @ zones.T)])
    deviation = np.sqrt(power) + _FLOOR
    shapes = (size / deviation, np.arcsinh(cube / deviation**3), np.sqrt(cover))
    return np.array([mean, *np.log(spreads + _FLOOR), *shapes], float).T


def _grain(grey: Numbers, centre: Numbers, radius_px: float) -> Floats:
    """Of the spheroid's middle at the picture's own resolution, which the window may have lost."""
    half = int(np.clip(radius_px / 2, 2, _PATCH / 2))
    place = tuple(slice(max(int(at) - half, 0), int(at) + half) for at in centre[::-1])
    patch = grey[place].astype(np.float32)
    ladder = [patch, *(cv2.GaussianBlur(patch, (0, 0), blur) for blur in _BLURS[:2])]
    return np.array(np.diff(ladder, axis=0).std(axis=(1, 2)), float)


def _shape(outline: Numbers, centre: Numbers, radius_px: float) -> Floats:
    area = max(cv2.contourArea(outline), 1)
    concavity = 1 - area / max(cv2.contourArea(cv2.convexHull(outline)), area)
    raggedness = max(cv2.arcLength(outline, closed=True) / np.sqrt(4 * np.pi * area) - 1, 0)
    radii = np.hypot(*(outline[:, 0] - centre).T) / radius_px
    power = np.abs(np.fft.rfft(radii, max(len(radii), 2 * _WAVES[-1])) / len(radii)) ** 2
    waves = np.sqrt(np.add.reduceat(power[: _WAVES[-1]], _WAVES[:-1]))
    return np.log([concavity + 0.01, raggedness + 0.01, *(waves + _FLOOR)])
