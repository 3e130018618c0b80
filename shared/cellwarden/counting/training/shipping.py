"""Trains the shipped model from nothing: `python -m cellwarden.counting.training.shipping`."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
import torch

from cellwarden.counting.cells import Cells
from cellwarden.counting.training import synthesis
from cellwarden.counting.training.crops import Crops, Original
from cellwarden.counting.training.targets import objective
from cellwarden.counting.training.unet import UNet
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Network, Recipe, train_network
from cellwarden.threads import cores

STEPS, BATCH, SCENES = 30_000, 64, 12_000
_EPOCHS = 10
_REAL_SHARE = 0.38
_MADE_UP = {
    "aggregates": (0.5, 0.32),
    "monolayer": (0.25, 0.14),
    "crowd": (0.17, 0.12),
    "blank": (0.08, 0.04),
}
"""Each kind's share of the made-up scenes, and of all crops."""


def real_images(archive: Path) -> list[Original]:
    """The training split of dsb2018. The test split is never opened."""
    with ZipFile(archive) as files:

        def read(folder: str, name: str) -> np.ndarray:
            stored = np.frombuffer(files.read(f"{folder}/{name}.png"), np.uint8)
            return np.asarray(cv2.imdecode(stored, cv2.IMREAD_UNCHANGED))

        index = csv.DictReader(io.StringIO(files.read("index.csv").decode()))
        names = [row["name"] for row in index if row["split"] == "train"]
        return [
            Original.of(read("images", name), Cells.from_labels(read("masks", name)), 1)
            for name in names
        ]


def train(
    real: Sequence[Original], steps: int, scenes: int, limit_s: float, progress: Progress
) -> Network:
    # Image size tells the experiments apart, and two of them would drown the rest.
    families = Counter(image.pixels.shape for image in real)
    weights = np.sqrt([len(image.cells) / families[image.pixels.shape] for image in real])
    weights /= weights.sum()
    originals, shares = list(real), list(_REAL_SHARE * weights)
    cv2.setNumThreads(0)
    with ProcessPoolExecutor(cores()) as pool:
        for number, (kind, (of_scenes, of_crops)) in enumerate(_MADE_UP.items()):
            progress(0, f"Simulating: {kind}")
            count = max(int(of_scenes * scenes), 1)
            seeds = np.random.default_rng(number).spawn(count)
            models = [real[i] for i in seeds[0].choice(len(real), count, p=weights)]
            before = [models] if kind == "crowd" else []
            originals += pool.map(getattr(synthesis, kind), *before, seeds, chunksize=16)
            shares += [of_crops / count] * count
    crops = partial(Crops, originals, np.array(shares))
    recipe = Recipe(
        UNet,
        objective,
        partial(torch.optim.AdamW, lr=4e-3, weight_decay=0.05, fused=True),
        _EPOCHS,
        BATCH,
        workers=cores() - 1,
        limit_s=limit_s,
    )
    return train_network(
        recipe, crops(max(steps // _EPOCHS, 1) * BATCH), crops(0), seed=0, progress=progress
    )
