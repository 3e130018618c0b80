"""Analyses one measurement: a picture, a lid, or a table of features."""

import math
from pathlib import Path

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Source
from cellwarden.errors import InputError
from cellwarden.images.display import encoded
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model
from cellwarden.screens.lid import LidRecord
from cellwarden.spheroids import lids, pictures, sources, viability
from cellwarden.spheroids.options import Options
from cellwarden.spheroids.result import Listed, Spheroids, with_judgement
from cellwarden.spheroids.shapes import Flag
from cellwarden.spheroids.viability.card import SpheroidCard

_PREVIEW_PX = 1280
_CAUTIONS: dict[Flag, str] = {
    "empty": "No spheroid was found. One under about 2% of the picture's width can be missed.",
    "several": "There are several spheroids.",
    "out of focus": "The spheroid is out of focus, so its rim and texture cannot be trusted.",
    "cut off": "The frame cuts the spheroid, so it is larger than measured.",
    "faint": "The spheroid is hardly darker or brighter than its ground; check its outline.",
    "irregular": "The outline is ragged or long, as of a dying spheroid, linked ones, or a fibre.",
    "featureless": "It is large, bright and without grain, so it may be an empty drop or well.",
}


def analyse(
    source: Source, options: Options, model: Model | None = None, progress: Progress | None = None
) -> Analysis[Spheroids]:
    judge = viability.Judge(model) if model else None
    if source.path.is_dir():
        card = model and model.card
        by_viability = isinstance(card, SpheroidCard) and card.estimates_viability
        return lids.analyse_lid(source.path, options, judge, progress, by_viability=by_viability)
    if sources.is_table(source.path):
        return _table(source.path, judge)
    return _picture(source, options, judge)


def check(source: Source, options: Options) -> None:
    if source.path.is_dir():
        for _, file in lids.photographed(LidRecord.read(source.path)):
            try:
                images.read_image(source.path / file, options)
            except InputError as error:
                raise InputError(f"{file}: {error}") from error
    elif sources.is_table(source.path):
        viability.read_table(source.path)
    else:
        images.read_image(source.path, options)


def _picture(
    source: Source, options: Options, judge: viability.Judge | None
) -> Analysis[Spheroids]:
    seen = pictures.see(source.path, source.name, options, _PREVIEW_PX)
    spheroids, cautions = pictures.spheroids_of([seen], judge, on_a_lid=False)
    result = Spheroids(
        kind="picture",
        spheroids=tuple(spheroids),
        flags=seen.found.flags,
        um_per_px=seen.um_per_px,
        simulated=seen.simulated,
        warnings=(*(_CAUTIONS[flag] for flag in seen.found.flags), *cautions, *seen.notes),
    )
    result = with_judgement(result, spheroids[0].judgement if spheroids else None)
    return Analysis(result, pictures.kept([seen]) | {"preview": encoded(seen.preview, 90)})


def _table(path: Path, judge: viability.Judge | None) -> Analysis[Spheroids]:
    table = viability.read_table(path)

    def number(column: Numbers | None, row: int) -> float | None:
        return float(column[row]) if column is not None and math.isfinite(column[row]) else None

    listed = [
        Listed(name=name, area_px=number(table.area_px, row), dose=number(table.doses, row))
        for row, name in enumerate(table.names)
    ]
    warnings = {
        "A table of features says nothing new without a model; give one with --model.": None
    }
    if judge:
        judgements = judge.judge_table(table)
        listed = list(map(with_judgement, listed, judgements, strict=True))
        warnings = dict.fromkeys(words for each in judgements for words in each.warnings)
    result = Spheroids(kind="table", spheroids=tuple(listed), warnings=tuple(warnings))
    return Analysis(result, table.arrays())
