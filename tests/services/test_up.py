import signal
import socket
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from cellwarden_services.cli.local.home import Home
from cellwarden_services.cli.local.install import install
from cellwarden_services.cli.local.programs import SERVERS
from cellwarden_services.cli.local.roster import Roster
from tests.platform.probes import eventually, get
from tests.services.harness import Project, Up, cellwarden, gone, lines

SERVICES = {"api", "fitter-1", "fitter-2", "segmenter", "trainer", "inference"}
GATEWAYS = {"chip-scanner", "flow", "microscope"}
NAMES = SERVICES | GATEWAYS | {"rabbitmq", "minio", "prometheus"}


def test_status_gives_a_line_for_each_process(up):
    status = lines(cellwarden("status", "--home", up.home.path, "--json"))
    assert {line["name"] for line in status if line["ready"]} == NAMES
    assert {line["pid"] for line in status} <= {process.pid for process in up.family()}
    assert {line["service"]: line["url"] for line in status}["api"] == up.url


def test_prometheus_scrapes_every_process(up):
    def answering(query):
        found = get(f"{up.config.url('prometheus')}/api/v1/query", params={"query": query}).json()
        return {series["metric"]["instance"] for series in found["data"]["result"]}

    eventually(lambda: answering("up == 1") == NAMES, "every target to be scraped")
    assert answering("cellwarden_messages_total") == SERVICES
    assert answering("cellwarden_gateway_spooled") == GATEWAYS
    eventually(lambda: answering('rabbitmq_queue_messages{queue="cellwarden.fitter"}'))


def test_only_the_chosen_ports_are_open_and_only_on_loopback(up):
    sockets = [s for name in NAMES for s in up.child(name).net_connections()]
    listening = {tuple(s.laddr) for s in sockets if not s.raddr and s.status != psutil.CONN_CLOSE}
    ports = {port for name, port in up.config.ports.items() if name != "epmd"}
    assert {port for _, port in listening} == ports
    assert {address for address, _ in listening} <= {"127.0.0.1", "::1"}
    assert {s.raddr.ip for s in sockets if s.raddr} == {"127.0.0.1"}


def test_secrets_are_on_no_command_line_and_in_no_log_or_file_that_others_can_read(up):
    secrets = [up.config.broker_password, up.config.blob_secret_key, up.config.owner_token]
    secrets.append((up.home.path / "first-password").read_text().strip())
    logs = [log.read_text(errors="replace") for log in (up.home.path / "logs").iterdir()]
    commands = [" ".join(up.child(name).cmdline()) for name in NAMES]
    assert not any(secret in text for secret in secrets for text in [up.output, *logs, *commands])
    for path in [up.home.path, *up.home.path.iterdir()]:
        assert path.name == "lock" or stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_second_up_in_one_home_is_refused_and_harms_nothing(up):
    before = up.entries()
    second = cellwarden("up", "--home", up.home.path)
    assert (second.returncode, up.entries()) == (1, before)
    assert "already running" in second.stderr


def test_another_home_runs_beside_it_outlives_sigkill_and_runs_the_demo(up, tmp_path, decay):
    folder = tmp_path / "other"
    with Up(folder, "--fitters", "0") as first, first.started().http() as http:
        accepted = Project(http, "lab").submit(decay.read_bytes())
        orphans = first.family()
        first.process.kill()
        first.process.wait()
        assert cellwarden("status", "--home", folder).returncode == 1

        # `test_flow.py` runs that assay's part of the demo.
        only = ("--only", "counting", "--only", "relaxometry")
        with Up(folder, "--demo", *only, "--exit") as second:
            assert second.started().url == first.url
            assert gone(orphans)
            assert second.process.wait() == 0
    assert "Model 1 (promoted)" in second.output
    assert second.output.count("by simulated model 1") == 6
    assert "cells a spot on 4x6" in second.output
    with closing(sqlite3.connect(folder / "records" / "records.sqlite")) as records:
        states = dict(records.execute("SELECT id, state FROM measurement"))
    assert states[accepted] == "done"


def test_ctrl_c_while_starting_stops_everything(tmp_path):
    install(SERVERS)
    with Up(tmp_path / "home") as up:
        eventually(lambda: Roster.read(up.home))
        processes = up.family()
        for _ in range(2):
            up.process.send_signal(signal.SIGINT)
        assert up.process.wait() == 0
        eventually(lambda: gone(processes))
    assert "Traceback" not in up.output


def test_a_port_that_was_taken_meanwhile_is_replaced_and_the_others_stay(tmp_path):
    home = Home(tmp_path)
    before = home.configure(["a", "b"])
    with socket.create_server(("127.0.0.1", before.ports["a"])):
        after = home.configure(["a", "b"])
    assert after.ports["a"] != before.ports["a"]
    assert (after.ports["b"], after.owner_token) == (before.ports["b"], before.owner_token)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status"], "is not running"),
        (["token"], "run `cellwarden up`"),
        (["submit", "relaxometry", "x"], "run `cellwarden up`"),
        (["serve", "fitter"], "CELLWARDEN_BROKER_URL"),
        (["serve", "chip-scanner"], "CELLWARDEN_WATCH_FOLDER"),
    ],
)
def test_a_command_with_no_facility_says_so_in_one_sentence(tmp_path, arguments, cause):
    run = cellwarden(*arguments, CELLWARDEN_HOME=str(tmp_path / "nothing"))
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert cause in run.stderr


def test_every_service_starts_without_the_train_extra():
    workers = [f"{s}.service" for s in ("api", "fitter", "segmenter", "inference", "trainer")]
    modules = ", ".join(f"cellwarden_services.{m}" for m in [*workers, "gateways.chip_scanner"])
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "onnx", "onnxscript", "sklearn", "tensorboard"} & set(loaded)


def test_the_command_line_starts_without_the_services_libraries():
    code = "import sys, cellwarden_services.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "pika", "minio", "fastapi", "sqlalchemy", "rattler"} & set(loaded)
