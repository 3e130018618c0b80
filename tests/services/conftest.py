import uuid

import pytest

from cellwarden.assay import assays
from tests.platform.probes import eventually
from tests.services.harness import UPLOAD_LIMIT, Project, Up, cellwarden, gone, lines, write_decay


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    variables = {
        "CELLWARDEN_SWEEP_INTERVAL_S": "1",
        "CELLWARDEN_RETRY_DELAYS_S": "[0.5]",
        "CELLWARDEN_MAX_UPLOAD_BYTES": str(UPLOAD_LIMIT),
    }
    with Up(tmp_path_factory.mktemp("up") / "a höme #1?", "--fitters", "2", **variables) as up:
        yield up.started()
        processes = up.family()
        up.process.terminate()
        assert up.process.wait() == 0
        eventually(lambda: gone(processes), "SIGTERM to leave no orphan")


@pytest.fixture
def up(running):
    """A facility with two fitters, every process of which is ready."""
    running.recovered()
    return running


@pytest.fixture
def project(up):
    with up.http() as http:
        yield Project(http, uuid.uuid4().hex)


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """A folder of 24 labelled, simulated samples."""
    folder = tmp_path_factory.mktemp("cohort")
    lines(cellwarden("simulate", "relaxometry", "--cohort", "demo", "--out", folder, "--json"))
    return folder


@pytest.fixture(scope="session")
def trained(running, cohort):
    """A project in which model 1, trained on the cohort, is promoted. Tests may add samples."""
    running.recovered()
    with running.http() as http:
        project = Project(http, "trained")
        lines(
            running.run(project, "submit", "relaxometry", cohort, "--labelled", "--wait", "--json")
        )
        project.json("POST", f"/models/{project.train()}/promote")
        yield project


@pytest.fixture(scope="session")
def chip(tmp_path_factory):
    """A simulated, stitched chip of 2 × 3 spots."""
    assay = assays()["counting"]
    settings = assay.simulation(chip="2x3", cells=20)
    return assay.simulate(tmp_path_factory.mktemp("chip"), 0, settings)[0]


@pytest.fixture
def decay(tmp_path):
    return write_decay(tmp_path / "decay.csv")
