"""The shipped model. `benchmarks.counting_accuracy` gives its figures on the full test sets."""

import json
from dataclasses import replace
from hashlib import sha256

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from cellwarden.counting import Counter, simulator
from cellwarden.counting.counter import SHIPPED
from cellwarden.counting.matching import count_error
from cellwarden.errors import InputError


@pytest.fixture(scope="module")
def counter():
    return Counter()


@pytest.fixture(scope="module")
def spot():
    return simulator.spot(120, np.random.default_rng(41))


def discs(shape, centres, radius, noise=3.0):
    image = np.zeros(shape, np.float32)
    for x, y in centres:
        cv2.circle(image, (int(x), int(y)), radius, 150, -1, cv2.LINE_AA)
    grain = np.random.default_rng(0).standard_normal(shape, np.float32)
    return np.clip(cv2.GaussianBlur(image, (0, 0), 1) + 20 + noise * grain, 0, 255).astype(np.uint8)


def test_the_shipped_model_is_small_and_is_the_one_on_its_card():
    card = json.loads(SHIPPED.with_name("card.json").read_text())
    assert SHIPPED.stat().st_size <= 5e6
    assert sha256(SHIPPED.read_bytes()).hexdigest() == card["sha256"]


@pytest.mark.parametrize("count", [30, 90, 150])
def test_aggregates_are_counted_within_five_percent(counter, count):
    rng = np.random.default_rng(count)
    spots = [simulator.jpeg(simulator.spot(count, rng).pixels, 85) for _ in range(6)]
    counted = [counter.count(pixels) for pixels in spots]
    assert count_error([len(one.cells) for one in counted], [count] * 6) <= 0.05
    assert not any(one.flags for one in counted)


def test_centres_and_sizes_are_those_of_the_cells(counter, spot):
    counted = counter.count(spot.pixels)
    distances, _ = KDTree(spot.cells.centres).query(counted.cells.centres)
    assert np.median(distances) < 0.7
    assert counted.diameter_px == pytest.approx(np.median(spot.cells.diameters_px), rel=0.08)
    assert counted.interval[0] <= 120 <= counted.interval[1]


CHANGES = {
    "turned": np.rot90,
    "flipped": np.flipud,
    "12 bits with an offset": lambda p: p.astype(np.uint16) * 16 + 32768,
    "tiny floats": lambda p: p * 1e-6,
    "signed": lambda p: p.astype(np.int16) - 1000,
    "a third of the exposure": lambda p: p // 3,
}


@pytest.mark.parametrize("change", CHANGES)
def test_how_an_image_is_stored_hardly_changes_its_count(counter, spot, change):
    plain = len(counter.count(spot.pixels).cells)
    assert len(counter.count(CHANGES[change](spot.pixels)).cells) == pytest.approx(plain, rel=0.03)


def test_tiles_neither_split_nor_double_cells(counter, spot):
    whole, tiled = (one.count(spot.pixels).cells for one in (counter, Counter(tile_px=96)))
    assert len(tiled) == len(whole)
    assert KDTree(whole.centres).query(tiled.centres)[0].max() < 0.5


@pytest.mark.parametrize("scale", [0.5, 2, 5])
def test_the_size_of_the_cells_is_found_at_any_scale(counter, spot, scale):
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    counted = counter.count(cv2.resize(spot.pixels, None, None, scale, scale, method))
    assert len(counted.cells) == pytest.approx(120, rel=0.1)
    assert counted.diameter_px == pytest.approx(12 * scale, rel=0.12)


NOTHING = {
    "black": lambda rng: np.zeros((300, 300), np.uint8),
    "grey": lambda rng: np.full((300, 300), 0.37),
    "one pixel": lambda rng: np.ones((1, 1), np.uint8),
    "one row": lambda rng: rng.normal(size=(1, 200)),
    "read noise": lambda rng: rng.normal(1000, 20, (512, 512)).astype(np.uint16),
    "even noise": lambda rng: rng.integers(256, size=(400, 300), dtype=np.uint8),
    "few photons": lambda rng: rng.poisson(0.2, (512, 512)),
    "hot pixels": lambda rng: rng.poisson(20, (512, 512)) + 4000 * (rng.random((512, 512)) < 1e-4),
    "noise in a JPEG": lambda rng: simulator.jpeg(rng.poisson(9, (512, 512)).astype(np.uint8), 70),
    "uneven light": lambda rng: rng.poisson(np.add.outer(np.arange(400), np.arange(500)) / 4),
}


@pytest.mark.parametrize("kind", NOTHING)
def test_an_image_of_nothing_counts_0(counter, kind):
    assert len(counter.count(NOTHING[kind](np.random.default_rng(5))).cells) == 0


@pytest.mark.parametrize(("side", "radius"), [(64, 5), (512, 3), (512, 8), (700, 45), (2500, 7)])
def test_three_cells_count_3(counter, side, radius):
    centres = side * np.array([(0.3, 0.2), (0.75, 0.5), (0.4, 0.8)])
    found = counter.count(discs((side, side), centres, radius)).cells
    assert found.centres == pytest.approx(centres.astype(int), abs=1 + radius / 8)


def test_100_000_cells_are_counted_in_full(counter):
    rng = np.random.default_rng(2)
    places = np.mgrid[:250, :400].reshape(2, -1).T[:, ::-1] * 16 + 8
    image = discs((4000, 6400), places + rng.integers(-1, 2, places.shape), 6)
    assert len(counter.count(image).cells) == pytest.approx(100_000, abs=20)


def test_the_empty_spots_of_a_chip_count_at_most_a_piece_of_debris(counter):
    rng = np.random.default_rng(8)
    spots = [simulator.spot(count, rng).pixels for count in (0, 40, 0, 1, 40, 0)]
    counts = [len(one.cells) for one in counter.count_alike(spots)]
    assert counts == pytest.approx([0, 40, 0, 1, 40, 0], abs=1)


@pytest.mark.parametrize(
    ("flag", "count", "settings"),
    [
        ("saturated", 60, {"exposure": 500}),
        ("out of focus", 60, {"blur_px": 4}),
        ("too dense", 900, {}),
    ],
)
def test_an_image_that_cannot_be_counted_well_is_flagged(counter, flag, count, settings):
    scene = simulator.spot(count, np.random.default_rng(6), replace(simulator.CHIP, **settings))
    assert flag in counter.count(scene.pixels, ceiling=255).flags


@pytest.mark.parametrize("pixels", [np.zeros((9, 9, 3)), np.zeros((0, 4)), np.full((9, 9), np.nan)])
def test_what_is_no_image_is_refused(counter, pixels):
    with pytest.raises(InputError, match="image"):
        counter.count(pixels)
