"""From a run's folder to its shares: against a plain torch loop, and through the command."""

import csv
import statistics
import tempfile
import time
from itertools import batched, groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tifffile
import torch

from benchmarks.commands import command
from cellwarden.flow.declaration import ASSAY
from cellwarden.flow.fingerprint import training
from cellwarden.flow.particles import Particles
from cellwarden.flow.tiles import tiles
from cellwarden.threads import cores

SIZES = (2000, 50_000, 1_000_000)


def trained(folder):
    """A model with a monitor, and its network in torch. Brief training changes no speed."""
    command("simulate", "flow", "--cohort", "demo", "--out", folder)
    options, side, kept, train = ASSAY.options(), ASSAY.learning(), [], training.train

    def keeping(*arguments, **keywords):
        kept.append(train(*arguments, **keywords))
        return kept[-1]

    taught = list(side.read(folder, options, lambda own: [ASSAY.analyse(s, options) for s in own]))
    with patch.object(training, "train", keeping):
        model = side.train(taught, ASSAY.study(effort=0.1), lambda *_: None, folder / "logs")
    return model, kept[0].network.module


def crops(run, cells_um):
    lines = next(run.glob("*.lst")).read_text().splitlines()
    fields = [line.partition("|")[0] for line in lines[2 : 2 + int(lines[1].partition("|")[2])]]
    rows = csv.DictReader(lines[2 + len(fields) :], fields, delimiter="|")
    for name, own in groupby(rows, lambda row: row["collage_file"]):
        collage = tifffile.imread(run / name)
        for row in own:
            if cells_um[0] <= float(row["abd_diameter"]) <= cells_um[1]:
                x, y, width, height = (int(row[f"image_{key}"]) for key in "xywh")
                yield collage[y : y + height, x : x + width]


@torch.inference_mode()
def plain_loop(run, card, module):
    """Batches of 256 on every core, with Cellwarden's own tiles. It only counts labels."""
    counts = np.zeros(len(card.classes), int)
    for some in batched(crops(run, card.cell_range_um), 256, strict=False):
        inputs = tiles(Particles(some, np.zeros(len(some)), None), card.fingerprints.framing)
        logits = module(torch.from_numpy(inputs))[:, : len(counts)]
        counts += np.bincount(logits.argmax(dim=1), minlength=len(counts))
    return counts


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main(folder):
    torch.set_num_threads(cores())
    model, module = trained(folder / "known")
    model.save(folder / "model")
    runs = {}
    for size in SIZES:
        out = folder / str(size)
        written, *_ = command("simulate", "flow", "--particles", size, "--count", 1, "--out", out)
        runs[size] = Path(written["source"])
    options, size = ASSAY.options(), SIZES[1]
    (source,) = ASSAY.find(runs[size], options)
    pairs = [
        (
            timed(ASSAY.analyse, source, options, model),
            timed(plain_loop, runs[size], model.card, module),
        )
        for _ in range(3)
    ]
    ours, plain = map(statistics.median, zip(*pairs, strict=True))
    print(f"library: {size / ours:,.0f} a second; torch: {size / plain:,.0f}; {plain / ours:.1f}×")
    for size, run in runs.items():
        for more in ((), ("--out", folder / "report")):
            result, seconds, peak = command("flow", run, "--model", folder / "model", *more)
            print(
                f"cellwarden flow{' --out' * bool(more)}, {result['particles']:,} particles: "
                f"{seconds:.1f} s, {size / seconds:,.0f} a second, {peak:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
