"""The colony mask's Dice on NIST's 100 real tiles, each judged by a network that never saw it.

python -m benchmarks.colony_masks nist_colony_tiles.zip
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from cellwarden.colonies.evening import Evened
from cellwarden.colonies.mask import find_colonies
from cellwarden.colonies.training import masking

# The tiles state no pixel size, so each of these is claimed in turn.
SIZES_UM = (0.33, 0.5, 0.65, 1, 2)


def dice(found, known):
    both = found.sum() + known.sum()
    return 2 * (found & known).sum() / both if both else 1


def otsu_baseline(pixels):
    """The data set's own: Otsu's threshold on the logarithm of the local deviation."""
    smooth = cv2.GaussianBlur(pixels.astype(float), (0, 0), 1)
    variance = cv2.blur(smooth**2, (15, 15)) - cv2.blur(smooth, (15, 15)) ** 2
    rough = cv2.normalize(np.log1p(variance.clip(0) ** 0.5), None, 0, 255, cv2.NORM_MINMAX)
    return binary_fill_holes(cv2.threshold(rough.astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--folds", type=int, default=3)
    wanted = parser.parse_args()
    tiles, others = masking.real_tiles(wanted.archive), masking.made_up()
    scores, errors = np.zeros((2, len(SIZES_UM), len(tiles)))
    # Neighbouring names may come from one scan, so a fold is a run of names.
    for held in np.array_split(np.arange(len(tiles)), wanted.folds):
        network = masking.train([t for n, t in enumerate(tiles) if n not in held], others)

        def run(maps, network=network):
            return network.logits(maps[None])[0, 0]

        for row, size_um in enumerate(SIZES_UM):
            for n in held:
                mask = find_colonies(Evened.of(tiles[n].pixels, size_um), run)
                scores[row, n] = dice(mask.resized(tiles[n].pixels.shape), tiles[n].colony)
                errors[row, n] = abs(mask.confluence - tiles[n].colony.mean())
    print(
        f"Otsu: mean Dice {np.mean([dice(otsu_baseline(t.pixels), t.colony) for t in tiles]):.3f}"
    )
    for size_um, own, error in zip(SIZES_UM, scores, errors, strict=True):
        print(
            f"{size_um} µm a pixel: mean Dice {own.mean():.3f}, median {np.median(own):.3f}, "
            f"{(own < 0.5).sum()} under 0.5; confluence off by {100 * error.mean():.1f} points"
        )


if __name__ == "__main__":
    main()
