import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from cellwarden import images
from cellwarden.spheroids import segment, simulator
from cellwarden.spheroids.segmentation.appearance import texture
from cellwarden.spheroids.segmentation.geometry import geometry


def drawn(*discs, shape=(240, 300), ground=190, grey=70, blur_px=0.8, noise=3):
    """Each disc is its x, y and radius."""
    y, x = np.indices(shape)
    cover = np.zeros(shape)
    for across, down, radius in discs:
        cover = np.maximum(cover, np.clip(radius + 0.5 - np.hypot(x - across, y - down), 0, 1))
    clean = cv2.GaussianBlur(ground + (grey - ground) * cover, (0, 0), blur_px)
    return clean + np.random.default_rng(0).normal(0, noise, shape)


def simulated(viability, seed=0, line="mIMCD3", bright=False, **more):
    rng = np.random.default_rng(seed)
    conditions = simulator.usual_conditions(rng, line, bright=bright)
    return simulator.draw_drop(viability, conditions, rng, **more)


@given(st.floats(20, 200), st.floats(1.05, 3), st.floats(0, np.pi))
def test_an_ellipse_has_the_measures_of_a_prolate_spheroid(short, aspect, turn):
    angles, long = np.linspace(0, 2 * np.pi, 720, endpoint=False), short * aspect
    points = (long * np.cos(angles) + 1j * short * np.sin(angles)) * np.exp(1j * turn) + 700 + 900j
    own = geometry(np.column_stack([points.real, points.imag]).astype(np.float32))
    ramanujan = np.pi * (3 * (long + short) - np.sqrt((3 * long + short) * (long + 3 * short)))
    area, volume = np.pi * long * short, 4 / 3 * np.pi * long * short**2
    circularity = 4 * np.pi * area / ramanujan**2
    expected = (
        700,
        900,
        area,
        2 * np.sqrt(long * short),
        volume,
        ramanujan,
        circularity,
        1,
        aspect,
    )
    assert own == pytest.approx(expected, rel=1e-3)


def test_a_rectangle_turns_into_a_cylinder_and_a_notch_costs_solidity():
    rectangle = geometry(np.array([[0, 0], [30, 0], [30, 10], [0, 10]], np.float32))
    assert rectangle.volume_px3 == pytest.approx(np.pi * 5**2 * 30)
    corner = geometry(np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]], np.float32))
    assert corner.solidity == pytest.approx(3 / 3.5)


def test_a_chequerboard_has_haralicks_values():
    board = 3 * (np.indices((9, 9)).sum(axis=0) % 2)
    assert texture(board, board >= 0, 1) == pytest.approx((1 / (1 + 3**2), 0.5**0.5, -1))


@pytest.mark.parametrize(
    ("shape", "radius", "ground", "grey"),
    [
        ((240, 300), 50, 190, 70),
        ((240, 300), 50, 30, 200),
        ((150, 150), 68, 190, 70),
        ((150, 150), 12, 190, 70),
        ((900, 1200), 40, 120, 100),
    ],
)
def test_a_disc_is_measured_to_two_percent(shape, radius, ground, grey):
    x, y = shape[1] / 2 + 1.3, shape[0] / 2 - 0.6
    found = segment(drawn((x, y, radius), shape=shape, ground=ground, grey=grey), um_per_px=2)
    [own] = found.shapes
    assert found.flags == ()
    assert (own.x_px, own.y_px) == pytest.approx((x, y), abs=0.3)
    assert own.diameter_um == pytest.approx(4 * radius, rel=0.01)
    assert own.area_px == pytest.approx(np.pi * radius**2, rel=0.02)
    assert own.volume_um3 == pytest.approx(4 / 3 * np.pi * (2 * radius) ** 3, rel=0.03)
    assert own.contrast == pytest.approx((grey - ground) / (grey + ground), rel=0.12)
    assert min(own.circularity, own.solidity, own.integrity) > 0.93
    assert own.fragments == 0
    assert np.count_nonzero(found.labels()) == pytest.approx(own.area_px, rel=0.02)


def test_loose_cells_are_fragments_and_a_second_ball_is_a_spheroid():
    cells = [(150 + 68 * np.cos(turn), 120 + 68 * np.sin(turn), 3) for turn in range(5)]
    [shedding] = segment(drawn((150, 120, 50), *cells)).shapes
    assert shedding.fragments == 5
    pair = segment(drawn((70, 80, 30), (200, 140, 45)))
    assert pair.flags == ("several",)
    assert [own.diameter_px for own in pair.shapes] == pytest.approx([90, 60], rel=0.01)
    assert (pair.labels()[140, 200], pair.labels()[80, 70]) == (1, 2)


@pytest.mark.parametrize(
    ("other", "step"),
    [((225, 120, 14), -120), ((230, 120, 45), -35), ((194, 120, 45), -120)],
    ids=["small", "pale", "close"],
)
def test_no_plain_ball_is_lost_beside_another(other, step):
    found = segment(drawn((80, 120, 60)) + drawn(other, ground=0, grey=step, noise=0))
    assert [own.diameter_px for own in found.shapes] == pytest.approx([120, 2 * other[2]], rel=0.02)


def test_a_small_ball_is_found_in_a_wide_field():
    [own] = segment(drawn((700, 100, 14), shape=(300, 1400))).shapes
    assert own.diameter_px == pytest.approx(28, rel=0.02)


def test_the_halo_of_phase_contrast_is_no_part_of_the_spheroid():
    y, x = np.indices((240, 300))
    outside = np.hypot(x - 150, y - 120) - 30
    halo = cv2.GaussianBlur(90 * (outside > 0) * np.exp(-((outside / 6) ** 2)), (0, 0), 0.8)
    [own] = segment(drawn((150, 120, 30), ground=120, grey=80) + halo).shapes
    assert own.area_px == pytest.approx(np.pi * 30**2, rel=0.04)


def test_a_large_bright_disc_is_measured_with_a_doubt_unless_it_holds_a_spheroid():
    disc = drawn((100, 100, 78), shape=(200, 200), ground=10, grey=90)
    found = segment(disc)
    assert found.flags == ("featureless",)
    assert found.shapes[0].diameter_px == pytest.approx(156, rel=0.01)
    [own] = segment(disc + drawn((110, 90, 20), shape=disc.shape, ground=0, grey=130)).shapes
    assert own.diameter_px == pytest.approx(40, rel=0.03)


def test_a_hot_pixel_makes_no_spheroid_faint():
    pixels = drawn((150, 120, 50))
    pixels[4, 4] = 4095
    assert segment(pixels).flags == ()


def test_bad_focus_and_the_frame_are_flagged():
    soft = segment(drawn((150, 120, 50), blur_px=4))
    assert soft.flags == ("out of focus",)
    assert soft.shapes[0].blur_px == pytest.approx(4, rel=0.2)
    assert segment(drawn((30, 120, 50))).flags == ("cut off",)


@pytest.mark.parametrize(("outside", "wall"), [(10, 10), (180, 40)])
def test_a_drop_seen_whole_is_no_spheroid_but_may_hold_one(outside, wall):
    drop = drawn((150, 120, 112), ground=outside, grey=wall)
    drop += drawn((150, 120, 106), ground=0, grey=180 - wall, noise=0)
    assert segment(drop).flags == ("empty",)
    [own] = segment(drop + drawn((170, 110, 25), ground=0, grey=-90, noise=0)).shapes
    assert own.diameter_px == pytest.approx(50, rel=0.02)


def test_a_drop_with_a_broad_soft_rim_is_no_spheroid_either():
    y, x = np.indices((320, 400))
    rim = 1 - 0.7 * np.exp(-(((np.hypot(x - 200, y - 160) - 125) / 25) ** 2))
    assert segment(drawn(shape=rim.shape) * rim).flags == ("empty",)
    drop = simulated(0.9)
    [own] = segment(drop.pixels * rim).shapes
    assert own.area_px == pytest.approx(drop.labels.sum(), rel=0.1)


@pytest.mark.parametrize("ink", [0, 255])
def test_a_scale_bar_is_no_spheroid(ink):
    for count in (0, 1):
        pixels = simulated(0.9, spheroids=count).pixels
        cv2.rectangle(pixels, (280, 290), (380, 300), ink, cv2.FILLED)
        cv2.putText(pixels, "200 um", (285, 282), 0, 0.8, ink, 2)
        assert len(segment(pixels).shapes) == count


def test_blanks_noise_and_uneven_light_are_empty():
    rng, shape = np.random.default_rng(0), (200, 260)
    y, x = np.indices(shape)
    blanks = [
        np.zeros(shape, np.uint8),
        np.zeros((1, 1)),
        rng.normal(100, 5, shape),
        rng.poisson(0.05, shape),
        cv2.GaussianBlur(rng.normal(size=shape), (0, 0), 4),
        x // 30,
        200 - np.hypot(x - 130, y - 100) ** 2 / 300 + rng.normal(size=shape),
        *(simulated(1, seed, spheroids=0).pixels for seed in range(4)),
    ]
    assert [segment(blank).flags for blank in blanks] == [("empty",)] * len(blanks)


@given(
    arrays.arrays(
        st.sampled_from([np.uint8, np.uint16, np.int32]),
        arrays.array_shapes(min_dims=2, max_dims=2, max_side=6),
    ),
    st.integers(1, 20),
)
def test_any_picture_of_blocks_gives_shapes_that_fit_in_it(blocks, side):
    pixels = np.kron(blocks, np.ones((side, side), blocks.dtype))
    found = segment(pixels)
    assert ("empty" in found.flags) == (not found.shapes)
    assert all(0 < own.area_px <= pixels.size for own in found.shapes)


@pytest.mark.parametrize(
    ("change", "zoom"),
    [
        (np.rot90, 1),
        (lambda pixels: 255 - pixels, 1),
        (lambda pixels: pixels.astype(np.uint16) * 16 + 32768, 1),
        (lambda pixels: pixels / 1e6, 1),
        (lambda pixels: cv2.resize(pixels, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC), 6),
    ],
)
def test_turning_inverting_and_rescaling_change_no_measure(change, zoom):
    pixels = simulated(0.7).pixels
    [before], [after] = segment(pixels).shapes, segment(change(pixels)).shapes
    assert after.area_px / zoom**2 == pytest.approx(before.area_px, rel=0.02)
    for name in ("circularity", "solidity", "integrity", "homogeneity", "correlation"):
        assert getattr(after, name) == pytest.approx(getattr(before, name), abs=0.04)


@pytest.mark.parametrize(("line", "bright"), [("mIMCD3", False), ("HEp2", True)])
def test_a_dying_spheroid_is_still_outlined_and_loses_its_integrity(line, bright):
    integrities = []
    for viability in (0.95, 0.55, 0.1):
        drop = simulated(viability, 3, line, bright)
        found = segment(drop.pixels)
        own, true = found.labels() > 0, drop.labels > 0
        assert 2 * (own & true).sum() / (own.sum() + true.sum()) > 0.88
        integrities.append(found.shapes[0].integrity)
    assert (np.diff(integrities) < -0.1).all()


def test_real_spheroids_are_round_and_the_odd_pictures_are_flagged(spheroid_data):
    """19 holds loose cells, 37 is overgrown, and the other three have a fibre."""
    odd = {19: "empty", 21: "irregular", 22: "irregular", 37: "irregular", 45: "irregular"}
    for number in range(1, 51):
        path = spheroid_data / f"spheroid-parent2025/images/image_{number}.tiff"
        found = segment(images.read_image(path).pixels)
        if number in odd:
            assert odd[number] in found.flags, number
        else:
            [own] = found.shapes
            assert found.flags == (), number
            assert 30 < own.diameter_px < 65, number
            assert np.hypot(own.x_px - 75, own.y_px - 75) < 28, number


@pytest.mark.parametrize(
    ("pattern", "x_px", "y_px", "diameter_px", "flags"),
    [
        ("microscope/*-02.tif", 980, 530, 470, ()),
        ("microscope/*-03.tif", 950, 520, 480, ()),
        ("incucyte/*05h00m.jpg", 1990, 1440, 620, ("faint",)),
        ("incucyte/*06h00m.jpg", 2150, 1310, 600, ("faint",)),
        ("incucyte/*07h00m.jpg", 1980, 1740, 600, ("faint",)),
    ],
)
def test_the_spheroid_is_found_in_a_whole_well(
    spheroid_data, pattern, x_px, y_px, diameter_px, flags
):
    """The places and sizes are model-labelled, from the pictures."""
    [path] = (spheroid_data / "spheroscan").glob(pattern)
    found = segment(images.read_image(path).pixels)
    [own] = found.shapes
    assert found.flags == flags
    assert np.hypot(own.x_px - x_px, own.y_px - y_px) < 0.15 * diameter_px
    assert own.diameter_px == pytest.approx(diameter_px, rel=0.15)
