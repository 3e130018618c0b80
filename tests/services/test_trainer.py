import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.platform.probes import eventually

WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "onnxscript", "sklearn", "tensorboard"]))
from cellwarden_services.trainer.service import serve
serve()
"""


@pytest.fixture
def lab(project, tmp_path):
    project.teach(tmp_path)
    return project


@contextmanager
def trainer(up, *arguments):
    """A trainer of the test's own, set up as the facility's."""
    settings = up.child("api").environ() | {"CELLWARDEN_MONITOR_PORT": "0"}
    process = subprocess.Popen([sys.executable, "-P", *arguments], env=settings)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def slow_training(up, lab, tmp_path):
    """A training that is running, while the facility's own trainer is held back."""
    with trainer(up, Path(__file__).with_name("slow_trainer.py"), tmp_path / "go") as process:
        with up.without("trainer"):
            training_id = lab.start_training()
            running = lab.training(training_id, "running")
            assert running["state"] == "running"
        yield process, training_id


def versions(lab):
    return [model["version"] for model in lab.json("GET", "/models")["items"]]


def test_a_long_training_reports_progress_is_not_taken_for_lost_and_keeps_its_logs(
    up, lab, tmp_path
):
    with slow_training(up, lab, tmp_path) as (_, training_id):

        def handled():
            return up.total("api", "cellwarden_messages_total", outcome="handled")

        republished, reports = up.total("api", "cellwarden_republished_total"), handled()
        eventually(
            lambda: handled() >= reports + 5, "more reports than there are sweeps to lose it"
        )
        running = lab.json("GET", f"/trainings/{training_id}")
        assert (running["share"], running["step"]) == (0.25, "Waiting for the file")
        assert up.total("api", "cellwarden_republished_total") == republished
        (tmp_path / "go").touch()
        assert lab.training(training_id)["model_version"] == 1
    with up.client(lab) as client:
        client.download_model(1, tmp_path / "model")
    assert (tmp_path / "model/tensorboard/run/events").read_text() == "loss"


def test_a_running_training_can_be_cancelled_and_frees_its_trainer(up, lab, tmp_path):
    with slow_training(up, lab, tmp_path) as (_, training_id):
        assert lab.json("POST", f"/trainings/{training_id}/cancel")["state"] == "cancelled"
        with up.without("trainer"):
            following = lab.training(lab.start_training(), "running")
            (tmp_path / "go").touch()
            assert lab.training(following["id"])["model_version"] == 1
    assert versions(lab) == [1]


@pytest.mark.parametrize(("blow", "status"), [("kill", -9), ("terminate", 0)])
def test_a_trainer_that_is_killed_or_stopped_hands_its_training_on(up, lab, tmp_path, blow, status):
    with slow_training(up, lab, tmp_path) as (process, training_id):
        getattr(process, blow)()
        assert process.wait() == status
    assert lab.training(training_id)["state"] == "done"
    assert versions(lab) == [1]


def test_a_broker_that_restarts_during_a_training_leaves_exactly_one_model(up, lab, tmp_path):
    with slow_training(up, lab, tmp_path) as (_, training_id):
        up.kill("rabbitmq")
        (tmp_path / "go").touch()
        assert lab.training(training_id)["state"] == "done"
        assert lab.train() == 2
    assert versions(lab) == [2, 1]


def test_without_the_train_extra_a_training_fails_and_says_what_to_install(up, lab):
    with trainer(up, "-c", WITHOUT_THE_EXTRA), up.without("trainer"):
        failed = lab.training(lab.start_training())
    assert "pip install 'cellwarden[train]'" in failed["failure"]["cause"]
