"""Analyses one image of a culture."""

from collections.abc import Iterator, Mapping

import numpy as np

from cellwarden import images
from cellwarden.assay import Analysis, Source
from cellwarden.colonies import grading, sheets
from cellwarden.colonies.detectors import Detectors
from cellwarden.colonies.grading.card import ColonyCard
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.options import Options
from cellwarden.colonies.result import Colonies, Tile
from cellwarden.colonies.sources import culture_and_day
from cellwarden.colonies.survey import Survey, survey
from cellwarden.colonies.terms import COARSEST_UM_PER_PX, TILE_UM
from cellwarden.errors import InputError
from cellwarden.images.display import encoded
from cellwarden.images.options import ImageOptions
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model
from cellwarden.learning.verdict import UNKNOWN

_OVERVIEW_PX = 1600
_MOST_CLIPPED, _LEAST_LIT, _LEAST_TILED = 0.1, 0.5, 0.5


def read(source: Source, options: ImageOptions) -> tuple[images.Picture, float]:
    """The picture and its pixel size."""
    picture = images.read_image(source.path, options)
    if picture.um_per_px is None:
        raise InputError("the file does not state its pixel size; give it with --um-per-px")
    return picture, picture.um_per_px


def analyse(
    source: Source,
    options: Options,
    model: Model | None = None,
    progress: Progress | None = None,
    *,
    detectors: Mapping[str, bytes] | None = None,
) -> Analysis[Colonies]:
    """`detectors` are retrained ones that are not yet in a model."""
    picture, um_per_px = read(source, options)
    found = survey(
        picture.pixels, um_per_px, Detectors(model.onnx if model else detectors), progress
    )
    folder = source.path.absolute().parent
    culture, day = culture_and_day(source.name, folder.name, folder.parent.name)
    means = [None] * 3
    if len(found.tiles):
        means = np.average(found.tiles.features, 0, found.colony_fractions).tolist()
    result = Colonies(
        um_per_px=um_per_px,
        width_px=picture.pixels.shape[1],
        height_px=picture.pixels.shape[0],
        confluence=found.mask.confluence,
        tiles=tuple(_tiles(found)),
        nucleoli_per_tile=means[0],
        crack_fraction=means[1],
        differentiating_fraction=means[2],
        culture=options.culture or culture,
        day=day if options.day is None else options.day,
        simulated=picture.simulated,
        warnings=tuple(_cautions(found, picture)),
        notes=picture.notes,
    )
    if model and result.tiles:
        result = _graded(result, found, model)
    arrays = {
        "overview": encoded(sheets.grey(found.image.overview(_OVERVIEW_PX)), 85),
        "colony": found.mask.compact(),
        "nucleoli": found.nucleoli,
    }
    return Analysis(result, arrays | found.tiles.arrays() | found.sheets)


def _tiles(found: Survey) -> Iterator[Tile]:
    grid = Grid.over(found.image.pixels.shape, found.image.um_per_px)
    columns = (found.tiles.places, found.colony_fractions, found.counts, found.tiles.features)
    for (row, column), colony, count, (_, cracks, dark) in zip(
        *(own.tolist() for own in columns), strict=True
    ):
        down, across = grid.box(row - 1, column - 1)
        yield Tile(
            row=row,
            column=column,
            x_px=(across.start + across.stop - 1) / 2,
            y_px=(down.start + down.stop - 1) / 2,
            colony_fraction=colony,
            nucleoli=count,
            crack_fraction=round(cracks, 5),
            differentiating_fraction=round(dark, 5),
        )


def _cautions(found: Survey, picture: images.Picture) -> Iterator[str]:
    um_per_px, lit = found.image.um_per_px, float(found.image.lit.mean())
    colony_um2 = found.mask.confluence * lit * picture.pixels.size * um_per_px**2
    if um_per_px > COARSEST_UM_PER_PX:
        yield (
            f"At {um_per_px:g} µm a pixel nucleoli cannot be resolved, so only the confluence is "
            f"given. Grading needs {COARSEST_UM_PER_PX} µm a pixel or less."
        )
    elif not found.mask.confluence:
        yield "No colony was found."
    elif not len(found.tiles):
        yield f"No tile of {TILE_UM} µm is half colony, so only the confluence is given."
    elif (tiled := found.colony_fractions.sum() * TILE_UM**2 / colony_um2) < _LEAST_TILED:
        yield (
            f"The tiles hold only {tiled:.0%} of the colony. The rest is in small clumps and at "
            "edges, which count towards the confluence alone."
        )
    if lit < _LEAST_LIT:
        yield (
            f"{1 - lit:.0%} of the image is black or borders on black, and counts as neither "
            "colony nor dish. Check that it is phase contrast."
        )
    if picture.ceiling is not None:
        sample = picture.pixels[:: picture.pixels.size // 2**20 + 1]
        if (clipped := np.mean(sample >= picture.ceiling)) > _MOST_CLIPPED:
            yield f"{clipped:.0%} of the pixels are overexposed, which hides cracks and texture."


def _graded(result: Colonies, found: Survey, model: Model) -> Colonies:
    assert isinstance(model.card, ColonyCard)
    if not (classes := model.card.classes):
        return result
    grades = grading.Grader(model).grade(found.tiles)
    tiles = tuple(
        tile.model_copy(
            update={"label": label, "probabilities": dict(zip(classes, own, strict=True))}
        )
        for tile, label, own in zip(
            result.tiles, grades.labels, grades.probabilities.tolist(), strict=True
        )
    )
    labels, weights = np.array(grades.labels), found.colony_fractions / result.colony_tiles
    shares = {name: min(float(weights[labels == name].sum()), 1.0) for name in (*classes, UNKNOWN)}
    warnings = (*result.warnings, *grades.warnings)
    return result.model_copy(update={"tiles": tiles, "shares": shares, "warnings": warnings})
