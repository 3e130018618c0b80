import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import httpx
import numpy as np
from PIL import Image

from cellwarden_services.cli.local.credentials import gateway_tokens
from cellwarden_services.cli.local.home import Home
from tests.platform.probes import eventually, get, metric
from tests.services.harness import COMMAND, UPLOAD_LIMIT, Project, environment


def write_cells(path, count):
    y, x = np.mgrid[:128, :128]
    pixels = np.random.default_rng(count).normal(20, 2, y.shape)
    for n in range(count):
        pixels += 150 / (1 + np.exp(np.hypot(x - 24 - 38 * n, y - 30 - 30 * n) - 7))
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    return path.read_bytes()


def outcomes(project, count):
    eventually(lambda: len(project.listing()) >= count, f"{count} measurements")
    return {row["sample"]["name"]: project.outcome(row["id"]) for row in project.listing()}


@contextmanager
def gateway(folder, url, token):
    """As on a scanner's own PC: it knows the API's address and a token, and no more."""
    (port,) = Home(folder).configure(["monitor"]).ports.values()
    settings = {
        "URL": url,
        "TOKEN": token,
        "WATCH_FOLDER": folder / "scans",
        "STATE_FOLDER": folder / "state",
        "INSTRUMENT": "Scanner ä 2",
        "COUNTING_DIAMETER_PX": 14,
        "MONITOR_PORT": port,
        "POLL_S": 0.02,
        "SETTLE_S": 0.05,
        "PATIENCE_S": 0.2,
    }
    file = folder / "chip-scanner.env"
    file.write_text("".join(f"CELLWARDEN_{k}={v}\r\n" for k, v in settings.items()), "utf-8-sig")
    command = [*COMMAND, "serve", "chip-scanner", "--env-file", file]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "watching" in process.stderr.readline()
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_a_scan_put_in_the_folder_that_up_prints_is_counted(up):
    watched = up.home.path / "watched" / "chip-scanner"
    eventually(lambda: f"for default from {watched}\n" in up.output, "the folder's name")
    content = write_cells(watched / "three cells.png", 3)
    with up.http() as http:
        project = Project(http, "default")
        (row,) = eventually(lambda: project.listing(search="three cells"), "the scan")
        done = project.outcome(row["id"])
        assert (done["result"]["values"]["count"], done["instrument"]) == (3, "chip-scanner")
        assert project.call("GET", f"/measurements/{done['id']}/raw").content == content


def test_the_gateway_under_up_holds_one_operators_token_and_no_other_secret(up):
    variables = up.child("chip-scanner").environ()
    secrets = {up.config.broker_password, up.config.blob_secret_key, up.config.owner_token}
    assert not any(secret in value for secret in secrets for value in variables.values())
    with up.http(variables["CELLWARDEN_TOKEN"]) as http:
        opened = [(project["name"], project["role"]) for project in http.get("/projects").json()]
    assert opened == [("default", "operator")]
    assert gateway_tokens(up.home, "default", ["chip-scanner"]) == {
        "chip-scanner": variables["CELLWARDEN_TOKEN"]
    }


def test_every_scan_arrives_once_through_an_outage_a_kill_and_a_lost_journal(up, project, tmp_path):
    token = project.json("POST", "/tokens", json={"name": "scanner"})["token"]
    (scans := tmp_path / "scans").mkdir()
    content = write_cells(scans / "erased.png", 1)
    (scans / "broken.png").write_bytes(content[:2000])
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        with gateway(tmp_path, away, token) as (_, monitor):
            eventually(lambda: metric(f"{monitor}/metrics", "cellwarden_gateway_spooled") == 2)
            health = get(f"{monitor}/health")
            assert (health.status_code, health.json()["checks"]["folder"]) == (503, "ok")

    (scans / "erased.png").unlink()
    write_cells(scans / "during downtime.png", 2)
    (scans / "huge.png").write_bytes(b"x" * (UPLOAD_LIMIT + 1))
    with gateway(tmp_path, up.url, token) as (process, monitor):
        found = outcomes(project, 4)
        eventually(lambda: get(f"{monitor}/health").status_code == httpx.codes.OK)
        process.terminate()
        assert process.wait() == 0
        assert [json.loads(line)["message"] for line in process.stderr][-1] == "stopped"
    notice = f"huge was not sent: a file may have at most {UPLOAD_LIMIT:,} bytes"
    states = {"erased": "done", "during downtime": "done", "broken": "failed", notice: "failed"}
    assert {name: one["state"] for name, one in found.items()} == states
    assert "truncated" in found["broken"]["failure"]["cause"]
    cause = f"the gateway could not send huge: a file may have at most {UPLOAD_LIMIT:,} bytes"
    assert found[notice]["failure"]["cause"] == cause
    assert found["erased"]["options"] == {"diameter_px": 14}
    assert found["erased"]["instrument"] == "Scanner ä 2"

    shutil.rmtree(tmp_path / "state")
    (scans / "huge.png").unlink()
    with gateway(tmp_path, up.url, token) as (_, monitor):
        eventually(lambda: metric(f"{monitor}/metrics", "cellwarden_gateway_sent_total") == 2)
    assert len(project.listing()) == 4
