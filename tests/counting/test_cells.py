import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.counting import Cells
from cellwarden.counting.matching import count_error, match
from cellwarden.counting.preparation import WORKING_PX, in_standard_pose, scale_for
from cellwarden.counting.training.targets import within


def circles(centres, radius):
    return Cells.around(centres, np.full((len(centres), 16), radius))


@given(st.floats(4, 25), st.floats(0, 1), st.floats(0, 1))
def test_a_disc_keeps_its_centre_and_size_as_a_polygon_and_back(radius, right, down):
    y, x = np.mgrid[:64, :64]
    disc = 7 * (np.hypot(x - 30 - right, y - 32 - down) <= radius)
    cells = Cells.from_labels(disc)
    assert cells.centres[0] == pytest.approx((30 + right, 32 + down), abs=0.3)
    assert cells.diameters_px[0] == pytest.approx(2 * radius, rel=0.08, abs=0.8)
    drawn = cells.labels(disc.shape) > 0
    assert (drawn & (disc > 0)).sum() / (drawn | (disc > 0)).sum() > 0.75


def test_cells_that_overlap_all_show_in_the_label_image():
    labels = circles([(20, 20), (23, 20), (20, 23), (21, 21)], 8).labels((40, 40))
    assert set(np.unique(labels)) == {0, 1, 2, 3, 4}


def test_a_cell_cut_by_the_edge_is_its_visible_half():
    cells = within(circles([(0, 20), (-30, 20), (20, 20)], 9), np.array(0), np.array(40))
    half_circles_centroid = 4 * 9 / (3 * np.pi)
    assert cells.centres == pytest.approx(
        np.array([(half_circles_centroid, 20), (20, 20)]), abs=0.1
    )
    assert cells.areas_px[0] == pytest.approx(cells.areas_px[1] / 2, rel=0.06)


def test_only_pairs_that_share_over_half_of_their_union_match():
    truth = np.array([[1, 1, 1, 0, 2, 2, 2, 2, 0, 9]])
    found = np.array([[5, 5, 0, 0, 3, 3, 4, 4, 0, 0]])
    matches = match(found, truth)
    assert (matches.matched, matches.found, matches.true) == (1, 3, 3)
    assert matches.f1 == pytest.approx(1 / 3)
    assert count_error([9, 30], [10, 20]) == pytest.approx(0.3)


@given(st.floats(3, 400))
def test_every_size_is_brought_to_the_working_range(diameter_px):
    assert WORKING_PX[0] - 1e-6 <= diameter_px * scale_for(diameter_px) <= WORKING_PX[1] + 1e-6


@given(st.integers(0, 1000), st.integers(0, 3), st.booleans())
def test_all_flips_and_turns_have_one_standard_pose(seed, turns, flipped):
    image = np.random.default_rng(seed).random((7, 11))
    stored = np.rot90(image[::-1] if flipped else image, turns)
    posed, back = in_standard_pose(stored)
    assert (posed == in_standard_pose(image)[0]).all()
    x, y = (back @ (2, 5, 1)).astype(int)
    assert stored[y, x] == posed[5, 2]
