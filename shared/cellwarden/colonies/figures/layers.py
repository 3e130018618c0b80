"""What each figure of an image shows, which the report and the dashboard then both draw."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import cycle

import cv2
import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Analysis
from cellwarden.colonies import mask, sheets, views
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.sheets import Mark
from cellwarden.colonies.summary import FEATURES, in_order, shown_shares
from cellwarden.colonies.terms import TILE_PX, TILE_UM, WORKING_UM_PER_PX
from cellwarden.colonies.views import Extent
from cellwarden.images.display import decoded
from cellwarden.learning.verdict import UNKNOWN
from cellwarden.report.plots import COLOURS, GREY

_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _ = COLOURS
_YELLOW, _OCHRE = "#E8C800", "#A68500"
_USUAL = {"good": _BLUE, "moderate": _YELLOW, "poor": _RED, "bad": _RED, UNKNOWN: GREY}
_WINDOW_TILES = (9, 12)
_CIRCLE = np.exp(2j * np.pi * np.arange(11) / 10)
_LEAST_TOPS = (10, 10, 20)
"""Of the three colour scales, so that a good culture's traces of a fault stay pale."""


@dataclass(frozen=True)
class Outlines:
    name: str
    colour: str
    points_um: Floats
    """N × 2, with a row of NaN after each ring."""


@dataclass(frozen=True)
class Heat:
    """A value for each tile, or NaN."""

    name: str
    values: Floats
    top: float
    colour: str


@dataclass(frozen=True)
class Layers:
    title: str
    caption: str
    picture: Numbers
    """Grey."""
    extent: Extent
    outlines: tuple[Outlines, ...] = ()
    heat: Heat | None = None
    grades: Mapping[str, tuple[str, Numbers]] = field(default_factory=dict)
    """By its words in a legend, each grade's colour and which tiles have it."""


def grade_colours(grades: Mapping[str, object], *, on_white: bool = False) -> dict[str, str]:
    spare, usual = cycle((_GREEN, _PINK, _ORANGE, _SKY)), _USUAL
    if on_white:
        usual = usual | {"moderate": _OCHRE}
    return {name: usual.get(name.casefold()) or next(spare) for name in in_order(grades)}


def quality(analysis: Analysis[Colonies]) -> Layers:
    result, picture = analysis.result, decoded(analysis.arrays["overview"])
    extent, colony = (
        views.image_extent(result),
        mask.resized(analysis.arrays["colony"], picture.shape),
    )
    edge = Outlines(f"colony, {result.confluence:.0%}", _GREEN, _rings(colony, extent))
    if not result.shares:
        caption = "Grades need a model for these cells." if result.tiles else ""
        return Layers("Colonies", caption, picture, extent, (edge,))
    colours = grade_colours(result.shares)
    grades = {
        f"{name}, {share}": (
            colours[name],
            _by_tile(result, [t.label == name for t in result.tiles]) == 1,
        )
        for name, share in shown_shares(result).items()
    }
    caption = f"The grade of each tile of {TILE_UM} µm that is at least half colony."
    return Layers("Quality map", caption, picture, extent, (edge,), grades=grades)


def features(analysis: Analysis[Colonies]) -> list[Layers]:
    result, picture = analysis.result, decoded(analysis.arrays["overview"])
    if (times := 700 / max(picture.shape)) < 1:
        size = [max(round(side * times), 1) for side in picture.shape[::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    columns = (analysis.arrays["tile_features"] * (1, 100, 100)).T
    units = ("in a whole tile", "% of the colony", "% of the colony")
    captions = (
        "Many mark pluripotent cells.",
        "They open as cells start to differentiate.",
        "They mark poor regions.",
    )
    return [
        Layers(
            title.removesuffix(" a tile"),
            caption,
            picture,
            views.image_extent(result),
            heat=Heat(unit, _by_tile(result, own), max(np.quantile(own, 0.99).item(), top), colour),
        )
        for title, caption, unit, own, top, colour in zip(
            FEATURES.values(),
            captions,
            units,
            columns,
            _LEAST_TOPS,
            (_BLUE, _ORANGE, _RED),
            strict=True,
        )
    ]


def detections(analysis: Analysis[Colonies]) -> Layers:
    """At full detail, so of a large image only the part that has most of all three."""
    result, tiled = analysis.result, views.tiles_extent(analysis.result)
    counts = views.tile_counts(result)
    size = np.minimum(counts, _WINDOW_TILES)
    interest = np.ones(np.array(counts) - size + 1)
    for own in analysis.arrays["tile_features"].T:
        grid = np.nan_to_num(_by_tile(result, own + 0.1 * own.mean() + 1e-6))
        interest *= np.lib.stride_tricks.sliding_window_view(grid, tuple(size)).sum(axis=(2, 3))
    corner = np.unravel_index(interest.argmax(), interest.shape)
    rows, columns = (
        np.arange(n * TILE_PX) + c * TILE_PX for c, n in zip(corner, size, strict=True)
    )
    whole = views.image_extent(result)
    rows, columns = (
        own[np.abs(start + (own + 0.5) * WORKING_UM_PER_PX - side / 2) < side / 2]
        for own, start, side in (
            (rows, tiled.top, whole.height),
            (columns, tiled.left, whole.width),
        )
    )
    left, top, width, height = (
        float(own) * WORKING_UM_PER_PX for own in (columns[0], rows[0], len(columns), len(rows))
    )
    extent = Extent(tiled.left + left, tiled.top + top, width, height)

    x, y, diameters = analysis.arrays["nucleoli"].astype(float).T
    x, y = (x + 0.5) * result.um_per_px, (y + 0.5) * result.um_per_px
    seen = (np.abs(x - extent.left - extent.width / 2) < extent.width / 2) & (
        np.abs(y - extent.top - extent.height / 2) < extent.height / 2
    )
    rings = (x + 1j * y)[seen, None] + (diameters[seen, None] / 2 + 1) * _CIRCLE
    rings = np.pad(rings, ((0, 0), (0, 1)), constant_values=complex(np.nan, np.nan)).ravel()
    marks = sheets.marks(analysis.arrays, rows, columns)
    outlines = (
        Outlines("nucleoli", _SKY, np.column_stack([rings.real, rings.imag])),
        Outlines("cracks", _ORANGE, _rings(marks & Mark.CRACK.value, extent)),
        Outlines(
            "differentiating nuclei", "#FF5A8C", _rings(marks & Mark.DIFFERENTIATING.value, extent)
        ),
    )
    first, last = np.add(corner, 1), corner + size
    part = f"Rows {first[0]}–{last[0]} and columns {first[1]}–{last[1]} of the tiles."
    picture = sheets.pictures(analysis.arrays, rows, columns)
    return Layers("Detectors", part * (tuple(size) != counts), picture, extent, outlines)


def _by_tile(result: Colonies, values: Numbers | list[bool]) -> Floats:
    grid = np.full(views.tile_counts(result), np.nan)
    rows, columns = np.transpose([(tile.row - 1, tile.column - 1) for tile in result.tiles])
    grid[rows, columns] = values
    return grid


def _rings(inside: Numbers, extent: Extent) -> Floats:
    contours = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)[0]
    gap = np.full((1, 2), np.nan)
    points = np.vstack([gap, *(part for own in contours for part in (own[:, 0], own[0], gap))])
    scale = np.array([extent.width, extent.height]) / inside.shape[::-1]
    return np.asarray((points + 0.5) * scale + (extent.left, extent.top))
