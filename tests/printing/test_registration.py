import numpy as np
import pytest

from cellwarden.errors import InputError
from cellwarden.printing.bench.simulation import CAMERA
from cellwarden.printing.registration.rims import find_arcs
from tests.printing.rig import Survey, full_plan

PLAN = full_plan()


@pytest.mark.parametrize("seed", range(2))
def test_a_lid_is_found_shifted_and_turned_with_a_fifth_of_its_drops_missing(seed):
    survey = Survey(PLAN, seed)
    assert survey.error_mm() < 0.2
    assert survey.pictures < 80


@pytest.mark.parametrize("turn_deg", [44, 180])
def test_its_markers_show_a_lid_that_is_turned_far_round(turn_deg):
    survey = Survey(PLAN, 1, turn_deg=turn_deg)
    assert survey.error_mm() < 0.2
    assert "orientation" not in survey.asked


def test_a_symmetric_lid_is_asked_about_and_not_guessed():
    survey = Survey(full_plan(marker=False), 1, turn_deg=95)
    assert survey.error_mm() < 0.2
    assert survey.asked == ["identity", "orientation"]


def test_a_lid_that_has_lost_its_outer_columns_must_be_centred():
    survey = Survey(full_plan(marker=False), 1, lost_share=0)
    survey.dish.x_mm, survey.dish.y_mm, survey.dish.turn_deg = 4, 0, 0
    survey.dish.drops = [drop for drop in survey.dish.drops if abs(drop.x_mm) < 36]
    assert survey.error_mm() < 0.2
    assert "centre" in survey.asked


def test_a_wide_mirrored_camera_serves_too():
    camera = CAMERA.model_copy(update={"um_per_px": 35, "turn_deg": 92, "mirrored": True})
    assert Survey(PLAN, 3, camera=camera).error_mm() < 0.2


def test_another_lid_of_the_same_plan_is_refused_unasked():
    survey = Survey(PLAN, 1, lid_id="another")
    with pytest.raises(InputError, match="is not lid 1"):
        survey.error_mm()
    assert not survey.asked


@pytest.mark.parametrize("design", [{"pitch_mm": 7.5}, {"rows": 7, "columns": 7}])
def test_a_lid_of_another_grid_is_refused(design):
    survey = Survey(PLAN, 2)
    survey.dish, survey.is_right = Survey(full_plan(**design), 2).dish, False
    with pytest.raises(InputError, match="not lid 1"):
        survey.error_mm()


def test_a_bare_lid_with_its_scratches_shows_no_drops():
    with pytest.raises(InputError, match="finds no drops"):
        Survey(PLAN, 1, lost_share=1).error_mm()


@pytest.mark.parametrize("bright", [False, True])
def test_a_noisy_rim_with_two_sharp_edges_gives_its_outer_circle(bright):
    y, x = np.mgrid[239.5:-240:-1, -319.5:320]
    distance = np.hypot(x - 700, y + 300)
    ring = (distance < 800) & (distance > 680)
    grey = np.where(ring ^ bright, 60, 150) + np.random.default_rng(0).normal(0, 8, x.shape)
    [arc] = find_arcs(grey.astype(np.uint8), 700, bright=bright)
    assert abs(arc.point + 800 * arc.inward - (700 - 300j)) < 8
