"""Grades 4 megapixels beside the paper's plain recipe, and a 200-megapixel scan by the command.

Each side starts from a simulated file, has one thread, and is timed in CPU seconds.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import tifffile

from benchmarks.colony_grades import scenes, surveyed, train
from benchmarks.commands import command
from cellwarden.assay import Source
from cellwarden.colonies.declaration import ASSAY
from cellwarden.colonies.grading.svm import Svm
from cellwarden.colonies.paper.recipe import Recipe
from cellwarden.colonies.simulator import Conditions, Microscope, photograph
from cellwarden.colonies.terms import GRADES
from cellwarden.images import read_image
from cellwarden.learning.concordance import f_measures

SIDE_PX, SCAN_SIDE_PX = 2000, 14_143


def plain_grader():
    """The recipe, with the paper's C and γ."""
    known = list(scenes("tuning", 100, 8))
    recipe = Recipe.learn((s.pixels, s.um_per_px, s.nucleoli_px) for s in known)
    rows = [
        (found[t.row, t.column], GRADES.index(t.label))
        for s in known
        for found in [recipe.features(s.pixels, s.um_per_px)]
        for t in s.tiles()
        if (t.row, t.column) in found
    ]
    features, targets = map(np.array, zip(*rows, strict=True))
    machine = Svm.fit(features, targets, class_count=len(GRADES), setting=(-0.2, -0.9))

    def grade(path, um_per_px):
        found = recipe.features(read_image(path).pixels, um_per_px)
        return {place: GRADES[machine.logits(own[None]).argmax()] for place, own in found.items()}

    return grade


def side_by_side(model, folder, repeats):
    def default(path, um_per_px):
        found = ASSAY.analyse(Source(path, (path,)), ASSAY.options(um_per_px=um_per_px), model)
        return {(tile.row, tile.column): tile.label for tile in found.result.tiles}

    sides, path = {"plain": plain_grader(), "Cellwarden": default}, folder / "field.tif"
    for um_per_px in (1 / 3, 0.65):
        conditions = Conditions(size_um=(SIDE_PX * um_per_px,) * 2)
        conditions = replace(conditions, microscope=Microscope(um_per_px))
        scene = photograph(conditions, np.random.default_rng(0))
        tifffile.imwrite(path, scene.pixels)
        seconds, labels = {name: [] for name in sides}, {}
        for name, grade in [*sides.items()] * repeats:
            start = time.process_time()
            labels[name] = grade(path, um_per_px)
            seconds[name].append(time.process_time() - start)
        for name, called in labels.items():
            each = f_measures([(t.label, called.get((t.row, t.column), "")) for t in scene.tiles()])
            print(f"{name}: {min(seconds[name]):.2f} s, F {fmean(each.values()):.2f}")
        ratio = min(seconds["plain"]) / min(seconds["Cellwarden"])
        print(
            f"{um_per_px:.2f} µm a pixel, {len(scene.tiles())} tiles: {ratio:.1f} times as fast\n"
        )


def scan(model, folder, um_per_px):
    """Sixteen bits, all of it colony, with the report written."""
    conditions = Conditions(microscope=Microscope(um_per_px), size_um=(800, 800), confluence=1)
    pixels = photograph(conditions, np.random.default_rng(0)).pixels
    path = folder / "scan.tif"
    tifffile.imwrite(path, np.pad(pixels, [(0, SCAN_SIDE_PX - n) for n in pixels.shape], "reflect"))
    model.save(folder / "model")
    more = "--model", folder / "model", "--allow-simulated", "--out", folder / "out"
    line, seconds, mb = command("colonies", path, "--um-per-px", um_per_px, *more)
    graded = sum(tile["label"] in GRADES for tile in line["tiles"])
    print(f"200 megapixels at {um_per_px} µm: {graded:,} tiles, {seconds:.0f} s, {mb:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of the comparison, or 0 for none")
    parser.add_argument("--scan", type=float, nargs="*", default=[0.33, 1], metavar="UM_PER_PX")
    wanted = parser.parse_args()
    cv2.setNumThreads(1)
    model = train(surveyed("tuning", 100, 8), "texture")
    with tempfile.TemporaryDirectory() as folder:
        if wanted.repeats:
            side_by_side(model, Path(folder), wanted.repeats)
        for um_per_px in wanted.scan:
            scan(model, Path(folder), um_per_px)


if __name__ == "__main__":
    main()
