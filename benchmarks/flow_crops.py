"""The real crops that the flow benchmarks share."""

import csv
from pathlib import Path
from zipfile import ZipFile

import imagecodecs
import numpy as np

from cellwarden.flow.particles import Particles

DATA = Path(__file__).resolve().parents[2] / "shared/data/flow"


def real(name, *labels):
    """The crops that have these labels, and the group of each."""
    with ZipFile(DATA / name / "crops.zip") as archive:
        listed = csv.DictReader(archive.read("labels.csv").decode().splitlines())
        rows = [row for row in listed if row["label"] in labels]
        crops = [imagecodecs.png_decode(archive.read(row["file"])) for row in rows]
    groups = np.array([row["group"] for row in rows])
    return Particles(crops, np.full(len(crops), np.nan), None), groups
