"""Where in a picture the spheroids lie.

A spheroid may be darker than its ground, brighter, or just as grey and only grainy. In each case it
is a compact patch that is ringed or filled by steep changes of grey, on a quieter ground. So the
search looks at the slope alone, cuts it at a ladder of levels, and keeps the patches that stand out
most from what lies around them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.segmentation import masks

_RUNG = 1.6
_SLIMMEST_PX = 4.5
_SECTORS = 12
_LEAST_PROMINENCE = 1.9
_MOST_PATCHES = 40
"""At one level."""
_OVERLAP = 0.1
"""Of a patch's area. Close neighbours' overlap, since each reaches past its spheroid."""
_LARGE, FILLING = 0.15, 0.4
"""Shares of the picture."""
_FRAMED = 0.85
"""A well or a drop that is taken whole spans this share of the picture's shorter side."""
Window = tuple[slice, slice]


class Scale(NamedTuple):
    """The most that the picture's longer side may measure."""

    detail_px: int
    """When slopes are taken."""
    search_px: int
    """When patches are sought among them."""


@dataclass(frozen=True)
class Patch:
    mask: Numbers
    """Of the whole picture, at the size of the search. It reaches a little past the spheroid."""
    area_px: int
    edge: float
    """The slope along its rim."""
    grain: float
    """The slope inside."""
    prominence: float
    """The slope along its rim, over that around it."""
    solidity: float

    @property
    def merit(self) -> float:
        return float(np.log(self.prominence) * self.area_px**0.5 * self.solidity**2)


def search(grey: Numbers, scale: Scale, within: Numbers | None) -> tuple[list[Patch], Numbers]:
    """The patches, the likeliest first, and which pixels lie inside the well or the drop.

    `within` marks, at any size, where to look.
    """
    fine = masks.resized(grey, min(scale.detail_px / max(grey.shape), 1))
    shrink = min(scale.search_px / max(fine.shape), 1)
    slope = cv2.magnitude(*masks.gradient(masks.blurred(fine, 0.8)))
    slope = masks.blurred(masks.resized(slope, shrink), 1)
    small = masks.resized(fine, shrink)
    field = np.ones(slope.shape, bool)
    if within is not None:
        field = cv2.resize(within.view(np.uint8), slope.shape[::-1]) > 0
    patches = _patches(slope, field)
    while patches and (floor := _floor(patches[0], slope)) is not None:
        wall, inner = patches[0], _patches(slope, floor)
        middle = np.median(small[floor])
        lift = middle - np.median(small[~wall.mask if (~wall.mask).any() else ~floor])
        is_ring = abs(lift) < 0.2 * np.quantile(np.abs(small[wall.mask & ~floor] - middle), 0.9)
        if lift < 0 and not is_ring:
            # It may be a dark spheroid, whose core must not pass for a spheroid in a dark well.
            inner = [p for p in inner if p.grain > 2 * wall.grain or p.edge > 0.5 * wall.edge]
        framed_px = max(FILLING * slope.size, np.pi / 4 * (_FRAMED * min(slope.shape)) ** 2)
        if not (inner or is_ring or (lift > 0 and wall.area_px > framed_px)):
            break
        patches, field = inner, floor
    return patches, field


def _floor(patch: Patch, slope: Numbers) -> Numbers | None:
    """What lies inside its wall, if it is large and quiet enough to be a well or a drop."""
    if patch.area_px < _LARGE * slope.size or patch.grain > 0.12 * patch.edge:
        return None
    quiet = masks.outlines(patch.mask & (slope < max(3 * patch.grain, 0.02 * patch.edge)))
    if not quiet:
        return None
    hull = cv2.convexHull(quiet[0])
    inside = masks.filled(hull, slope.shape).view(np.uint8)
    if len(hull) >= 12:
        # The wall's curve goes on behind a spheroid that lies against it.
        cv2.ellipse(inside, cv2.fitEllipseDirect(hull), (1,), cv2.FILLED)
    floor = masks.depth(inside.view(bool) & patch.mask) > 2
    return floor if 0.4 * patch.area_px < floor.sum() < patch.area_px else None


def _patches(slope: Numbers, field: Numbers) -> list[Patch]:
    """Those that hardly overlap a better one."""
    quiet, steep = (masks.quantile(slope[field][::5], share) for share in (0.2, 0.999))
    level = max(1.5 * quiet, steep / 60, 1e-6)
    found: list[Patch] = []
    while level < 0.7 * steep:
        for window, own in _enclosed((slope > level) & field):
            if patch := _judged(window, own, slope, field, steep / 100):
                found.append(patch)
        level *= _RUNG
    kept, taken = [], np.zeros(slope.shape, bool)
    for patch in sorted(found, key=lambda patch: -patch.merit):
        if np.count_nonzero(taken & patch.mask) < _OVERLAP * patch.area_px:
            kept.append(patch)
            taken |= patch.mask
    return kept


def _enclosed(steep: Numbers) -> Iterator[tuple[Window, Numbers]]:
    """The stout parts of what is steep or is ringed by it. Lines, such as a rim, fall away."""
    if (ground := _ground(steep)) is None:
        return
    depth = masks.depth(~ground)
    for seed in masks.outlines(depth > _SLIMMEST_PX)[:_MOST_PATCHES]:
        left, top, width, height = cv2.boundingRect(seed)
        pad = int(_SLIMMEST_PX + _band(width * height)) + 3
        left, top, right, bottom = max(left - pad, 0), max(top - pad, 0), left + width, top + height
        window = np.s_[top : bottom + pad, left : right + pad]
        own = depth[window] * masks.filled(seed - (left, top), depth[window].shape)
        reach = max(0.3 * float(own.max()), _SLIMMEST_PX)
        for core in masks.outlines(own > reach)[:4]:
            yield window, masks.grown(masks.filled(core, own.shape), reach)


def _ground(steep: Numbers) -> Numbers | None:
    """The quiet regions that lie along the frame, if there are any.

    A spheroid that the frame cuts is not ringed, but it has less of the frame than a ground has.
    """
    regions, (height, width) = steep.astype(np.uint8), steep.shape
    rows = np.concatenate([[0] * width, [height - 1] * width, *[np.arange(height)] * 2])
    columns = np.concatenate([*[np.arange(width)] * 2, [0] * height, [width - 1] * height])
    is_ground, number = np.zeros(256, np.uint8), 1
    while number < 255 and not (edge := regions[rows, columns]).all():
        place, number = edge.argmin(), number + 1
        box = cv2.floodFill(regions, None, (int(columns[place]), int(rows[place])), (number,))[3]
        is_ground[number] = np.count_nonzero(_frame(regions) == number) > 0.56 * (box[2] + box[3])
    if number == 1:
        return None
    return cv2.LUT(regions, is_ground).view(bool) if is_ground.any() else regions > 1


def _frame(values: Numbers) -> Numbers:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _band(area_px: int) -> float:
    """The width of a patch's rim, and of what lies around it."""
    return 3 + 0.04 * area_px**0.5


def _judged(
    window: Window, own: Numbers, slopes: Numbers, field: Numbers, least_slope: float
) -> Patch | None:
    """None unless it stands out."""
    mask, slope = np.zeros(slopes.shape, bool), slopes[window]
    mask[window] = own
    area_px, outline = int(np.count_nonzero(own)), masks.outlines(own)[0]
    # Much of the frame in its outline makes it a corner or a margin.
    if _frame(mask).sum() > 0.4 * cv2.arcLength(outline, True) and area_px < FILLING * mask.size:
        return None
    band, inward = _band(area_px), masks.depth(own)
    rim, outward = own & (inward <= band), masks.depth(~own)
    around = slope[(outward > 1) & (outward <= band + 1) & field[window]]
    rows, columns = np.divmod(np.flatnonzero(rim), rim.shape[1])
    if len(around) <= 0.25 * len(rows) or not len(rows):
        return None
    along, beside = slope[rim], masks.quantile(around) + least_slope
    angles = np.arctan2(rows - rows.sum() / len(rows), columns - columns.sum() / len(rows))
    sectors = ((angles / (2 * np.pi) + 0.5) * _SECTORS).astype(int) % _SECTORS
    counts = np.bincount(sectors)
    edges = np.sort(np.bincount(sectors, along)[counts > 0] / counts[counts > 0])
    # The weaker sectors count, so that a patch cannot borrow the edge of a spheroid beside it.
    edge = float(edges[: len(edges) // 2 + 1].mean())
    if edge <= _LEAST_PROMINENCE * beside:
        return None
    return Patch(
        mask,
        area_px,
        edge,
        grain=masks.quantile(slope[inward > inward.max() / 4]),
        prominence=edge / beside,
        solidity=cv2.contourArea(outline) / max(cv2.contourArea(cv2.convexHull(outline)), 1),
    )
