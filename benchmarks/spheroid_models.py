"""The default spheroid model beside the paper's network, on simulated pools that neither saw.

Both learn from the first fold of the `study` cohort. The network takes half an hour on one core,
and is kept in build/ for later runs. Times are of one core.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from cellwarden.learning.card import NETWORK, Member
from cellwarden.learning.classifier_card import GATE
from cellwarden.learning.runtime import Session
from cellwarden.spheroids.options import Simulation
from cellwarden.spheroids.paper import frames, splits
from cellwarden.spheroids.segmentation import segment
from cellwarden.spheroids.viability import bands, cohorts, features
from cellwarden.spheroids.viability.card import PAPER_NETWORK
from cellwarden.spheroids.viability.fitting import fit
from cellwarden.spheroids.viability.head import Head, for_the_gate
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.training import parameters
from cellwarden.threads import one_blas_thread

OUT = Path("build/spheroid-models")
EPOCHS, TIMED, RESAMPLES = 16, 100, 2000
CLASSES = tuple(bands.PAPER)
TRAINING_SEED, TEST_SEED = 0, 1


def classes_of(percents):
    names = [bands.class_of(percent, bands.PAPER) for percent in percents]
    return np.array([CLASSES.index(name) if name else -1 for name in names])


def described(pixels):
    return features.describe(pixels, segment(pixels).labels() == 1)


def simulate(cohort, seed):
    pictures = list(cohorts.pictures(cohort, Simulation(seed=seed)))
    pooled = np.array([picture.pooled_percent for picture in pictures])
    targets = classes_of(pooled)
    members = [
        Member(name=picture.name, label=str(target), group=picture.pool)
        for picture, target in zip(pictures, targets, strict=True)
    ]
    values = np.array([described(picture.drop.pixels) for picture in pictures])
    jpegs = [frames.packed(frames.frame(picture.drop.pixels)) for picture in pictures]
    known = (CLASSES, bands.PAPER, targets, pooled)
    return pictures, Lessons(members, features.NAMES, values, jpegs, *known, None, True, ())


def paper_network(lessons, fold):
    if not (OUT / PAPER_NETWORK).exists():
        from cellwarden.spheroids.paper import network

        start = time.process_time()
        fitted = network.fit(
            *(lessons.jpegs, lessons.targets, fold),
            epochs=EPOCHS,
            seed=0,
            progress=lambda _share, _step: None,
            checkpoint=OUT / "checkpoint.pt",
        )
        run = {"cpu_s": time.process_time() - start, "curve": list(map(vars, fitted.curve))}
        (OUT / "curve.json").write_text(json.dumps(run))
        (OUT / PAPER_NETWORK).write_bytes(fitted.onnx())
    run = json.loads((OUT / "curve.json").read_text())
    print(f"The paper's network learned from {len(fold[0])} pictures in {run['cpu_s']:.0f} s")
    for number, epoch in enumerate(run["curve"], 1):
        sides = (f"{k} {v['accuracy']:.3f}, loss {v['loss']:.3f}" for k, v in epoch.items())
        print(f"  epoch {number}: {'; '.join(sides)}")
    return (OUT / PAPER_NETWORK).read_bytes()


def compare(title, truth, pools, paper, default):
    """The ratio's interval comes from drawing whole pools again."""
    counted = truth >= 0
    wrong = np.array([np.bincount(pools, (own != truth) & counted) for own in (paper, default)])
    drawn = wrong[:, np.random.default_rng(0).choice(wrong.shape[1], (RESAMPLES, wrong.shape[1]))]
    low, high = np.quantile(drawn[1].sum(axis=1) / drawn[0].sum(axis=1), [0.025, 0.975])
    of_paper, of_default = wrong.sum(axis=1) / counted.sum()
    print(
        f"Errors against {title}, of {counted.sum()}: paper {of_paper:.1%}, default "
        f"{of_default:.1%}; ratio {of_default / of_paper:.2f} (95%: {low:.2f} to {high:.2f})"
    )


def accuracy(lessons, fold, paper, head):
    pictures, test = simulate("study", TEST_SEED)
    own = np.array([picture.own_percent for picture in pictures])
    logits, answers = frames.logits(paper, test.jpegs), head.answer(test.values)
    np.savez(OUT / "predictions.npz", paper=logits, default=answers.logits, own_percent=own)
    called = logits.argmax(axis=1), answers.logits.argmax(axis=1)
    compare("the pool's class", test.targets, test.groups, *called)
    compare("each spheroid's own class", classes_of(own), test.groups, *called)
    cuts = ((low, high) for low in range(30, 50) for high in range(60, 81))
    least = min(np.mean(2 - np.digitize(own, cut) != test.targets) for cut in cuts)
    print(f"  one who knew each spheroid's own viability would err on {least:.1%} of the pools'")
    for name, labels in zip(("paper", "default"), called, strict=True):
        hits = np.bincount(labels, labels == test.targets)
        f1 = 2 * hits / (np.bincount(labels) + np.bincount(test.targets))
        print(f"  F1 of {name}: {dict(zip(CLASSES, f1.round(3).tolist(), strict=True))}")

    estimates, low, high = answers.viabilities.T
    held = np.mean((low <= test.measured_percent) & (test.measured_percent <= high))
    print(
        f"Viability errs by {np.abs(estimates - own).mean():.1f} points; intervals hold "
        f"{held:.1%} of the pools' and {np.mean((low <= own) & (own <= high)):.1%} of their own; "
        f"{answers.unlike.mean():.1%} are unlike the training"
    )
    between = classes_of(own) < 0
    doubted = answers.may_be_in_a_gap(bands.PAPER)
    for name, rows in (("in", between), ("outside", ~between)):
        print(
            f"Of {rows.sum()} {name} 60–80%, {answers.in_a_gap[rows].mean():.0%} get no class, "
            f"and {doubted[rows].mean():.0%} none or a doubt"
        )
    few = lessons[fold[0][10::20]]
    unmeasured = replace(few, measured_percent=few.measured_percent * np.nan)
    for name, taught in (("viabilities", few), ("classes alone", unmeasured)):
        small = Head(fit(taught, 0, lambda: None)).answer(test.values)
        print(
            f"From {len(few.targets)} pictures with {name}: errors "
            f"{np.mean(small.logits.argmax(axis=1) != test.targets):.1%}, "
            f"viability errs by {np.abs(small.viabilities[:, 0] - own).mean():.1f} points"
        )


def speed(pictures, paper, files):
    """One picture at a time, as the camera gives them."""
    head, kernel, gate = Head(files), Session(files[NETWORK]), Session(files[GATE])
    shots = [picture.drop.pixels for picture in pictures[:: len(pictures) // TIMED]]
    masks = {id(pixels): segment(pixels).labels() == 1 for pixels in shots}
    frame, row = frames.rescaled(frames.frame(shots[0])[None]), np.zeros((1, len(features.NAMES)))
    steps = {
        "paper, ONNX alone": lambda _: paper.run("logits", frame),
        "paper, from the picture": lambda pixels: paper.run(
            "logits", frames.rescaled(frames.frame(pixels)[None])
        ),
        "default, ONNX alone": lambda _: (
            kernel.run("outputs", row),
            gate.run("distances", for_the_gate(row)),
        ),
        "default, from the picture and its outline": lambda pixels: head.answer(
            features.describe(pixels, masks[id(pixels)])[None]
        ),
        "default, with the segmentation": lambda pixels: head.answer(described(pixels)[None]),
    }
    for name, step in steps.items():
        step(shots[0])
        start = time.process_time()
        for pixels in shots:
            step(pixels)
        print(f"{name}: {1000 * (time.process_time() - start) / len(shots):.3f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed-only", action="store_true")
    speed_only = parser.parse_args().speed_only
    cv2.setNumThreads(1)
    OUT.mkdir(parents=True, exist_ok=True)
    pictures, lessons = simulate("study", TRAINING_SEED)
    fold = splits.split(lessons.targets, lessons.groups, 0).folds[0]
    onnx, start = paper_network(lessons, fold), time.process_time()
    files = fit(lessons[fold[0]], 0, lambda: None)
    print(f"The default learned from the same in {time.process_time() - start:.1f} s")
    print(f"Parameters: paper {parameters({PAPER_NETWORK: onnx}):,}, default {parameters(files):,}")
    speed(pictures, Session(onnx), files)
    if not speed_only:
        accuracy(lessons, fold, Session(onnx), Head(files))


if __name__ == "__main__":
    with one_blas_thread():
        main()
