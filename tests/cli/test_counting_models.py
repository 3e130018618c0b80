import csv
import shutil

import cv2
import numpy as np
import pytest

from tests.cli.test_fit_command import cellwarden, lines


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counting")
    data = folder / "data"
    cellwarden("simulate", "counting", "--cohort", "demo", "--cells", 9, "--out", data)
    first = min((data / "images").iterdir())
    shutil.copy(first, first.with_stem("unmarked"))
    run = cellwarden("train", "counting", data, "--out", folder / "model", "--steps", 2, "--json")
    return folder, run


def test_train_scores_both_models_against_the_masks_and_names_an_image_without_one(trained):
    folder, run = trained
    (line,) = lines(run)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "unmarked.jpg" in run.stderr
    with (folder / "model" / "held-out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        (mask,) = (folder / "data" / "masks").glob(f"{row['name'].partition('.')[0]}.*")
        assert int(row["marked"]) == len(np.unique(cv2.imread(mask, cv2.IMREAD_UNCHANGED))) - 1
    for key, column in (("count_error", "tuned"), ("shipped_count_error", "shipped")):
        errors = [abs(int(row[column]) / int(row["marked"]) - 1) for row in rows]
        assert line[key] == pytest.approx(np.mean(errors))
    assert "on simulated samples" in (folder / "model" / "report.html").read_text()


def test_a_model_of_simulated_images_says_so_and_is_refused_for_a_real_one(trained, tmp_path):
    folder, _ = trained
    simulated = min((folder / "data" / "images").iterdir())
    cv2.imwrite(tmp_path / "real.png", cv2.imread(simulated))
    run = cellwarden("count", simulated, tmp_path, "--model", folder / "model", "--json")
    (line,) = lines(run)
    assert "The model was trained only on simulated samples." in line["warnings"]
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "real.png: the model was trained only on simulated" in run.stderr


@pytest.mark.parametrize("command", [("classify",), ("fit", "--model")])
def test_another_command_points_to_the_one_that_takes_the_model(trained, command):
    folder, _ = trained
    run = cellwarden(*command, folder / "model", folder / "data")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert "`cellwarden count --model`" in run.stderr
