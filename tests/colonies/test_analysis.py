import json
import re
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from cellwarden import images
from cellwarden.assay import Analysis, Compared, Source
from cellwarden.colonies import analysis, retraining, views
from cellwarden.colonies.declaration import ASSAY
from cellwarden.colonies.detectors import Detectors
from cellwarden.colonies.figures import layers
from cellwarden.colonies.options import Options, Simulation
from cellwarden.colonies.result import Colonies, Tile
from cellwarden.colonies.simulator import Conditions, photograph
from cellwarden.colonies.sources import culture_and_day
from cellwarden.errors import InputError
from cellwarden.report.still import still


def analysed(path, detectors=None, **options):
    return analysis.analyse(Source(path, (path,)), Options(**options), detectors=detectors)


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    settings = Simulation(width_px=530, height_px=420, days=3)
    path, truth = ASSAY.simulate(tmp_path_factory.mktemp("field"), 2, settings)
    found = analysed(path)
    return path, json.loads(truth.read_text()), Analysis.from_npz(found.result, found.npz())


def test_a_simulated_file_gives_its_truth_and_no_grade(field):
    _, truth, found = field
    result = found.result
    assert (result.um_per_px, result.simulated, result.day) == (0.5, True, 3)
    assert result.confluence == pytest.approx(truth["confluence"], abs=0.02)
    planted = {(tile["row"], tile["column"]): tile["nucleoli"] for tile in truth["tiles"]}
    counted = {(tile.row, tile.column): tile.nucleoli for tile in result.tiles}
    assert len(planted.keys() ^ counted.keys()) <= 1
    assert np.mean([abs(planted[at] - counted[at]) for at in planted.keys() & counted]) < 0.6
    assert result.shares is None
    assert {tile.label for tile in result.tiles} == {None}


@pytest.mark.parametrize(
    ("um_per_px", "cause"),
    [
        (None, "give it with --um-per-px"),
        (1e-3, "finer than"),
        (0.05, "under half a tile"),
        (650, "in µm, not nm"),
    ],
)
def test_the_pixel_size_is_never_assumed(field, tmp_path, um_per_px, cause):
    tifffile.imwrite(tmp_path / "bare.tif", tifffile.imread(field[0]))
    with pytest.raises(InputError, match=cause):
        analysed(tmp_path / "bare.tif", um_per_px=um_per_px)


def test_large_pixels_give_confluence_alone_and_say_why(tmp_path):
    settings = Simulation(um_per_px=1.6, width_px=300, height_px=200, confluence=0.5)
    path, truth = ASSAY.simulate(tmp_path, 0, settings)
    found = analysed(path)
    assert found.result.tiles == ()
    planted = json.loads(truth.read_text())["confluence"]
    assert found.result.confluence == pytest.approx(planted, abs=0.03)
    assert "nucleoli cannot be resolved" in found.result.warnings[0]
    assert [plot.title for plot in ASSAY.plots(found)] == ["Colonies"]


def test_exports_and_pictures_lie_on_the_image(field, tmp_path):
    path, truth, found = field
    ASSAY.export(found, tmp_path)
    pixels = images.read_image(path).pixels
    cracks, dark, colony = (
        images.read_image(tmp_path / f"{name}.png").pixels > 0
        for name in ("cracks", "differentiating", "colony")
    )
    assert pixels[cracks].mean() > 1.2 * pixels[colony].mean() > 1.35 * pixels[dark].mean()
    dots = np.loadtxt(tmp_path / "nucleoli.csv", delimiter=",", skiprows=1)[:, None, :2]
    assert np.median(np.linalg.norm(dots - truth["nucleoli_px"], axis=2).min(axis=1)) < 0.6
    tile = next(own for own in found.result.tiles if (own.row, own.column) == (2, 3))
    grey, (x, y, width, height) = views.tile_picture(found, tile.row, tile.column)
    own = cv2.getRectSubPix(pixels.astype(np.float32), (100, 100), (tile.x_px, tile.y_px))
    assert np.corrcoef(own.ravel(), grey[y : y + height, x : x + width].ravel())[0, 1] > 0.85


def test_a_quality_map_colours_each_tile_by_its_grade(field):
    found = field[2]
    first, *rest = found.result.tiles
    tiles = [
        t.model_copy(update={"label": "<b>$" if t is first else "good"}) for t in (first, *rest)
    ]
    shares = {"<b>$": 0.1, "good": 0.9, "unknown": 0}
    graded = Analysis(
        found.result.model_copy(update={"tiles": tiles, "shares": shares}), found.arrays
    )
    plots = ASSAY.plots(graded)
    good, odd = plots[0].data[:2]
    assert (good["name"], odd["name"]) == ("good, 90%", "&lt;b&gt;$, 10%")
    assert np.argwhere(np.array(odd["z"], float) == 1).tolist() == [
        [first.row - 1, first.column - 1]
    ]
    json.dumps([asdict(plot) for plot in plots], allow_nan=False)
    assert list(ASSAY.figures(graded)) == ["quality", "detectors", "features"]


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("well-A1_day3_f2", ("well-A1", 3)),
        ("H9 Day 10", ("H9", 10)),
        ("lineDay2.5", ("line", 2.5)),
        ("DAY-04", (None, 4)),
        ("H9_day3_wellb02_f1", ("H9 well B2", 3)),
        ("day3_swell2", (None, 3)),
        ("plate_D3", (None, None)),
        ("Monday 3", (None, None)),
        ("day20270108", (None, None)),
    ],
)
def test_a_name_states_its_culture_and_day(name, stated):
    assert culture_and_day(name) == stated


def test_a_days_folder_takes_its_culture_from_above(tmp_path, monkeypatch):
    (folder := tmp_path / "H9" / "Day 3").mkdir(parents=True)
    monkeypatch.chdir(folder)
    cv2.imwrite("well A1.png", np.full((60, 60), 120, np.uint8))
    result = analysed(Path("well A1.png"), um_per_px=0.5).result
    assert (result.culture, result.day) == ("H9 well A1", 3)


def test_a_frame_taken_without_light_has_no_colony(tmp_path):
    noise = np.random.default_rng(0).poisson(2, (200, 200)).astype(np.uint8)
    cv2.imwrite(tmp_path / "dark.png", noise)
    result = analysed(tmp_path / "dark.png", um_per_px=0.5).result
    assert (result.confluence, result.tiles) == (0, ())


def test_a_mostly_black_image_says_what_was_left_out(field, tmp_path):
    pixels = tifffile.imread(field[0])[:200]
    pixels[:, 200:] = 0
    tifffile.imwrite(tmp_path / "black.tif", pixels)
    assert "is black" in analysed(tmp_path / "black.tif", um_per_px=0.5).result.warnings[-1]


def test_tiles_that_miss_most_of_the_colony_say_so(tmp_path):
    """One whole tile of cells, and three more tiles' worth on the corners between tiles."""
    cells = photograph(
        Conditions(size_um=(200, 200), confluence=1), np.random.default_rng(0)
    ).pixels
    pixels = np.full_like(cells, np.median(cells))
    for top, left in ((0, 0), (50, 250), (250, 50), (250, 250)):
        pixels[top : top + 100, left : left + 100] = cells[top : top + 100, left : left + 100]
    tifffile.imwrite(tmp_path / "clumps.tif", pixels)
    result = analysed(tmp_path / "clumps.tif", um_per_px=0.5).result
    assert len(result.tiles) == 1
    assert re.match("The tiles hold only 2.% of the colony", result.warnings[0])


def test_no_picture_shows_cells_beyond_the_image(field, tmp_path):
    """At 65 × 80 µm, the two tiles reach 10 µm past each side."""
    tifffile.imwrite(tmp_path / "crop.tif", tifffile.imread(field[0])[200:330, 200:360])
    found = analysed(tmp_path / "crop.tif", um_per_px=0.5)
    grey, _ = views.tile_picture(found, 1, 1)
    assert np.ptp(grey[:, :16]) < 3 < grey[:, 20:36].std()
    overlay = layers.detections(found)
    assert (overlay.extent, overlay.picture.shape) == (views.Extent(0, 7.5, 80, 50), (100, 160))


def compared(name, confluence, good=1.0, width_px=100, arrived=None):
    features = {"crack_fraction": 0, "differentiating_fraction": 0}
    tile = Tile(row=1, column=1, x_px=0, y_px=0, colony_fraction=1, nucleoli=9, **features)
    size = {"um_per_px": 0.5, "width_px": width_px, "height_px": 100}
    graded = {"tiles": (tile,), "nucleoli_per_tile": 9, "shares": {"poor": 1 - good, "good": good}}
    result = Colonies(confluence=confluence, **size, **graded, **features)
    return Compared(name, None, "", result, None, arrived=arrived)


def test_a_trend_pools_a_days_fields_and_gives_the_doubling_time():
    together = ASSAY.together(
        [
            compared("A day 10", 0.4, good=0.5),
            compared("A day 8 left", 0.04),
            compared("A day 8 right", 0.12, good=0.8, width_px=300),
            compared("stray", 0.9),
        ]
    )
    first, last = together.pooled.records
    assert (first["day"], first["images"], last["day"]) == (8, 2, 10)
    assert [first[key] for key in ("confluence", "share_good", "doubling_h")] == pytest.approx(
        [0.1, 0.9, 24]
    )
    assert "stray" in together.pooled.warnings[0]
    assert together.plots["all-grades-1"].data[0]["y"] == pytest.approx([90, 50])
    still(together.plots["all-grades-1"])


def test_a_culture_keeps_its_trend_in_any_letter_case_and_namesakes_are_pointed_out():
    samples = [compared(name, 0.2) for name in ("H9_day1", "H9_day1", "h9_Day2")]
    pooled = ASSAY.together(samples).pooled
    assert [(row["culture"], row["images"]) for row in pooled.records] == [("H9", 2), ("H9", 1)]
    assert "Several images are called H9_day1," in pooled.warnings[0]


def test_images_that_state_no_day_are_dated_by_their_arrival_or_shown_side_by_side():
    samples = [compared("x", n / 10, arrived=datetime(2027, 1, n, tzinfo=UTC)) for n in (2, 5)]
    assert [row["day"] for row in ASSAY.together(samples).pooled.records] == [0, 3]
    together = ASSAY.together([compared("x", 0.2), compared("y", 0.5)])
    assert together.pooled is None
    assert together.plots["all-confluence"].data[0]["y"] == [20, 50]


@pytest.fixture
def marked(tmp_path):
    """Nucleoli as Fiji lists them: in µm without saying so, and here with decimal commas."""
    conditions = Conditions(size_um=(200, 200), confluence=1, shares=(0, 0, 1))
    for name in ("images", "Nucleoli"):
        (tmp_path / name).mkdir()
    scenes = [photograph(conditions, rng) for rng in np.random.default_rng(0).spawn(3)]
    for number, scene in enumerate(scenes):
        images.write_simulated(tmp_path / "images" / f"{number}.tif", scene.pixels, um_per_px=0.5)
        lines = "".join(
            f"{n};{x / 2:.2f};{y / 2:.2f}\n" for n, (x, y) in enumerate(scene.nucleoli_px)
        )
        (tmp_path / "Nucleoli" / f"{number}.csv").write_text(" ;X;Y\n" + lines.replace(".", ","))
    return tmp_path, scenes


def test_marks_teach_a_detector_what_a_lab_means(tmp_path):
    """This lab counts only the large nucleoli, a third of all."""
    folder = tmp_path
    for name in ("images", "nucleoli"):
        (folder / name).mkdir()
    rng = np.random.default_rng(0)
    for number in range(4):
        image = 120 + 25 * cv2.GaussianBlur(rng.normal(size=(300, 300)), (0, 0), 1.5)
        dots = np.zeros(image.shape, np.uint8)
        for place, (y, x) in enumerate(np.mgrid[18:300:33, 18:300:33].reshape(2, -1).T.tolist()):
            cv2.circle(image, (x, y), 3 if place % 3 else 5, 70, -1)
            dots[y, x] = 255 * (place % 3 == 0)
        images.write_simulated(
            folder / "images" / f"{number}.tif", image.astype(np.uint8), um_per_px=0.5
        )
        if number < 3:
            cv2.imwrite(folder / "nucleoli" / f"{number}_dots.png", dots)
    retrained = retraining.retrain(retraining.find_marks(folder), Options())
    assert (
        retrained.scores["F of nucleoli, as shipped"]
        < 0.7
        < 0.97
        < retrained.scores["F of nucleoli"]
    )
    unseen = [analysed(folder / "images" / "3.tif", own).result for own in (None, retrained.files)]
    assert [sum(tile.nucleoli for tile in own.tiles) for own in unseen] == [81, 27]


def test_a_table_in_um_and_painted_masks_retrain_without_harm(marked):
    folder, scenes = marked
    (folder / "differentiating").mkdir()
    cv2.imwrite(folder / "differentiating" / "0.png", scenes[0].differentiating * np.uint8(255))
    retrained = retraining.retrain(retraining.find_marks(folder), Options())
    assert list(retrained.files) == ["nucleoli.json", "differentiating.json"]
    assert min(retrained.scores.values()) > 0.85
    assert "other parts of the same images" in retrained.warnings[0]


def test_marks_that_do_not_fit_their_image_are_refused(marked):
    folder, _ = marked
    (folder / "cracks").mkdir()
    cv2.imwrite(folder / "cracks" / "0.png", np.zeros((40, 50), np.uint8))
    with pytest.raises(InputError, match=r"cracks/0\.png: the marks span 50 × 40"):
        retraining.retrain(retraining.find_marks(folder), Options())
    (folder / "cracks" / "0.png").rename(folder / "cracks" / "other.png")
    with pytest.raises(InputError, match="no image has this name"):
        retraining.find_marks(folder)


@pytest.mark.parametrize(
    "content", [b"[", b"[]", b'{"format_version": 2}', b'{"format_version": 1}']
)
def test_a_damaged_detector_is_refused(content):
    with pytest.raises(InputError, match="damaged"):
        Detectors({"cracks.json": content})
