"""Segmentation against the simulator's truth and two scikit-image recipes, and lids' EC50s.

python -m benchmarks.spheroid_images [outlines] [real] [speed] [lids] [--lids N] [--model FOLDER]

The segmenter was developed on seeds below 100. Times are CPU time on one thread.
"""

import argparse
import json
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy import ndimage

from cellwarden import images
from cellwarden.assay import assays
from cellwarden.learning.model import Model
from cellwarden.spheroids import segment, simulator

DATA = Path(__file__).resolve().parents[2] / "shared/data/spheroid"
SEED = 2000


def drops(count, key, spheroids=1, blurred=False):
    """Each has its own pool, line and viability, and a quarter are bright."""
    for index in range(count):
        rng = np.random.default_rng([SEED, key, index])
        line, viability = rng.choice(list(simulator.LINES)), rng.uniform(0.03, 0.97)
        conditions = simulator.usual_conditions(rng, line, bright=rng.random() < 0.25)
        defocus_px = rng.uniform(3, 8) * blurred
        yield simulator.draw_drop(
            viability, conditions, rng, spheroids=spheroids, defocus_px=defocus_px
        )


def _largest_inside(mask):
    from skimage import measure, segmentation

    labels = measure.label(ndimage.binary_fill_holes(segmentation.clear_border(mask)))
    return labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax()


def _measured(pixels, mask):
    """With the measures that Cellwarden gives too."""
    from skimage import exposure, feature, measure

    for region in measure.regionprops(mask.astype(np.uint8), pixels):
        _ = region.perimeter, region.solidity, region.axis_major_length, region.intensity_mean
        levels = exposure.rescale_intensity(pixels[region.slice], out_range=np.uint8) // 16
        table = feature.graycomatrix(levels, [2], [0, np.pi / 2], 16, symmetric=True, normed=True)
        for name in ("homogeneity", "energy", "correlation"):
            feature.graycoprops(table, name)
    return mask


def by_grey(pixels):
    """Otsu's threshold, with the commoner side for the ground."""
    from skimage import filters

    smooth = filters.gaussian(pixels, 1.5)
    dark = smooth < filters.threshold_otsu(smooth)
    ground_is_dark = dark.mean() > 0.5
    return _measured(pixels, _largest_inside(dark != ground_is_dark))


def by_edges(pixels):
    """Sobel's edges over Otsu's threshold, closed, filled and opened."""
    from skimage import filters, morphology

    edges = filters.sobel(filters.gaussian(pixels, 1))
    closed = morphology.closing(edges > filters.threshold_otsu(edges), morphology.disk(3))
    solid = morphology.opening(ndimage.binary_fill_holes(closed), morphology.disk(3))
    return _measured(pixels, _largest_inside(morphology.erosion(solid)))


METHODS = {
    "Cellwarden": lambda pixels: segment(pixels).labels() == 1,
    "scikit-image, by grey": by_grey,
    "scikit-image, by edges": by_edges,
}


def outlines():
    single = list(drops(400, 0))
    for name, method in METHODS.items():
        pairs = [(method(drop.pixels), drop.labels > 0) for drop in single]
        dice = np.array([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs])
        errors = np.array([a.sum() / b.sum() - 1 for a, b in pairs])
        print(
            f"{name}: Dice mean {dice.mean():.3f}, under 0.8 in {np.mean(dice < 0.8):.1%}; area "
            f"error median {np.median(errors):+.1%}, mean absolute {np.abs(errors).mean():.1%}"
        )
    sound = [segment(drop.pixels).flags for drop in single]
    faulty = {
        "empty": drops(150, 1, spheroids=0),
        "several": drops(150, 2, spheroids=2),
        "out of focus": drops(150, 3, blurred=True),
    }
    for flag, some in faulty.items():
        hits = [flag in segment(drop.pixels).flags for drop in some]
        alarms = sum(flag in flags for flags in sound)
        print(f"{flag}: {sum(hits)} of {len(hits)} flagged; {alarms} of {len(sound)} false alarms")


def real():
    """No real picture has a true outline, so this counts how often the recipes agree."""
    files = sorted(file for ending in ("tiff", "tif", "jpg") for file in DATA.rglob(f"*.{ending}"))
    pictures = [images.read_image(file).pixels for file in files]
    found = [(pixels, own) for pixels in pictures if (own := segment(pixels)).shapes]
    print(f"{len(found)} of {len(files)} real pictures have a spheroid")
    for name, method in list(METHODS.items())[1:]:
        pairs = [(method(pixels), own.labels() == 1) for pixels, own in found]
        alike = sum(2 * (a & b).sum() > 0.8 * (a.sum() + b.sum()) for a, b in pairs)
        print(f"{name}: Dice over 0.8 with Cellwarden's outline in {alike}")


def speed():
    sets = {"simulated 400×320": [drop.pixels for drop in drops(30, 0)]}
    for name, pattern in (("150×150", "*.tiff"), ("1920×1080", "*.tif"), ("2496×2496", "*.jpg")):
        if files := sorted(DATA.rglob(pattern)):
            sets[f"real {name}"] = [images.read_image(file).pixels for file in files]
    for label, pictures in sets.items():
        for name, method in METHODS.items():
            method(sets["simulated 400×320"][0])
            start = time.process_time()
            for pixels in pictures:
                method(pixels)
            each_ms = (time.process_time() - start) / len(pictures) * 1e3
            tracemalloc.start()
            method(pictures[0])
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(f"{label}, {name}: {each_ms:.0f} ms, {peak_mb:.1f} MB of arrays")


def lids(count, model):
    assay, found, seconds = assays()["spheroids"], [], 0.0
    for index in range(count):
        with TemporaryDirectory() as folder:
            settings = assay.simulation(seed=SEED, lid="potency")
            path, truth = assay.simulate(Path(folder), index, settings)
            [source], start = assay.find(path, assay.options()), time.process_time()
            result = assay.analyse(source, assay.options(), model).result
            seconds += time.process_time() - start
            planted = json.loads(truth.read_text())["ec50"]
        found += [(curve, planted[curve.drug]) for curve in result.findings.curves]
    reached = [(c.ec50 / true, np.divide(c.ec50_interval, true)) for c, true in found if c.ec50]
    held = sum(low <= 1 <= high for _, (low, high) in reached)
    print(
        f"By {result.findings.response}: {held} of {len(found)} intervals hold the planted EC50 "
        f"({len(found) - len(reached)} not reached); median EC50 "
        f"{np.median([ratio for ratio, _ in reached]):.2f} of the planted; median interval "
        f"{np.median([high / low for _, (low, high) in reached]):.2f}-fold; "
        f"{seconds / count:.1f} s a lid"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["outlines", "real", "speed", "lids"])
    parser.add_argument("--lids", type=int, default=40)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    model = given.model and Model.load(given.model)
    parts = {"outlines": outlines, "real": real, "speed": speed}
    for part in given.parts:
        (parts | {"lids": lambda: lids(given.lids, model)})[part]()


if __name__ == "__main__":
    main()
