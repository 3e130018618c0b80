import numpy as np
import pytest

from cellwarden.counting.cells import Cells
from cellwarden.counting.chips import finding, scans
from cellwarden.counting.chips.grid import Cuts, Grid
from cellwarden.errors import InputError
from cellwarden.images import Picture
from tests.counting.chips.drawn import drawn


@pytest.mark.parametrize(
    ("layout", "look"),
    [
        ((4, 6), {}),
        ((6, 4), {}),
        ((1, 6), {}),
        ((2, 2), {"cells": 20}),
        ((4, 6), {"pitch": (64, 48)}),
        ((4, 6), {"margins": (70, 5, 0, 33)}),
        ((8, 12), {"degrees": 3, "margins": (20, 20, 20, 20)}),
        ((8, 12), {"degrees": -2, "rim": 90, "seam": 200}),
        ((8, 12), {"cells": 2}),
        ((8, 12), {"empty": [np.s_[3], np.s_[:, 0]]}),
        ((8, 12), {"empty": [np.s_[0]], "rim": 60, "margins": (0, 0, 0, 100)}),
    ],
    ids=str,
)
def test_every_cell_falls_on_its_own_spot(layout, look):
    chip = drawn(layout, **look)
    grid = finding.find_grid(chip.pixels, tuple(sorted(layout)))
    assert grid.layout == layout
    assert np.array_equal(grid.spots_at(*chip.centres.T), chip.spots)


@pytest.mark.parametrize("layout", [(14, 38), (38, 14)])
def test_the_standard_chip_is_recognised_either_way_up(layout):
    chip = drawn(layout, pitch=(32, 32), cells=4, margins=(40, 10, 10, 25), degrees=0.5)
    grid = finding.recognise(chip.pixels)
    assert grid.layout == layout
    assert np.array_equal(grid.spots_at(*chip.centres.T), chip.spots)


@pytest.mark.parametrize("cells", [0, 30, 3000])
def test_a_long_image_of_strewn_cells_is_no_chip(cells):
    strewn = drawn((1, 1), pitch=(1216, 448), cells=cells, reach=1.5)
    assert finding.recognise(strewn.pixels) is None


def test_a_wrong_layout_is_refused_with_the_right_one():
    with pytest.raises(InputError, match="give --chip 8x12"):
        finding.find_grid(drawn((8, 12)).pixels, (4, 6))


@pytest.mark.parametrize(("layout", "cause"), [((4, 6), "no grid"), ((14, 38), "too few")])
def test_one_spot_is_not_cut_into_a_chip(layout, cause):
    with pytest.raises(InputError, match=cause):
        finding.find_grid(drawn((1, 1), pitch=(400, 400), cells=150, radius=5).pixels, layout)


def test_a_guess_at_the_side_of_an_empty_row_is_said():
    chip = drawn((4, 6), empty=[np.s_[0]], margins=(0, 0, 0, 48))
    (note,) = finding.find_grid(chip.pixels, (4, 6)).notes
    assert "empty rows" in note


@pytest.mark.parametrize(("left_sees_x", "right_sees_x"), [(49, 50), (50, 49), (45, 45), (54, 54)])
def test_a_cell_that_two_spots_see_is_counted_once(left_sees_x, right_sees_x):
    grid = Grid(Cuts.even(1, 50), Cuts.even(2, 100), overlap_px=10)
    scan = scans.of_stitched(Picture(np.zeros((50, 100))), grid)
    seen = [Cells.around([x, 25], np.full(16, 4)) for x in (left_sees_x, right_sees_x - 40)]
    assert sum(map(len, scan.owned(seen))) == 1
