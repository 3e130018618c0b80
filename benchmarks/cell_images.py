"""The real images that the counting benchmarks share."""

import csv
import tempfile
from functools import cache
from pathlib import Path
from zipfile import ZipFile

from cellwarden import images

DATA = Path(__file__).resolve().parents[2] / "shared/data/count"


@cache
def real(name, **wanted):
    """The row of index.csv, the pixels and any labels of each image whose row has these values."""
    found = []
    with ZipFile(DATA / name / f"{name}.zip") as archive, tempfile.TemporaryDirectory() as folder:
        for row in csv.DictReader(archive.read("index.csv").decode().splitlines()):
            if wanted.items() <= row.items():
                image, mask = (f"{part}/{row['name']}.png" for part in ("images", "masks"))
                pixels = images.read_image(Path(archive.extract(image, folder))).pixels
                has_mask = mask in archive.namelist()
                labels = (
                    images.read_labels(Path(archive.extract(mask, folder))) if has_mask else None
                )
                found.append((row, pixels, labels))
    return found
