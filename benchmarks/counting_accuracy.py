"""The shipped counter on the frozen spots and the real test images, and how steady it is."""

import cv2
import numpy as np

from benchmarks.cell_images import real
from cellwarden.counting import Counter, simulator
from cellwarden.counting.matching import Matches, count_error, match
from cellwarden.counting.paper.classical import watershed

SPOTS, STEADY_SPOTS = 200, 20


def score(title, counter, images, truths):
    counted = [counter.count(pixels) for pixels in images]
    counts = np.array([len(one.cells) for one in counted])
    low, high = np.array([one.interval for one in counted]).T
    plain = count_error([watershed(pixels).max() for pixels in images], truths)
    print(
        f"{title:26} {len(images):4} images  error {count_error(counts, truths):5.1%}  "
        f"bias {np.mean(counts / truths - 1):+5.1%}  watershed {plain:5.1%}  "
        f"interval holds {np.mean((low <= truths) & (truths <= high)):4.0%}  "
        f"flagged {np.mean([bool(one.flags) for one in counted]):3.0%}",
        flush=True,
    )
    return counted


def accuracy(counter):
    for count in (30, 90, 150):
        spots = [simulator.benchmark_spot(count, index).pixels for index in range(SPOTS)]
        score(f"simulated, {count} cells", counter, spots, np.full(SPOTS, count))
    for title, wanted in (("real, dsb2018 test", {}), ("real, its crowded ones", {"crowded": "1"})):
        rows, images, masks = zip(*real("dsb2018", split="test", **wanted), strict=True)
        counted = score(title, counter, images, np.array([int(row["count"]) for row in rows]))
        pairs = zip(counted, masks, strict=True)
        matches = sum((match(one.cells.labels(mask.shape), mask) for one, mask in pairs), Matches())
        print(f"{'':26} F1 at IoU 0.5: {matches.f1:.3f}")


def turned(pixels, degrees):
    """On a canvas that holds all of it, filled with its background."""
    height, width = pixels.shape
    side = int(np.hypot(height, width)) + 1
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    turn[:, 2] += ((side - width) / 2, (side - height) / 2)
    ground = float(np.quantile(pixels, 0.25))
    return cv2.warpAffine(pixels, turn, (side, side), flags=cv2.INTER_CUBIC, borderValue=ground)


CHANGES = {
    "quarter turn": np.rot90,
    "flip": np.fliplr,
    "turn by 30°": lambda p: turned(p, 30),
    "12 bits, offset 32768": lambda p: p.astype(np.uint16) * 16 + 32768,
    "float, 0 to 1": lambda p: p / 255,
    "half the exposure, 8 bits": lambda p: np.rint(p / 2).astype(np.uint8),
    "half the scale": lambda p: cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "twice the scale": lambda p: cv2.resize(p, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
}


def steadiness(counter):
    sets = {
        "simulated": [
            simulator.benchmark_spot(count, index).pixels
            for count in (30, 90, 150)
            for index in range(STEADY_SPOTS)
        ],
        "dsb2018 test": [pixels for _, pixels, _ in real("dsb2018", split="test")],
        "hiPSC aggregates": [pixels for _, pixels, _ in real("hipsc_aggregates")],
    }
    trials = {name: (counter, change) for name, change in CHANGES.items()}
    trials["tiles of 128 px"] = Counter(tile_px=128), np.asarray
    print(f"\n{'Change of the count: mean (largest)':36}" + "".join(f"{s:>20}" for s in sets))
    plain = {s: np.array([len(counter.count(p).cells) for p in sets[s]]) for s in sets}
    for name, (other, change) in trials.items():
        line = f"{name:36}"
        for title, images in sets.items():
            counts = [len(other.count(change(pixels)).cells) for pixels in images]
            changes = np.abs(counts - plain[title]) / np.maximum(plain[title], 1)
            line += f"{f'{changes.mean():.1%} ({changes.max():.0%})':>20}"
        print(line, flush=True)


if __name__ == "__main__":
    shipped = Counter()
    accuracy(shipped)
    steadiness(shipped)
