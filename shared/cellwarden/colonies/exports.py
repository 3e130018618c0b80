"""The tiles as a spreadsheet, and what was detected as files that retraining reads."""

from pathlib import Path

import imagecodecs
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis
from cellwarden.colonies import mask, views
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.sheets import Mark
from cellwarden.colonies.summary import tile_records
from cellwarden.tables import write_csv


def export(analysis: Analysis[Colonies], folder: Path) -> None:
    result = analysis.result
    colony = mask.resized(analysis.arrays["colony"], (result.height_px, result.width_px))
    _write_mask(folder / "colony.png", colony.view(np.uint8))
    if not result.tiles:
        return
    write_csv(folder / "tiles.csv", tile_records(result))
    header, spots = "x_px,y_px,diameter_um", analysis.arrays["nucleoli"]
    np.savetxt(folder / "nucleoli.csv", spots, "%.1f", ",", header=header, comments="")
    marks, scratch = views.marks_on_image(analysis), colony.view(np.uint8)
    for name, mark in (("cracks", Mark.CRACK), ("differentiating", Mark.DIFFERENTIATING)):
        _write_mask(folder / f"{name}.png", np.bitwise_and(marks, mark.value, out=scratch))


def _write_mask(path: Path, values: Numbers) -> None:
    """White wherever `values`, which it overwrites, is not 0."""
    np.minimum(values, 1, out=values)
    values *= 255
    path.write_bytes(imagecodecs.png_encode(values, level=1, filter=imagecodecs.PNG.FILTER.NONE))
