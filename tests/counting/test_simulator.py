import numpy as np
import pytest
from scipy.spatial.distance import pdist

from cellwarden.counting import simulator
from cellwarden.counting.paper.classical import watershed


def test_the_plain_watershed_errs_on_crowded_spots_as_the_papers_did():
    counts = [watershed(simulator.benchmark_spot(150, index).pixels).max() for index in range(8)]
    assert 0.36 < 1 - np.mean(counts) / 150 < 0.5


def test_the_truth_lies_on_the_light_and_no_cell_is_wholly_hidden():
    scene = simulator.spot(90, np.random.default_rng(3))
    x, y = np.rint(scene.cells.centres).astype(int).T
    assert len(x) == 90
    assert scene.pixels[y, x].min() > 1.5 * np.median(scene.pixels)
    assert np.median(scene.cells.diameters_px) * simulator.UM_PER_PX == pytest.approx(18, rel=0.08)
    assert pdist(scene.cells.centres).min() > 3


def test_a_seed_gives_one_spot():
    first, second = (simulator.benchmark_spot(30, 1).pixels for _ in range(2))
    assert (first == second).all()
