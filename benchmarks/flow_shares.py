"""The fingerprints' accuracy on real crops, and their shares on real and simulated mixtures."""

import argparse
import csv
import tempfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from benchmarks.commands import command
from benchmarks.flow_crops import DATA, real
from cellwarden.flow import simulator, sizes
from cellwarden.flow.fingerprint.placing import Fingerprinter
from cellwarden.flow.fingerprint.shares import estimate
from cellwarden.flow.fingerprint.training import Control, train
from cellwarden.flow.options import USUAL_CELLS_UM
from cellwarden.tables import write_csv

SEED = 70_707
MIXED_CELLS = 400
PURITIES = {"live": (0.9, 0.06, 0.04), "dead": (0.05, 0.9, 0.05), "apoptotic": (0.35, 0.15, 0.5)}


def accuracy(name):
    """The score of `cellwarden train flow` with its defaults, whose folds keep groups whole."""
    with tempfile.TemporaryDirectory() as scratch, ZipFile(DATA / name / "crops.zip") as archive:
        archive.extractall(folder := Path(scratch, "crops"))
        if name == "jurkat-ifc":
            # Its groups are only the columns of a montage, so its folds are stratified.
            rows = csv.DictReader((folder / "labels.csv").read_text().splitlines())
            plain = [{"file": row["file"], "label": row["label"]} for row in rows]
            write_csv(folder / "labels.csv", plain)
        card, seconds, _ = command("train", "flow", folder, "--out", Path(scratch, "model"))
    confusion = np.array(card["confusion"])
    recalls = ", ".join(f"{recall:.2f}" for recall in confusion.diagonal() / confusion.sum(axis=1))
    print(
        f"{name}: balanced accuracy {card['balanced_accuracy']:.3f} (recalls {recalls}) "
        f"in {seconds:.0f} s, by {card['validation']}",
        flush=True,
    )


class Tally:
    """Estimated and counted shares of some classes, against the truth."""

    def __init__(self, *classes):
        self.classes, self.rows = classes, []

    def add(self, card, placed, rows, truth):
        shares, labels = estimate(card, placed.bins[rows]), placed.probabilities[rows].argmax(1)
        for name in self.classes:
            counted = np.mean(labels == card.classes.index(name))
            self.rows.append(
                (truth[name], shares.fractions[name], counted, *shares.intervals[name])
            )

    def report(self, title):
        truth, found, counted, low, high = 100 * np.array(self.rows).T
        errors = np.abs(found - truth)
        r_squared = 1 - np.sum(errors**2) / np.sum((truth - truth.mean()) ** 2)
        print(
            f"{title}: {len(truth) // len(self.classes)} mixtures, R² {r_squared:.4f}, mean error "
            f"{errors.mean():.2f} points (counting labels {np.abs(counted - truth).mean():.2f}), "
            f"within 3 points {np.mean(errors <= 3):.1%}, worst {errors.max():.1f}; intervals "
            f"{np.mean(high - low):.1f} wide hold {np.mean((low <= truth) & (truth <= high)):.1%}",
            flush=True,
        )


def real_mixtures():
    """Each half of the groups trains a model for mixtures of the other half's cells."""
    rng, tally = np.random.default_rng(SEED), Tally("live")
    (live, of_live), (dead, of_dead) = (real("ldc-live-dead", name) for name in ("live", "dead"))
    cells = live.joined([live, dead])
    is_live, groups = np.arange(len(cells)) < len(live), np.append(of_live, of_dead)
    half = np.isin(groups, rng.permutation(np.unique(groups))[::2])
    for seen in (half, ~half):
        controls = [
            Control(str(row), groups[row], "live" if is_live[row] else "dead", {}, cells[[row]])
            for row in np.flatnonzero(seen)
        ]
        trained = train(controls)
        placed = Fingerprinter(trained.fingerprints, trained.onnx).place(cells)
        pools = [np.flatnonzero(~seen & own) for own in (is_live, ~is_live)]
        for percent in np.repeat(np.arange(0, 101, 5), 10):
            counts = np.array([percent, 100 - percent]) * MIXED_CELLS // 100
            drawn = [rng.choice(p, n, replace=False) for p, n in zip(pools, counts, strict=True)]
            tally.add(trained.fingerprints, placed, np.concatenate(drawn), {"live": percent / 100})
    tally.report("ldc-live-dead, real")


def run_of(shares, rng, count):
    """The cells of a run with its own focus, light and cell size, and their true shares."""
    mix = simulator.usual_mix(rng)
    whole = sum(mix[name] for name in simulator.CELLS)
    mix |= {name: whole * share for name, share in zip(simulator.CELLS, shares, strict=True)}
    particles, kinds = simulator.particles(mix, count, rng, simulator.usual_conditions(rng))
    passes = sizes.kinds(particles.diameters_um, USUAL_CELLS_UM) == sizes.CELL
    counts = np.array([np.sum(kinds == name) for name in simulator.CELLS])
    return particles[passes], dict(zip(simulator.CELLS, counts / counts.sum(), strict=True))


def impure(runs, seed=SEED):
    """The model is told each control's purity, and not what the rest of it is."""
    rng, controls = np.random.default_rng([seed, runs]), []
    for label, shares in PURITIES.items():
        for number in range(runs):
            cells, truth = run_of(shares, rng, 3000)
            controls.append(Control(f"{label} {number}", None, label, {label: truth[label]}, cells))
    trained, tally = train(controls), Tally(*simulator.CELLS)
    network = Fingerprinter(trained.fingerprints, trained.onnx)
    for _ in range(100):
        cells, truth = run_of(rng.dirichlet([1, 1, 1]), rng, 3000)
        tally.add(trained.fingerprints, network.place(cells), slice(None), truth)
    tally.report(f"simulated, {runs} impure runs of each class")


PARTS = {
    "ldc": lambda: accuracy("ldc-live-dead"),
    "protist": lambda: accuracy("flowcam-protist"),
    "jurkat": lambda: accuracy("jurkat-ifc"),
    "mixtures": real_mixtures,
    "impure": lambda: impure(3),
    "impure-once": lambda: impure(1),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
