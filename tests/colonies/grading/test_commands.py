import csv
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile

from cellwarden.colonies.declaration import ASSAY
from cellwarden.colonies.grading import LEARNING
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.simulator import Conditions, photograph
from cellwarden.images import write_simulated
from cellwarden.tables import write_csv
from tests.spheroids.viability.commands import command, lines, refusal

NAMES = {"good": "Keep", "moderate": "Watch", "poor": "Discard"}


@pytest.fixture(scope="module")
def scenes():
    conditions = Conditions(size_um=(250, 300), confluence=1, patch_um=130)
    return [photograph(conditions, np.random.default_rng(seed)) for seed in range(4)]


@pytest.fixture(scope="module")
def graded(scenes, tmp_path_factory):
    """Three images with the grades of two graders, and a fourth with none."""
    folder, rows = tmp_path_factory.mktemp("graded"), []
    for number, scene in enumerate(scenes):
        write_simulated(folder / f"{number}.tif", scene.pixels, um_per_px=scene.um_per_px)
        rows += [
            {"file": number, "line": "AAB"[number], "row": tile.row, "column": tile.column}
            | {"exact": NAMES[tile.label], "lax": NAMES["good" if tile.row == 1 else tile.label]}
            for tile in scene.tiles()
            if number < 3
        ]
    write_csv(folder / "labels.csv", rows)
    return folder


@pytest.fixture(scope="module")
def trained(graded, tmp_path_factory):
    return lines("train", "colonies", graded, "--out", tmp_path_factory.mktemp("m"), "--jobs", 1)[0]


def test_tile_grades_teach_a_model_that_grades_a_new_image(trained, graded, scenes):
    assert trained["classes"] == ["Discard", "Keep", "Watch"]
    assert min(trained["accuracy"], trained["balanced_accuracy"]) > 0.8
    assert list(trained["f_measure_by_line"]) == ["A", "B"]
    assert trained["independently_validated"]
    wrong = sum(t.row == 1 and t.label != "good" for scene in scenes[:3] for t in scene.tiles())
    assert trained["graders"]["tied"] == wrong > 0
    (line,) = lines("colonies", graded / "3.tif", "--model", trained["model"])
    called = {(tile["row"], tile["column"]): tile["label"] for tile in line["tiles"]}
    assert np.mean([called[t.row, t.column] == NAMES[t.label] for t in scenes[3].tiles()]) > 0.8


def test_a_simulated_model_refuses_a_real_image_and_grades_without_the_training_packages(
    trained, scenes, tmp_path
):
    tifffile.imwrite(path := tmp_path / "real.tif", scenes[3].pixels[:200, :200])
    arguments = ["classify", trained["model"], path, "--um-per-px", "0.5"]
    assert "trained only on simulated samples" in refusal(*arguments)
    bare = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'sklearn'])); "
        "from cellwarden_services.cli.main import main; main()"
    )
    said = subprocess.check_output([sys.executable, "-c", bare, *arguments, "--allow-simulated"])
    assert any(name in said.decode() for name in NAMES.values())


def test_folders_of_single_tiles_teach_classify_and_noise_is_unknown(scenes, tmp_path):
    for number, scene in enumerate(scenes):
        grid = Grid.over(scene.pixels.shape, scene.um_per_px)
        for tile in [t for t in scene.tiles() if t.purity == 1 and t.label != "moderate"][:8]:
            folder = tmp_path / ("data" if number else "new") / tile.label
            folder.mkdir(parents=True, exist_ok=True)
            pixels = scene.pixels[grid.box(tile.row - 1, tile.column - 1)]
            cv2.imwrite(folder / f"{number}-{tile.row}-{tile.column}.png", pixels)
    noise = np.random.default_rng(0).integers(0, 255, (100, 100), np.uint8)
    (tmp_path / "new/unknown").mkdir()
    cv2.imwrite(tmp_path / "new/unknown/noise.png", noise)
    train = "train", "colonies", tmp_path / "data", "--out", tmp_path / "model", "--jobs", 1
    assert "does not state its pixel size" in refusal(*train)
    (card,) = lines(*train, "--um-per-px", 0.5, "--method", "paper")
    assert card["accuracy"] > 0.9
    assert not card["independently_validated"]
    *tiles, last = lines("classify", tmp_path / "model", tmp_path / "new", "--um-per-px", 0.5)
    assert last["label"] == "unknown"
    assert sum(line["label"] == "unknown" for line in tiles) < len(tiles) / 3
    for line in tiles:
        assert line["label"] in (line["source"].split("/")[-2], "unknown")
        assert sum(line["probabilities"].values()) == pytest.approx(1)
    two = tiles[0]["source"], last["source"]
    said = command("classify", tmp_path / "model", *two, "--um-per-px", 0.5).output
    assert f" ! {last['source']}: The image" in said


def test_marks_alone_retrain_a_detector_and_give_no_grade(graded, scenes, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    for name in ("images", "nucleoli"):
        (data / name).mkdir(parents=True)
    shutil.copy(graded / "0.tif", data / "images")
    write_csv(
        data / "nucleoli/0.csv", [{"x": x, "y": y} for x, y in scenes[0].nucleoli_px.tolist()]
    )
    (card,) = lines("train", "colonies", data, "--out", model)
    assert (card["classes"], card["detector_files"]) == ([], ["nucleoli.json"])
    (line,) = lines("colonies", graded / "3.tif", "--model", model)
    assert not any(tile.get("label") for tile in line["tiles"])
    found = sum(tile["nucleoli"] for tile in line["tiles"])
    assert found == pytest.approx(len(scenes[3].nucleoli_px), rel=0.1)
    assert "no grades" in refusal("classify", model, graded / "3.tif")


def test_a_tile_is_shown_in_its_surroundings_where_its_box_says(graded, scenes):
    (source,) = ASSAY.find(graded / "0.tif", ASSAY.options())
    analysis = ASSAY.analyse(source, ASSAY.options())
    (tile,) = (tile for tile in LEARNING.tiles(analysis) if tile.name == "r1c3")
    jpeg, box = LEARNING.picture(analysis, tile)
    shown = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    x, y, width, height = np.rint(np.multiply(box, shown.shape[::-1] * 2)).astype(int)
    inside = shown[y : y + height, x : x + width]
    assert shown.size > 4 * inside.size
    assert np.corrcoef(inside.ravel(), scenes[0].pixels[:100, 200:300].ravel())[0, 1] > 0.9


def test_the_study_gives_the_papers_tables(graded, trained, tmp_path):
    assert command("study", "colonies", graded, "--out", tmp_path, "--jobs", 1).exit_code == 0
    with (tmp_path / "f-measures.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["table"] for row in rows} == set("2345")
    lax = {
        row["class"]: float(row["f_measure"]) for row in rows if row["graded_by"] == "grader lax"
    }
    assert lax == pytest.approx(trained["graders"]["graders"][1]["own"]["f_measure"])
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 4
