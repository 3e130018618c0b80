"""The grader's F-measure on simulated cell lines and pixel sizes that nothing was tuned on."""

import argparse
import time
from statistics import fmean

import cv2
import numpy as np

from cellwarden.assay import Analysis, Result
from cellwarden.colonies.grading import LEARNING, Grader
from cellwarden.colonies.grading.options import METHODS, Settings
from cellwarden.colonies.grading.tiles import name_of
from cellwarden.colonies.simulator import drawn, photograph
from cellwarden.colonies.survey import survey
from cellwarden.learning.concordance import f_measures
from cellwarden.learning.from_grades import Graded


def scenes(family, seed, count):
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        yield photograph(drawn(family, rng), rng)


def surveyed(family, seed, count):
    """Each scene's line, its tiles as they were found, and the true grades by place."""
    return [
        (
            s.line,
            survey(s.pixels, s.um_per_px).tiles,
            {(t.row, t.column): t.label for t in s.tiles()},
        )
        for s in scenes(family, seed, count)
    ]


def train(images, method):
    graded = [
        Graded(
            str(number),
            Analysis(Result(simulated=True), tiles.arrays()),
            {name_of(*place): {"": label} for place, label in truth.items()},
            line=line,
        )
        for number, (line, tiles, truth) in enumerate(images)
    ]
    return LEARNING.train(graded, Settings(method=method), lambda *_: None, None)


def report(model, images):
    """A tile that is called unknown, or is not found at all, counts as an error."""
    grader, pairs = Grader(model), {}
    for line, tiles, truth in images:
        called = dict(
            zip(map(tuple, tiles.places.tolist()), grader.grade(tiles).labels, strict=True)
        )
        pairs.setdefault(line, []).extend(
            (true, called.get(p, "lost")) for p, true in truth.items()
        )
    every = [pair for own in pairs.values() for pair in own]
    for line, own in [("all", every), *sorted(pairs.items())]:
        each = f_measures(own)
        shares = (f"{name} {fmean(c == name for _, c in own):.1%}" for name in ("unknown", "lost"))
        figures = ", ".join([*(f"{name} {f:.3f}" for name, f in each.items()), *shares])
        print(f"  {line}: F {fmean(each.values()):.3f} on {len(own)} tiles ({figures})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=("tuning", "testing"), default="testing")
    wanted = parser.parse_args()
    cv2.setNumThreads(1)
    known, new = surveyed("tuning", 100, 18), surveyed(wanted.family, 101, 45)
    for method in METHODS:
        start = time.process_time()
        model = train(known, method)
        score, spent = model.card.score, time.process_time() - start
        print(
            f"{method} ({model.card.fit}): {sum(map(sum, score.confusion))} tiles of the tuning "
            f"family in {spent:.1f} CPU s; its card says F {score.mean_f_measure:.3f}"
        )
        report(model, new)


if __name__ == "__main__":
    main()
