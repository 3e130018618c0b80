"""Trains the shipped model from nothing, and writes its card. `make model` runs this."""

import argparse
import csv
import io
import json
import math
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
import torch

from cellwarden import __version__
from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells
from cellwarden.counting.counter import SHIPPED
from cellwarden.counting.training import synthesis
from cellwarden.counting.training.crops import Crops, Original
from cellwarden.counting.training.targets import objective
from cellwarden.counting.training.unet import UNet
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Muon, Network, Recipe, train_network
from cellwarden.threads import cores

_CREDIT = (
    "2018 Data Science Bowl (BBBC038), CC0: collected and hand-labelled by the Carpenter lab, "
    "Broad Institute (Caicedo et al. 2019), with masks corrected by Konstantin Lopuhin and others."
)
_EPOCHS = 20
_REAL_SHARE = 0.37
_MADE_UP = {
    "aggregates": (0.48, 0.31),
    "monolayer": (0.24, 0.14),
    "crowd": (0.16, 0.11),
    "blank": (0.12, 0.07),
}
"""Each kind's share of the made-up scenes, and of all crops."""


def real_images(archive: Path) -> list[Original]:
    """The training split of dsb2018. The test split is never opened."""
    with ZipFile(archive) as files:

        def read(folder: str, name: str) -> Numbers:
            stored = np.frombuffer(files.read(f"{folder}/{name}.png"), np.uint8)
            return np.asarray(cv2.imdecode(stored, cv2.IMREAD_UNCHANGED))

        index = csv.DictReader(io.StringIO(files.read("index.csv").decode()))
        names = [row["name"] for row in index if row["split"] == "train"]
        return [
            Original.of(read("images", name), Cells.from_labels(read("masks", name)), 1)
            for name in names
        ]


@dataclass(frozen=True)
class Effort:
    steps: int = 11_000
    batch: int = 16
    scenes: int = 5000
    """How many made-up images the crops are drawn from."""
    limit_s: float = math.inf


def train(
    real: Sequence[Original], effort: Effort, progress: Progress, checkpoint: Path | None = None
) -> Network:
    # Image size tells the experiments apart, and two of them would drown the rest.
    families = Counter(image.pixels.shape for image in real)
    weights = np.sqrt([len(image.cells) / families[image.pixels.shape] for image in real])
    weights /= weights.sum()
    originals, shares = list(real), (_REAL_SHARE * weights).tolist()
    with ProcessPoolExecutor(cores(), initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        for number, (kind, (of_scenes, of_crops)) in enumerate(_MADE_UP.items()):
            progress(0, f"Simulating: {kind}")
            count = max(int(of_scenes * effort.scenes), 1)
            seeds = np.random.default_rng(number).spawn(count)
            models = [real[i] for i in seeds[0].choice(len(real), count, p=weights).tolist()]
            before = [models] if kind == "crowd" else []
            originals += pool.map(getattr(synthesis, kind), *before, seeds, chunksize=16)
            shares += [of_crops / count] * count
    crops = partial(Crops, originals, np.array(shares))
    recipe = Recipe(
        UNet,
        objective,
        partial(Muon, lr=4e-3, weight_decay=0.05),
        _EPOCHS,
        effort.batch,
        workers=cores() - 1,
        bfloat16=True,
        limit_s=effort.limit_s,
    )
    return train_network(
        recipe,
        crops(max(effort.steps // _EPOCHS, 1) * effort.batch),
        crops(0),
        seed=0,
        progress=progress,
        checkpoint=checkpoint,
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="dsb2018.zip, with index.csv, images and masks")
    parser.add_argument("--out", type=Path, default=SHIPPED.parent)
    usual = vars(Effort())
    for name, value in usual.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(value), default=value)
    wanted = parser.parse_args(arguments)
    effort = Effort(**{name: getattr(wanted, name) for name in usual})
    start, shown = time.monotonic(), set()

    def progress(share: float, step: str) -> None:
        if step not in shown:
            shown.add(step)
            print(f"{time.monotonic() - start:5.0f} s  {share:4.0%}  {step}", flush=True)

    real = real_images(wanted.archive)
    wanted.out.mkdir(parents=True, exist_ok=True)
    network = train(real, effort, progress, checkpoint := wanted.out / "checkpoint.pt")
    assert isinstance(network.module, UNet)
    onnx = network.module.onnx()
    card = {
        "format_version": 1,
        "code_version": __version__,
        "sha256": sha256(onnx).hexdigest(),
        "purpose": "Counts and outlines fluorescent cells or nuclei, bright on a dark ground.",
        "limits": "It has seen no real image of calcein or of a chip. See docs/counting-model.md.",
        "real_images": len(real),
        "credit": _CREDIT,
        "made_up_images": effort.scenes,
        "steps": network.steps,
        "crops_in_a_step": effort.batch,
        "trained_on": torch.cuda.get_device_name() if torch.cuda.is_available() else "a CPU",
        "seconds": round(network.seconds),
        "loss_by_epoch": [round(epoch.training["loss"], 4) for epoch in network.curve],
    }
    (wanted.out / SHIPPED.name).write_bytes(onnx)
    (wanted.out / "card.json").write_text(json.dumps(card, indent=1) + "\n")
    checkpoint.unlink()


if __name__ == "__main__":
    main()
