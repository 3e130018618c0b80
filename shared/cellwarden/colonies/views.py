"""Pictures and maps from what an analysis has kept."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis
from cellwarden.colonies import sheets
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.terms import TILE_PX, TILE_UM, WORKING_UM_PER_PX


@dataclass(frozen=True)
class Extent:
    """In µm from the image's top left corner."""

    left: float
    top: float
    width: float
    height: float


def tile_counts(result: Colonies) -> tuple[int, int]:
    """Rows and columns."""
    return Grid.over((result.height_px, result.width_px), result.um_per_px).shape


def image_extent(result: Colonies) -> Extent:
    return Extent(0, 0, result.width_px * result.um_per_px, result.height_px * result.um_per_px)


def tiles_extent(result: Colonies) -> Extent:
    whole, (height, width) = image_extent(result), (n * TILE_UM for n in tile_counts(result))
    return Extent((whole.width - width) / 2, (whole.height - height) / 2, width, height)


def tile_picture(
    analysis: Analysis[Colonies], row: int, column: int
) -> tuple[Numbers, tuple[int, int, int, int]]:
    """A tile with its neighbours, at 0.5 µm a pixel, and its x, y, width and height in that."""
    rows, columns = (
        np.arange(max(place - 2, 0) * TILE_PX, min(place + 1, count) * TILE_PX)
        for place, count in zip((row, column), tile_counts(analysis.result), strict=True)
    )
    x, y = (TILE_PX * min(place - 1, 1) for place in (column, row))
    return sheets.pictures(analysis.arrays, rows, columns), (x, y, TILE_PX, TILE_PX)


def marks_on_image(analysis: Analysis[Colonies]) -> Numbers:
    """The sums of each `Mark`, on the image's own pixels."""
    result, tiled = analysis.result, tiles_extent(analysis.result)
    rows, columns = (
        np.floor(((np.arange(side) + 0.5) * result.um_per_px - start) / WORKING_UM_PER_PX)
        for side, start in ((result.height_px, tiled.top), (result.width_px, tiled.left))
    )
    return sheets.marks(analysis.arrays, rows.astype(int), columns.astype(int))
