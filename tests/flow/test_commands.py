import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from cellwarden.assay import Refusal, assays
from cellwarden.errors import InputError
from cellwarden.flow import simulator
from cellwarden.flow.lessons import Lessons
from cellwarden_services.cli.main import app

FLOW = assays()["flow"]


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def lines(*arguments):
    run = command(*arguments, "--json")
    assert run.exit_code == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def write_crops(folder, count, seed):
    rng, rows = np.random.default_rng(seed), ["file,label,group"]
    for kind in ("bead", "dead"):
        (folder / kind).mkdir(parents=True)
        for number, crop in enumerate(simulator.particles({kind: 1}, count, rng)[0].crops):
            Image.fromarray(crop).save(folder / kind / f"{number}.png")
            rows.append(f"{kind}/{number}.png,{kind},{number % 2}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def write_runs(folder, *names, **settings):
    for index, name in enumerate(names):
        simulation = FLOW.simulation(particles=30, **settings)
        path, truth = FLOW.simulate((folder / name).parent, index, simulation)
        path.rename(folder / name)
        truth.unlink()


def lessons(folder):
    options = FLOW.options()
    read = FLOW.learning().read(
        folder, options, lambda own: [FLOW.analyse(s, options) for s in own]
    )
    taught = list(read)
    assert not any(isinstance(item, Refusal) for item in taught)
    return Lessons.of(taught)


def test_a_zip_of_crops_trains_a_model_for_images_and_calibrated_runs(tmp_path):
    data = shutil.make_archive(tmp_path / "crops", "zip", write_crops(tmp_path / "old", 60, 0))
    model = tmp_path / "model"
    (card,) = lines("train", "flow", data, "--out", model, "--effort", 0.15)
    assert card["balanced_accuracy"] > 0.9
    assert np.sum(card["confusion"]) == 120
    assert len(json.loads((model / "card.json").read_text())["samples"]) == 2

    new = write_crops(tmp_path / "new", 10, 1)
    labelled = lines("classify", model, new / "bead", new / "dead" / "3.png")
    assert labelled[-1]["source"] == str(new / "dead" / "3.png")
    assert sum(line["label"] == line["source"].split("/")[-2] for line in labelled) >= 9
    assert all(sum(line["probabilities"].values()) == pytest.approx(1) for line in labelled)

    write_runs(tmp_path, "run", mix="dead 100%", debris_percent=0)
    (line,) = lines("flow", tmp_path / "run", "--model", model)
    assert (line["cell_range_um"], line["particles"]) == (None, 30)
    assert line["fractions"]["dead"] > 0.8
    assert any("same instrument and magnification" in warning for warning in line["warnings"])


def test_subfolders_are_classes_and_references(tmp_path):
    write_runs(tmp_path, "live/a", "live/b", "dead", "Reference/c")
    found = lessons(tmp_path)
    assert [(c.name, c.label) for c in found.controls] == [
        ("dead", "dead"),
        ("live/a", "live"),
        ("live/b", "live"),
    ]
    assert [name for name, _ in found.references] == ["Reference/c"]
    assert all(c.particles.diameters_um.min() >= 7 for c in found.controls)
    assert (found.simulated, found.cell_range_um) == (True, (7, 25))


def test_numbered_runs_with_no_labels_are_references(tmp_path):
    write_runs(tmp_path, "batch 9", "batch 10", "batch 11")
    assert [name for name, _ in lessons(tmp_path).references] == ["batch 9", "batch 10", "batch 11"]


def test_a_purity_reaches_its_control(tmp_path):
    write_runs(tmp_path, "a", "b")
    (tmp_path / "labels.csv").write_text("file;label;Purity\na;live;92,5\nb;dead;\n")
    found = lessons(tmp_path)
    assert [control.shares for control in found.controls] == [{"live": 0.925}, {}]
    assert any("No purity was given for b" in warning for warning in found.warnings)


def test_one_class_or_one_run_under_two_labels_is_refused(tmp_path):
    write_runs(tmp_path, "live/a")
    with pytest.raises(InputError, match="only one class"):
        lessons(tmp_path)
    shutil.copytree(tmp_path / "live", tmp_path / "dead")
    with pytest.raises(InputError, match="here twice"):
        lessons(tmp_path)


def test_a_report_replaces_no_file_of_the_users(tmp_path):
    write_runs(tmp_path, "run")
    (own := tmp_path / "run" / "particles.csv").write_text("mine")
    run = command("flow", tmp_path / "run", "--out", tmp_path)
    assert (run.exit_code, own.read_text()) == (1, "mine")
    assert "would replace" in run.stderr


def test_a_missing_collage_costs_only_its_own_run_and_a_report_is_no_run(tmp_path):
    write_runs(tmp_path, "good", "bad")
    next((tmp_path / "bad").glob("*.tif")).unlink()
    for out in (("--out", tmp_path / "report"), ()):
        run = command("flow", tmp_path, "--json", "--jobs", 1, *out)
        assert [json.loads(line)["particles"] for line in run.stdout.splitlines()] == [30]
        assert (run.exit_code, run.stderr.count("\n")) == (1, 1)
        assert "bad: " in run.stderr
        assert "collage" in run.stderr


def test_the_study_regresses_mixtures_of_held_out_crops(tmp_path):
    data, out = write_crops(tmp_path / "crops", 60, 0), tmp_path / "study"
    run = command("study", "flow", data, "--out", out, "--effort", 0.15)
    assert run.exit_code == 0, run.stderr
    assert {figure.stem for figure in out.glob("*.png")} == {"fingerprints", "regression"}
    (row,) = csv.DictReader((out / "agreement.csv").read_text("utf-8-sig").splitlines())
    assert float(row["r_squared"]) > 0.9
