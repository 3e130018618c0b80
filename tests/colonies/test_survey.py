import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.colony_detectors import matches, r_squared, tile_pairs, variants
from cellwarden.colonies import colony_mask, frame, mask
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.simulator import LINES, Conditions, Microscope, drawn, photograph
from cellwarden.colonies.survey import survey


@pytest.fixture(scope="module")
def scene():
    conditions = Conditions(size_um=(310, 280), confluence=0.85, patch_um=120)
    return photograph(conditions, np.random.default_rng(0))


@pytest.fixture(scope="module")
def found(scene):
    return survey(scene.pixels, scene.um_per_px)


def plain(draw, side=300):
    """A textured colony at 3 pixels a µm, which owes nothing to the simulator."""
    rng = np.random.default_rng(0)
    grain = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), 2)
    image = 120 + 5 * grain / grain.std()
    draw(image)
    return (cv2.GaussianBlur(image, (0, 0), 1) + rng.normal(0, 2, image.shape)).astype(np.uint8)


def spots(image, radii_px, grey, step):
    for y in range(step // 2, len(image), step):
        for x in range(step // 2, len(image), step):
            cv2.ellipse(image, (x, y), radii_px, x + y, 0, 360, grey, -1)


def test_the_detectors_follow_the_truth_on_settings_that_were_not_tuned_on():
    pairs, counts = [], []
    for rng in np.random.default_rng(1).spawn(5):
        scene = photograph(drawn("testing", rng, (300, 300)), rng)
        found = survey(scene.pixels, scene.um_per_px)
        pairs.append(tile_pairs(scene, found))
        counts.append(matches(scene, found))
        assert found.mask.confluence == pytest.approx(scene.colony.mean(), abs=0.03)
    right, reported, planted = np.sum(counts, axis=0)
    assert min(r_squared(np.concatenate(pairs))) > 0.9
    assert 2 * right / (reported + planted) > 0.975


def test_the_families_share_no_cell_line():
    assert {line.name for line in LINES["tuning"]}.isdisjoint(own.name for own in LINES["testing"])


@pytest.mark.parametrize("radii_px", [(5, 4), (7, 6), (9, 8)])
def test_dark_ovals_of_3_to_6_um_are_nucleoli(radii_px):
    found = survey(plain(lambda image: spots(image, radii_px, 70, 50)), 1 / 3)
    assert found.counts.tolist() == [9] * 4
    assert not found.tiles.features[:, 1:].any()


def test_dark_ovals_of_10_um_are_differentiating_nuclei():
    found = survey(plain(lambda image: spots(image, (16, 14), 80, 75)), 1 / 3)
    assert found.tiles.features[:, 2] == pytest.approx([4 * np.pi * 16.5 * 14.5 / 150**2] * 4, 0.12)
    assert not found.counts.any()


def test_bright_lines_are_cracks_but_dead_cells_and_stacks_are_not():
    def draw(image):
        image[20:130, 70:76] = 200
        for centre, radius_px in (((225, 75), 15), ((75, 225), 45), ((200, 200), 9)):
            cv2.circle(image, centre, radius_px, 210, -1)

    line, *others = survey(plain(draw), 1 / 3).tiles.features[:, 1]
    assert line == pytest.approx(110 * 6 / 150**2, 0.25)
    assert others == pytest.approx([0] * 3, abs=0.002)


def test_a_crop_of_about_one_tile_is_one_tile():
    assert survey(plain(lambda image: spots(image, (7, 6), 70, 46), 138), 1 / 3).counts == [9]


def test_features_outlast_rotation_scale_bit_depth_and_exposure(scene, found):
    others = variants(scene.pixels, scene.um_per_px) | {
        "floats": (scene.pixels / 65535, 0.5),
        "32 bits": (scene.pixels.astype(np.uint32) * 1000, 0.5),
        "a camera's offset": (scene.pixels + 32768, 0.5),
    }
    for name, other in others.items():
        means = survey(*other).tiles.features.mean(axis=0)
        assert means == pytest.approx(found.tiles.features.mean(axis=0), 0.1), name


def test_small_blocks_leave_no_seams(scene, found, monkeypatch):
    monkeypatch.setattr(frame, "_BLOCK_TILES", 2)
    monkeypatch.setattr(mask, "_BLOCK", 80)
    pieced = survey(scene.pixels, scene.um_per_px)
    assert np.mean((pieced.mask.levels > 128) != (found.mask.levels > 128)) < 1e-3
    assert pieced.counts.tolist() == found.counts.tolist()
    assert pieced.tiles.features[:, 1:] == pytest.approx(found.tiles.features[:, 1:], abs=0.003)


@pytest.mark.parametrize("confluence", [0, 0.4, 1])
@pytest.mark.parametrize("um_per_px", [0.65, 2])
def test_an_empty_dish_and_a_confluent_one_need_no_contrast_between_them(confluence, um_per_px):
    scope = Microscope(um_per_px, unevenness=0.35)
    conditions = Conditions(microscope=scope, size_um=(300, 300), confluence=confluence)
    scene = photograph(conditions, np.random.default_rng(2))
    assert np.mean(colony_mask(scene.pixels, um_per_px) != scene.colony) < 0.025


@pytest.mark.parametrize("level", [0, 900, 65535])
def test_a_blank_frame_has_no_colony(level):
    assert survey(np.full((200, 200), level, np.uint16), 0.5).mask.confluence == 0


def test_the_black_gaps_of_a_stitched_scan_are_not_dish():
    pixels = photograph(
        Conditions(size_um=(200, 300), confluence=1), np.random.default_rng(3)
    ).pixels
    pixels[:, 400:] = 0
    found = survey(pixels, 0.5)
    assert found.mask.confluence > 0.97
    assert found.tiles.places[:, 1].max() == 4


def test_the_shipped_mask_fits_the_real_tiles_that_it_learned_from(colony_data):
    """`benchmarks/colony_masks.py` has the cross-validated figure."""
    scores = []
    with zipfile.ZipFile(colony_data / "nist_colony_tiles" / "nist_colony_tiles.zip") as archive:
        for name in sorted(n for n in archive.namelist() if n.startswith("images/img"))[::3]:
            pixels, known = (
                cv2.imdecode(np.frombuffer(archive.read(own), np.uint8), cv2.IMREAD_UNCHANGED)
                for own in (name, name.replace("images/", "masks/"))
            )
            guess = colony_mask(pixels, 0.65)
            scores.append((2 * (guess & (known > 0)).sum() + 1) / (guess.sum() + known.sum() + 1))
    assert np.mean(scores) > 0.9


@given(st.integers(200, 5000), st.integers(200, 5000), st.floats(0.15, 1))
def test_a_grid_is_centred_and_its_inner_tiles_are_50_um(height, width, um_per_px):
    edges = Grid.over((height, width), um_per_px).column_edges
    assert np.abs(edges + edges[::-1] - width).max() <= 1
    assert np.all(np.abs(np.diff(edges[1:-1]) - 50 / um_per_px) <= 1)
    assert edges[0] * um_per_px <= 12.5 + um_per_px
