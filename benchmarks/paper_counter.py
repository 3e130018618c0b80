"""The paper's U-Net, trained on simulated spots, beside the other methods on the test spots.

The run with the most images and steps comes first, and is shortened if it would overrun. The other
runs of the paper's grid follow as far as the time allows. Results are written as they come.
"""

import argparse
import json
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch

from cellwarden.counting import simulator
from cellwarden.counting.paper.options import Study
from cellwarden.counting.paper.study.comparison import Comparison
from cellwarden.counting.paper.study.findings import Run, plan
from cellwarden.counting.paper.study.split import PAPER_IMAGES, Split
from cellwarden.counting.training.marked import Marked
from cellwarden.threads import cores

DENSITIES = (30, 90, 150)
SEED, JPEG_QUALITY, VALIDATION_SPOTS = 39, 85, 30
ON_CPU = Study(steps=2500, tiles_per_step=4, width=8)
ON_GPU = Study(steps=4000, tiles_per_step=16, width=32)
LONGEST_SHARE, LAST_SHARE = 0.45, 0.85
"""The shares of the time that the first training may take, and by which the last must end."""
LEVEL, NO_GAIN = 0.02, 0.005


def training_spot(index):
    count = DENSITIES[index % len(DENSITIES)]
    scene = simulator.spot(count, np.random.default_rng([SEED, index]))
    pixels = simulator.jpeg(scene.pixels, JPEG_QUALITY)
    return Marked(f"training-{index}", None, pixels, scene.cells, simulated=True)


def benchmark_spot(count, index):
    scene = simulator.benchmark_spot(count, index)
    return Marked(f"{count}-{index}", None, scene.pixels, scene.cells, simulated=True)


def simulate(spots):
    most = PAPER_IMAGES[-1]
    with ProcessPoolExecutor(min(cores(), 16)) as pool:
        own = pool.map(training_spot, range(most + VALIDATION_SPOTS))
        counts, indices = np.repeat(DENSITIES, spots).tolist(), [*range(spots)] * len(DENSITIES)
        test, own = list(pool.map(benchmark_spot, counts, indices, chunksize=4)), list(own)
    return Split(own[:most], own[most:], test)


def report(findings, extras, out):
    """Write every result so far, and return them."""
    records = []
    for one in findings.tested:
        records.append({"method": one.method, "mean_error": findings.errors(one)})
        if one.run:
            losses = [epoch.validation["loss"] for epoch in one.curve.values()]
            earlier = sum(10 * step <= 7 * one.run.steps for step in one.curve)
            # A training that the clock cut to a single point shows no levelling.
            fall = 1 - losses[-1] / losses[earlier - 1] if earlier else 1.0
            records[-1] |= vars(one.run) | extras[one.run]
            records[-1] |= {
                "validation_loss": losses,
                "last_fall": fall,
                "level": bool(fall < LEVEL),
            }
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"
    settings = findings.settings.model_dump(include={"width", "tiles_per_step", "seed"})
    whole = {"format_version": 1, "device": device, **settings, "results": records}
    (out / "results.json").write_text(json.dumps(whole, indent=1))
    return records


def convergence(records):
    """The learning rate falls to nothing, so a level loss alone is weak evidence."""
    longest, *shorter = (record for record in records if record.get("images") == PAPER_IMAGES[-1])
    errors = {r["steps"]: np.mean(list(r["mean_error"].values())) for r in (longest, *shorter)}
    gains = [errors[r["steps"]] - errors[longest["steps"]] for r in shorter]
    verdict = "yes" if longest["level"] and gains and min(gains) < NO_GAIN else "no"
    if longest["level"] and not gains:
        verdict = "probably, but there was no time for a shorter run to compare"
    return (
        f"Converged: {verdict}. The validation loss fell by {longest['last_fall']:.1%} in the last "
        f"30% of the steps. Mean error by steps: "
        + ", ".join(f"{error:.1%} at {steps}" for steps, error in sorted(errors.items()))
    )


def main():
    usual = ON_GPU if torch.cuda.device_count() else ON_CPU
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/paper-counter"))
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--spots", type=int, default=200, help="test spots of each density")
    parser.add_argument("--without-default", action="store_true", help="skip the shipped counter")
    options = ("steps", "tiles_per_step", "width")
    for name in options:
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(usual, name))
    arguments = parser.parse_args()
    start, limit_s = time.monotonic(), 60 * arguments.minutes
    settings = Study(**{name: getattr(arguments, name) for name in options})
    # Images are worked on side by side, and OpenCV's own threads do not survive a fork.
    cv2.setNumThreads(1)
    torch.set_num_threads(min(cores(), 4))
    torch.backends.cudnn.benchmark = True
    comparison = Comparison(simulate(arguments.spots), settings, arguments.out)
    findings, extras = comparison.findings, {}

    def quiet(*_):
        pass

    def test(run, training_s):
        """Returns the seconds that it took."""
        began = time.monotonic()
        counter = comparison.test_unet(run, quiet, limit_s=training_s)
        done, took_s = findings.tested[-1].run, time.monotonic() - began
        chosen = {"certainty": counter.certainty, "smallest_px": counter.smallest_px}
        extras[done] = chosen | {"training_and_test_s": took_s}
        errors = report(findings, extras, arguments.out)[-1]["mean_error"].values()
        figures = ", ".join(f"{error:.1%}" for error in errors)
        print(f"{time.monotonic() - start:.0f} s: {done}: {figures}", flush=True)
        return took_s

    longest_s = test(Run(PAPER_IMAGES[-1], settings.steps), LONGEST_SHARE * limit_s)
    longest = findings.tested[-1].run
    comparison.test_classical(quiet)
    if not arguments.without_default:
        comparison.test_default(quiet)
    report(findings, extras, arguments.out)
    # The shortest run on all the images goes next, since it shows whether more steps would help.
    others = plan(PAPER_IMAGES, longest.steps)[1:]
    for run in sorted(others, key=lambda run: (-run.images, run.steps)):
        left_s = start + LAST_SHARE * limit_s - time.monotonic()
        if longest_s * run.steps / longest.steps < left_s:
            test(run, left_s)
    comparison.write()
    summary = findings.summary()
    for method, *cells in (summary.columns, *summary.rows):
        print(f"{method:45}" + "".join(f"{cell:>11}" for cell in cells))
    print(convergence(report(findings, extras, arguments.out)))


if __name__ == "__main__":
    main()
