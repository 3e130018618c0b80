"""Measures one traced spheroid, and says whether it is one."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import appearance, masks
from cellwarden.spheroids.segmentation.geometry import Geometry, geometry
from cellwarden.spheroids.segmentation.searching import FILLING
from cellwarden.spheroids.segmentation.tracing import CloseUp
from cellwarden.spheroids.shapes import Flag, Shape

_SMALLEST_PX, _SMALLEST_UM = 14, 40
_BLURRED_PX = 2
_BLURRED, _SHADOW = 0.02, 0.1
"""Blurs, as shares of the diameter."""
_FAINT = 0.08
"""Of the picture's range of greys."""
BALL = 1.6
"""The least diameter of a plain ball, in those of the smallest spheroid."""


@dataclass(frozen=True)
class Frame:
    """How the picture that was searched relates to the user's."""

    size_px: tuple[int, ...]
    stretch: Numbers
    """The user's pixels in one that was searched, across and down."""
    black: float
    """The grey that stands for no light."""
    span: float
    """The range of greys, without hot pixels."""
    um_per_px: float | None
    smallest_share: float = 0.025
    """Of the longer side."""

    @property
    def smallest_px(self) -> float:
        """The diameter below which a thing is a cell or a speck."""
        by_size = _SMALLEST_UM / self.um_per_px if self.um_per_px else 0
        return max(_SMALLEST_PX, self.smallest_share * max(self.size_px), by_size)


@dataclass(frozen=True)
class Measured:
    shape: Shape
    outline: Numbers
    flags: tuple[Flag, ...]
    is_hollow: bool
    """Whether its middle looks just like the ground."""
    is_a_ball: bool
    """Whether it is so round, sharp and large that no shadow or clump of cells would pass."""


def measure(near: CloseUp, frame: Frame) -> Measured | None:
    """None for a shadow, a scratch, a scale bar, the drop's rim, or a few loose cells."""
    outline = (near.outline + 0.5) * frame.stretch - 0.5
    own, stretch, scale = geometry(outline), float(frame.stretch.mean()), frame.um_per_px
    if own.diameter_px < frame.smallest_px * (1 if own.circularity > 0.6 else 2):
        return None
    gaps = np.minimum(outline, np.array(frame.size_px[::-1]) - 1 - outline).min(axis=1)
    if (framed := float(np.mean(gaps < 0.5))) > 0.55:
        return None
    if _is_lettering(outline[gaps >= 0.5], own, frame):
        return None
    is_cut, grainy = framed > 0.01, appearance.is_grainy(near)
    is_odd = own.aspect_ratio > 3 or own.circularity < (0.7 if is_cut else 0.4)
    if own.aspect_ratio > 6 or (not grainy and (is_odd or abs(near.step) < 3.5 * near.noise)):
        return None
    integrity = appearance.integrity(near)
    if own.diameter_px < 3 * frame.smallest_px and _is_a_speck(near, grainy, integrity):
        return None
    blur_px = appearance.blur_px(near, grainy=grainy) * stretch
    if blur_px > _SHADOW * own.diameter_px / (1 if grainy else own.aspect_ratio):
        return None
    inside, ground = (float(g[near.body].mean()) - frame.black for g in (near.grey, near.ground))
    count, area_px = appearance.fragments(near)
    shape = Shape(
        **own._asdict(),
        area_um2=scale and own.area_px * scale**2,
        diameter_um=scale and own.diameter_px * scale,
        volume_um3=scale and own.volume_px3 * scale**3,
        contrast=(inside - ground) / (abs(inside) + abs(ground) + 1e-9),
        integrity=integrity,
        blur_px=blur_px,
        **appearance.texture(appearance.levels(near), near.body)._asdict(),
        fragments=count,
        fragment_area_px=area_px * stretch**2,
    )
    middle = np.abs(near.grey - near.ground)[near.inward > near.inward.max() / 2]
    is_hollow = masks.quantile(middle, 0.8) < 0.15 * abs(near.step)
    fills = own.area_px > FILLING * frame.size_px[0] * frame.size_px[1]
    applies: dict[Flag, bool] = {
        "out of focus": blur_px > max(_BLURRED_PX, _BLURRED * own.diameter_px),
        "cut off": is_cut,
        "faint": abs(near.step) < _FAINT * frame.span,
        "irregular": own.circularity < 0.7 or own.aspect_ratio > 1.5,
        "featureless": fills and near.step > 0 and not grainy,
    }
    flags = tuple(flag for flag, does in applies.items() if does)
    is_a_ball = (
        own.diameter_px > BALL * frame.smallest_px
        and own.circularity > 0.85
        and integrity > 0.7
        and not is_hollow
        and set(flags) <= {"faint"}
    )
    return Measured(shape, outline, flags, is_hollow, is_a_ball)


def _is_a_speck(near: CloseUp, grainy: bool, integrity: float) -> bool:
    """An outline in the noise around one holds mostly ground, or has neither cells nor a skin."""
    relief = masks.quantile(np.abs(near.relief[near.body]))
    return relief < 3 * near.noise or (not grainy and integrity < 0.45)


def _is_lettering(corners: Numbers, own: Geometry, frame: Frame) -> bool:
    """Scale bars and captions lie near the top or the bottom, and are long or have a level edge."""
    if abs(own.y_px / frame.size_px[0] - 0.5) < 0.3:
        return False
    heights, lengths = np.sort(corners[:, 1]), np.ptp(corners, axis=0)
    level = np.searchsorted(heights, heights + 0.012 * own.diameter_px) - np.arange(len(heights))
    straight_px = own.perimeter_px * level.max() / len(heights)
    return bool(straight_px > 0.6 * own.diameter_px or lengths[0] > 2.5 * lengths[1])
