import io
import shutil
import signal

import psutil
import pytest
from minio import Minio

from tests.platform.probes import eventually
from tests.services.harness import cellwarden, write_decay


def kill_fitters_mid_job(up):
    fitters = [up.child(name) for name in ("fitter-1", "fitter-2")]

    def caught_at_work():
        for fitter in fitters:
            fitter.suspend()
        eventually(lambda: all(f.status() == psutil.STATUS_STOPPED for f in fitters))
        # A job's files lie here from its start until just before its answer is sent.
        if list(up.home.scratch.glob("cellwarden-*")):
            return True
        for fitter in fitters:
            fitter.resume()
        return False

    eventually(caught_at_work, "a fitter at work")
    for fitter in fitters:
        fitter.send_signal(signal.SIGKILL)


def test_each_of_200_measurements_gets_one_result_though_fitters_and_broker_are_killed(
    up, project, tmp_path
):
    truths = [0.05 + 0.001 * n for n in range(200)]
    contents = [write_decay(tmp_path / "decay.csv", t2_s).read_bytes() for t2_s in truths]
    # The fitters are held back, so that there is a queue when the blows fall.
    for name in ("fitter-1", "fitter-2"):
        up.child(name).suspend()
    ids = [project.submit(content) for content in contents[:150]]
    kill_fitters_mid_job(up)
    project.outcome(ids[10])
    up.kill("rabbitmq")
    ids += [project.submit(content) for content in contents[150:]]
    for measurement_id in ids:
        project.outcome(measurement_id)

    results = {key: project.outcome(key)["results"] for key in ids}
    assert [len(results[measurement_id]) for measurement_id in ids] == [1] * 200
    found = [results[measurement_id][0]["values"]["peaks"][0]["t2_s"] for measurement_id in ids]
    assert found == pytest.approx(truths, rel=0.02)


def test_measurements_outlive_a_wiped_broker_and_are_accepted_without_one(up, project, decay):
    fitters = [up.child(name) for name in ("fitter-1", "fitter-2")]
    for fitter in fitters:
        fitter.suspend()
    published = up.total("api", "cellwarden_published_total")
    ids = [project.submit(decay.read_bytes()) for _ in range(5)]
    eventually(lambda: up.total("api", "cellwarden_published_total") >= published + 5)
    with up.without("rabbitmq"):
        for fitter in fitters:
            fitter.kill()
        shutil.rmtree(up.home.path / "rabbitmq" / "data")
        ids.append(project.submit(decay.read_bytes()))
        assert project.http.get("/health").json()["accepting"]
        assert cellwarden("status", "--home", up.home.path).returncode == 1
    assert [len(project.outcome(measurement_id)["results"]) for measurement_id in ids] == [1] * 6


def test_a_fault_that_was_put_right_can_be_retried(up, project, decay):
    content = decay.read_bytes()
    submission = project.submission(content)
    store = Minio(
        f"127.0.0.1:{up.config.ports['minio']}",
        "cellwarden",
        up.config.blob_secret_key,
        secure=False,
    )
    (stored,) = store.list_objects("cellwarden", f"v1/{project.id}", True)
    store.put_object("cellwarden", stored.object_name, io.BytesIO(content[::-1]), len(content))
    failed = project.outcome(project.post(submission).json()["id"])
    assert "damaged" in failed["failure"]["cause"]
    assert not failed["failure"]["bad_input"]

    store.put_object("cellwarden", stored.object_name, io.BytesIO(content), len(content))
    project.http.post(f"{project.base}/measurements/{failed['id']}/retry").raise_for_status()
    done = project.outcome(failed["id"])
    assert (done["state"], done["failure"], len(done["results"])) == ("done", None, 1)
