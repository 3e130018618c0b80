import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from tests.cli.test_fit_command import cellwarden, lines

NAMES = {"sim-line-A": "<b>HeLa</b>", "sim-line-B": "=1+1", "sim-line-C": "$x^$ ä"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    cellwarden("simulate", "relaxometry", "--cohort", "demo", "--seed", 1, "--out", folder / "data")
    sheet = folder / "data" / "labels.csv"
    text = sheet.read_text()
    for old, new in NAMES.items():
        text = text.replace(old, new)
    sheet.write_text(text + "lost.npz,=1+1,day-01\n")
    run = cellwarden("train", "relaxometry", folder / "data", "--out", folder / "model", "--json")
    return folder, run


def test_train_scores_held_out_groups_and_names_the_file_that_it_lacks(trained):
    folder, run = trained
    (line,) = lines(run)
    assert run.returncode == 1
    assert "line 26: there is no file lost.npz" in run.stderr
    assert line["accuracy"] == np.trace(line["confusion"]) / 24 > 0.8
    assert line["balanced_accuracy"] == pytest.approx(line["accuracy"])
    assert line["simulated"]
    assert line["independently_validated"]
    page = (folder / "model" / "report.html").read_text()
    assert "&lt;b&gt;HeLa" in page
    assert "<b>" not in page


def test_classify_labels_samples_without_the_training_packages(trained, tmp_path):
    folder, _ = trained
    (tmp_path / "curve.csv").write_text(
        "time_s,y\n" + "".join(f"{n},{0.8**n}\n" for n in range(30))
    )
    paths = [folder / "data" / f"demo-1-{n:03}.npz" for n in (2, 10)] + [tmp_path / "curve.csv"]
    program = (
        "import sys; sys.modules.update(torch=None, sklearn=None, onnx=None);"
        "from cellwarden_services.cli.main import main; main()"
    )

    def without(*arguments):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    run = without("classify", folder / "model", *paths, "--json", "--out", tmp_path / "out")
    assert [line["label"] for line in lines(run)] == ["<b>HeLa</b>", "=1+1"]
    assert sum(lines(run)[0]["probabilities"].values()) == pytest.approx(1)
    assert run.returncode == 1
    assert "curve.csv: the model is for another protocol" in run.stderr
    with (tmp_path / "out" / "results.csv").open(encoding="utf-8-sig") as file:
        assert {row["label"] for row in csv.DictReader(file)} == {"<b>HeLa</b>", "'=1+1"}

    run = without("train", "relaxometry", folder / "data", "--out", tmp_path / "model")
    assert "pip install 'cellwarden[train]'" in run.stderr


def test_a_wrong_folder_gets_one_sentence_and_nothing_is_overwritten(trained, tmp_path):
    folder, _ = trained
    (tmp_path / "report.html").write_text("mine")
    for arguments, cause in (
        (("train", "relaxometry", folder / "data", "--out", tmp_path), "holds other files"),
        (("train", "relaxometry", tmp_path, "--out", tmp_path / "m"), "subfolder for each class"),
        (("classify", tmp_path, folder / "data"), "not a folder made by `cellwarden train`"),
    ):
        run = cellwarden(*arguments)
        assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
        assert cause in run.stderr
    assert (tmp_path / "report.html").read_text() == "mine"
    assert json.loads((folder / "model" / "card.json").read_text())["format_version"] == 1
