"""Label images, and a lid's curves and synergy as spreadsheets."""

from pathlib import Path
from zipfile import ZipFile

import imagecodecs

from cellwarden import images
from cellwarden.assay import Analysis
from cellwarden.dose.summary import tables
from cellwarden.spheroids.pictures import outlines_of
from cellwarden.spheroids.result import Spheroids
from cellwarden.spheroids.segmentation import painted
from cellwarden.spheroids.summary import records
from cellwarden.tables import write_csv


def export(analysis: Analysis[Spheroids], folder: Path) -> None:
    result = analysis.result
    write_csv(folder / "spheroids.csv", records(result))
    if result.kind == "picture":
        [(_, size_px, outlines)] = outlines_of(analysis.arrays)
        images.write_labels(folder / "labels.tif", painted(outlines, size_px))
    elif result.findings:
        with ZipFile(folder / "labels.zip", "w") as archive:
            for name, size_px, outlines in outlines_of(analysis.arrays):
                png = imagecodecs.png_encode(painted(outlines, size_px), level=1)
                archive.writestr(f"{name}.png", bytes(png))
        for name, rows in tables(result.findings).items():
            if rows:
                write_csv(folder / f"{name}.csv", rows)
