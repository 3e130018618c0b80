"""The detectors against the simulator's truth, and their invariance.

python -m benchmarks.colony_detectors [--family tuning] [--images 40]
"""

import argparse

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cellwarden.colonies.simulator import drawn, photograph
from cellwarden.colonies.survey import survey

NAMES = ("nucleoli", "crack_fraction", "differentiating_fraction")
MATCH_UM = 2.5


def tile_pairs(scene, found):
    """Tiles × (true, found) × the three features."""
    measured = np.column_stack([found.counts, found.tiles.features[:, 1:]])
    by_place = dict(zip(map(tuple, found.tiles.places.tolist()), measured, strict=True))
    pairs = [
        ([getattr(tile, name) for name in NAMES], by_place[tile.row, tile.column])
        for tile in scene.tiles()
        if (tile.row, tile.column) in by_place
    ]
    return np.reshape(pairs, (-1, 2, 3))


def r_squared(pairs):
    """About the line of equality, so a bias counts against it."""
    true, found = pairs.swapaxes(0, 1)
    return 1 - np.square(found - true).mean(axis=0) / true.var(axis=0)


def matches(scene, found):
    """Nucleoli matched one to one, those found, and those planted."""
    near = cdist(scene.nucleoli_px, found.nucleoli[:, :2]) * scene.um_per_px < MATCH_UM
    return near[linear_sum_assignment(near, maximize=True)].sum(), *near.shape[::-1]


def variants(pixels, um_per_px):
    def rescaled(to_um):
        times = um_per_px / to_um
        way = cv2.INTER_AREA if times < 1 else cv2.INTER_CUBIC
        return cv2.resize(pixels, None, None, times, times, way), to_um

    stretched = cv2.normalize(pixels, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return {
        "turned by 90°": (np.ascontiguousarray(np.rot90(pixels)), um_per_px),
        "pixels 1.5 times as wide, or 1 µm": rescaled(min(1.5 * um_per_px, 1)),
        "pixels half as wide": rescaled(um_per_px / 2),
        "8 bits": (cv2.convertScaleAbs(pixels, None, 255 / pixels.max()), um_per_px),
        "8 bits, stretched": (stretched, um_per_px),
        "a quarter of the exposure": (pixels // 4, um_per_px),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=("tuning", "testing"), default="testing")
    parser.add_argument("--images", type=int, default=45)
    parser.add_argument("--varied", type=int, default=12, help="of them, for the invariance")
    wanted = parser.parse_args()
    pairs, counts, changes, gaps = {}, {}, {}, []
    for number, rng in enumerate(np.random.default_rng(2027).spawn(wanted.images)):
        scene = photograph(drawn(wanted.family, rng), rng)
        found = survey(scene.pixels, scene.um_per_px)
        gaps.append(abs(found.mask.confluence - scene.colony.mean()))
        for key in ("all", f"line {scene.line}", f"{scene.um_per_px} µm"):
            pairs.setdefault(key, []).append(tile_pairs(scene, found))
            counts.setdefault(key, []).append(matches(scene, found))
        others = variants(scene.pixels, scene.um_per_px) if number < wanted.varied else {}
        for name, other in others.items():
            means = (own.tiles.features.mean(axis=0) for own in (survey(*other), found))
            changes.setdefault(name, []).append(np.abs(np.divide(*means) - 1))
    print(f"Simulated, {wanted.family} family. R² of {', '.join(NAMES)}; F of nucleoli")
    for key in sorted(pairs):
        own, (right, reported, planted) = np.concatenate(pairs[key]), np.sum(counts[key], axis=0)
        f = 2 * right / (reported + planted)
        print(f"{key:8} {len(own):5} tiles  R² {r_squared(own).round(3)}  F {f:.4f} of {planted}")
    print(f"Confluence is off by {100 * np.mean(gaps):.2f} points, at most {100 * max(gaps):.2f}")
    for name, own in changes.items():
        print(f"{name}: an image's means change by at most {(100 * np.max(own, axis=0)).round(1)}%")


if __name__ == "__main__":
    main()
