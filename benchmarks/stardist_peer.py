"""Times StarDist on each `.npz` named on standard input. It runs in an environment of its own.

The network has the shape of the published fluorescence model, whose grid of 2 is quicker than
the default of 1, and untrained weights. What follows the network is timed on the maps that a
perfect one would give, and draws no label image.
"""

import contextlib
import sys
import time

import numpy as np
from csbdeep.utils import normalize
from stardist import edt_prob, non_maximum_suppression, star_dist
from stardist.models import Config2D, StarDist2D

GRID, RAYS = (2, 2), 32


def main():
    with contextlib.redirect_stdout(sys.stderr):
        model = StarDist2D(Config2D(n_rays=RAYS, grid=GRID), basedir=None)
    for line in sys.stdin:
        with np.load(line.strip()) as stored:
            pixels, labels = stored["pixels"], stored["labels"]
        chances, rays = edt_prob(labels)[::2, ::2], star_dist(labels, RAYS, grid=GRID)
        start = time.perf_counter()
        model.predict_sparse(normalize(pixels, 1, 99.8), prob_thresh=0.999)
        middle = time.perf_counter()
        non_maximum_suppression(rays, chances, grid=GRID, prob_thresh=0.5, nms_thresh=0.4)
        print(middle - start, time.perf_counter() - middle, flush=True)


if __name__ == "__main__":
    main()
