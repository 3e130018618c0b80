import io
import zipfile

import numpy as np
import pytest

from tests.platform.probes import eventually
from tests.services.harness import CLASSES, cellwarden, lines, write_decay


@pytest.fixture
def slow_cells(tmp_path):
    return write_decay(tmp_path / "new.csv", CLASSES["slow"] * 1.03, 0.002)


def refusal(project, **request):
    body = {"assay": "relaxometry", "group_by": "flask"} | request
    answer = project.call("POST", "/trainings", json=body)
    assert answer.status_code == 422
    return answer.json()["detail"]


def test_a_facility_gives_the_verdicts_that_its_downloaded_model_gives_on_files(
    up, trained, cohort, tmp_path
):
    files = sorted(cohort.glob("*.npz"))[::8]
    assert up.run(trained, "models", "download", 1, "--out", tmp_path).returncode == 0
    submitted = lines(up.run(trained, "submit", "relaxometry", *files, "--wait", "--json"))
    assert [line["label"] for line in submitted] == ["sim-line-A", "sim-line-B", "sim-line-C"]
    on_files = lines(cellwarden("classify", tmp_path, *files, "--json"))
    for line, expected in zip(submitted, on_files, strict=True):
        assert (line.pop("model_version"), len(line.pop("id"))) == (1, 32)
        assert line.pop("probabilities") == pytest.approx(expected.pop("probabilities"), abs=1e-6)
        assert line == expected
    zipped = zipfile.ZipFile(io.BytesIO(trained.call("GET", "/models/1/download").content))
    assert {name: zipped.read(name) for name in zipped.namelist()} == {
        path.name: path.read_bytes() for path in tmp_path.iterdir()
    }


def test_a_model_keeps_its_data_groups_and_seed(trained):
    model = trained.json("GET", "/models/1")
    data = trained.json("GET", f"/files/{model['data_sha256']}")["samples"]
    assert (len(data), len({sample["group"] for sample in data})) == (24, 8)
    assert [sample["name"] for sample in data] == [s["name"] for s in model["card"]["samples"]]
    assert (model["card"]["settings"]["seed"], model["card"]["simulated"]) == (0, True)


def test_a_simulated_model_gives_no_verdict_on_a_sample_that_is_not(up, trained, cohort, tmp_path):
    with np.load(next(cohort.glob("*.npz"))) as simulated:
        arrays = {name: simulated[name] for name in ("signal", "ti_s", "echo_times_s")}
    np.savez(tmp_path / "real.npz", **arrays)
    (line,) = lines(up.run(trained, "submit", "relaxometry", tmp_path, "--wait", "--json"))
    assert "label" not in line
    assert "simulated" in line["no_verdict"]
    assert line["peaks"]


def test_a_sample_of_another_protocol_has_no_model(up, trained, decay):
    result = trained.outcome(trained.submit(decay.read_bytes()))["result"]
    assert (result["no_verdict"], result["model_version"]) == ("no model", None)


def test_the_commands_train_promote_reprocess_and_roll_back(up, project, slow_cells, tmp_path):
    project.teach(tmp_path)
    new = project.outcome(project.submit(slow_cells.read_bytes(), "new"))
    train = ["models", "train", "relaxometry", "--group-by", "flask", "--seed", 7, "--json"]
    (model,) = lines(up.run(project, *train))
    assert (model["version"], model["card"]["settings"]["seed"]) == (1, 7)
    assert "Model 1 now serves" in up.run(project, "models", "promote", 1).stdout
    assert "1 promoted" in up.run(project, "models", "list").stdout
    (line,) = lines(up.run(project, "reprocess", "--search", "NEW", "--wait", "--json"))
    assert (line["label"], line["model_version"]) == ("slow", 1)
    assert "No promoted model" in up.run(project, "models", "rollback", 1).stdout
    again = up.run(project, "models", "rollback", 1)
    assert (again.returncode, again.stderr.count("\n")) == (1, 1)
    lines(up.run(project, "reprocess", new["id"], "--reanalyse", "--wait", "--json"))
    results = project.outcome(new["id"])["results"]
    assert results[0] == new["result"]
    assert [result["model_version"] for result in results] == [None, 1, None]
    actions = {entry["action"] for entry in project.json("GET", "/audit")["items"]}
    assert {"started", "promoted", "rolled back", "reprocessed"} <= actions


def test_models_are_swapped_under_load_in_batches_and_no_request_is_dropped(
    up, project, slow_cells, tmp_path
):
    taught = project.teach(tmp_path)
    project.train()
    # The second model calls the same cells something else, so a verdict shows which one gave it.
    project.json("PATCH", "/measurements", json={"ids": taught[4:], "changes": {"label": "lazy"}})
    project.train()
    ids = [project.submit(slow_cells.read_bytes()) for _ in range(24)]
    assert {project.outcome(key)["result"]["no_verdict"] for key in ids} == {"no model"}
    runs = up.total("inference", "cellwarden_batch_size_count")
    known = up.total("inference", "cellwarden_verdicts_total", outcome="known")
    published = up.total("api", "cellwarden_published_total")
    inference = up.child("inference")
    inference.suspend()
    try:
        with up.client(project) as client:
            for turn in range(6):
                client.promote(1 + turn % 2)
                client.reprocess(ids[4 * turn : 4 * turn + 4])
        eventually(lambda: up.total("api", "cellwarden_published_total") >= published + 24)
    finally:
        inference.resume()
    results = [project.outcome(key)["result"] for key in ids]
    answers = [(result["model_version"], result["verdict"]["label"]) for result in results]
    assert answers == ([(1, "slow")] * 4 + [(2, "lazy")] * 4) * 3
    assert up.total("inference", "cellwarden_batch_size_count") - runs < 24
    assert up.total("inference", "cellwarden_verdicts_total", outcome="known") >= known + 24
    loaded = " ".join(mapping.path for mapping in inference.memory_maps())
    assert "onnxruntime" in loaded
    assert not any(f"/{package}/" in loaded for package in ("torch", "sklearn", "onnx"))


def test_a_training_that_cannot_work_is_refused_at_once_with_its_cause(project, tmp_path, decay):
    assert "label some first" in refusal(project)
    taught = project.teach(tmp_path)
    assert "only one class" in refusal(project, labels=["slow"])
    assert "'typo'" in refusal(project, labels=["slow", "typo"])
    assert "8 of the 8 samples" in refusal(project, group_by="donor")
    project.outcome(project.submit(decay.read_bytes(), label="odd", flask="9"))
    mixed = refusal(project)
    assert '"T2 decay with echoes 2 ms apart" (8 samples)' in mixed
    assert '2.5 ms apart" (1 sample)' in mixed
    assert project.json("GET", "/trainings")["items"] == []
    assert project.train(protocol="T2 decay with echoes 2 ms apart") == 1
    project.json("PATCH", "/measurements", json={"ids": taught[:1], "changes": {"label": "lone"}})
    assert "only one sample" in refusal(project, labels=["lone", "slow"])
    nonsense = project.start_training(labels=["quick", "slow"], settings={"method": "tea leaves"})
    assert project.training(nonsense)["failure"]["bad_input"]


def test_a_measurement_that_was_sent_twice_is_trained_on_once(project, tmp_path):
    project.teach(tmp_path)
    copy = project.submit((tmp_path / "taught.csv").read_bytes(), "copy", label="quick", flask="9")
    project.outcome(copy)
    assert "as 'slow 3' with the label slow and as 'copy'" in refusal(project)
    project.json("PATCH", "/measurements", json={"ids": [copy], "changes": {"label": "slow"}})
    assert project.training(project.start_training())["sample_count"] == 8


def test_a_training_that_is_cancelled_in_the_queue_is_never_run(up, project, tmp_path):
    project.teach(tmp_path)
    trainer = up.child("trainer")
    called_off = up.total("trainer", "cellwarden_trainings_total", outcome="called_off")
    published = up.total("api", "cellwarden_published_total")
    trainer.suspend()
    try:
        unwanted = project.start_training()
        eventually(lambda: up.total("api", "cellwarden_published_total") > published)
        assert "is cancelled" in up.run(project, "models", "cancel", unwanted).stdout
    finally:
        trainer.resume()
    assert project.train() == 1
    assert project.training(unwanted)["state"] == "cancelled"
    assert up.total("trainer", "cellwarden_trainings_total", outcome="called_off") > called_off


def test_verdicts_outlive_the_inference_service(up, project, slow_cells, tmp_path):
    project.teach(tmp_path)
    project.json("POST", f"/models/{project.train()}/promote")
    with up.without("inference"):
        key = project.submit(slow_cells.read_bytes())
        waiting = eventually(lambda: project.json("GET", f"/measurements/{key}")["result"])
        assert (waiting["verdict"], waiting["no_verdict"]) == (None, None)
        queues = project.json("GET", "/overview")["queues"]
        assert {q["service"]: q["jobs"] for q in queues} == {
            "fitter": 0,
            "segmenter": 0,
            "inference": 1,
            "trainer": 0,
        }
    assert [r["verdict"]["label"] for r in project.outcome(key)["results"]] == ["slow"]
