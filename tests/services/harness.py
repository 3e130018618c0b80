"""Runs `cellwarden` as a user does."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import psutil

from cellwarden.platform.client import Client
from cellwarden_services.cli.local import roster
from cellwarden_services.cli.local.home import Home
from tests.platform.probes import eventually, metric

COMMAND = [sys.executable, "-m", "cellwarden_services.cli"]
UPLOAD_LIMIT = 20_000_000
CLASSES = {"quick": 0.04, "slow": 0.1}
"""The T2 of each class that `Project.teach` submits."""
NAMES = ["<b>HeLa</b>", "=1+1", "../x", "Probe ä 5 µl"]


def environment(**variables):
    return {k: v for k, v in os.environ.items() if not k.startswith("CELLWARDEN_")} | variables


def cellwarden(*arguments, **variables):
    command = [*COMMAND, *map(str, arguments)]
    env = environment(**variables)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)


def lines(run):
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def gone(processes):
    def is_gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def write_decay(path, t2_s=0.1, spacing_s=None):
    """A small measurement that is quick to fit, with one peak at `t2_s`."""
    times_s = np.arange(1, 201) * (spacing_s or t2_s / 40)
    signal = np.exp(-times_s / t2_s) + np.random.default_rng(0).normal(0, 0.002, times_s.size)
    rows = "".join(f"{t:.9g},{y:.9g}\n" for t, y in zip(times_s, signal, strict=True))
    path.write_text(f"time (s),signal\n{rows}")
    return path


class Up:
    """A running `cellwarden up`."""

    def __init__(self, folder, *arguments, **variables):
        self.home = Home(folder)
        self._output = folder.with_name(f"output-{uuid.uuid4().hex}")
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [*COMMAND, "up", "--home", folder, *arguments],
                stdout=output,
                stderr=output,
                env=environment(**variables),
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        roster.clear(self.home)

    @property
    def output(self):
        return self._output.read_text()

    def started(self):
        """Wait for `up` to say that it is ready. An install from conda-forge may take a while."""
        while "is ready at" not in self.output:
            with suppress(subprocess.TimeoutExpired):
                status = self.process.wait(0.05)
                assert "is ready at" in self.output, (status, self.output)
        self.config = self.home.config()
        self.url = self.config.url("api")
        return self

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def entries(self):
        return {entry.role.name: entry for entry in roster.Roster.read(self.home).entries}

    def child(self, name):
        return psutil.Process(self.entries()[name].process.pid)

    def recovered(self):
        eventually(lambda: all(entry.ready() for entry in self.entries().values()), "recovery")

    def living(self, name):
        """The process's entry, once the supervisor has replaced any that was killed before."""
        eventually(lambda: self.entries()[name].process.alive(), f"a running {name}")
        return self.entries()[name]

    def kill(self, name):
        entry = self.living(name)
        os.kill(entry.process.pid, signal.SIGKILL)
        eventually(lambda: not entry.process.alive())

    @contextmanager
    def without(self, name):
        """Kill a process, and keep the supervisor from restarting it until the block ends."""
        self.living(name)
        self.process.send_signal(signal.SIGSTOP)
        try:
            self.kill(name)
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def total(self, service, name, **labels):
        roles = [entry.role for entry in self.entries().values() if entry.role.service == service]
        return sum(metric(role.metrics_url, name, **labels) for role in roles)

    def http(self, token=None):
        http = self.anonymous()
        http.headers["Authorization"] = f"Bearer {token or self.config.owner_token}"
        return http

    def anonymous(self):
        return httpx.Client(
            base_url=f"{self.url}/api/v1", trust_env=False, timeout=90, verify=False
        )

    def login(self, name, password):
        """A client with a session's cookie and CSRF token, as a page has."""
        http = self.anonymous()
        answer = http.post("/session", json={"name": name, "password": password})
        http.headers["X-CSRF-Token"] = answer.raise_for_status().json()["csrf_token"]
        return http

    def client(self, project):
        return Client(self.url, self.config.owner_token, project.name)

    def run(self, project, *arguments):
        return cellwarden(*arguments, "--home", self.home.path, "--project", project.name)


class Project:
    """A project, reached over plain HTTP."""

    def __init__(self, http, name):
        self.http, self.name = http, name
        self.id = http.post("/projects", json={"name": name}).json()["id"]
        self.base = f"/projects/{self.id}"

    def call(self, method, path, key=None, **arguments):
        headers = {"Idempotency-Key": key or uuid.uuid4().hex}
        return self.http.request(method, self.base + path, headers=headers, **arguments)

    def json(self, method, path, **arguments):
        answer = self.call(method, path, **arguments)
        assert answer.is_success, answer.text
        return answer.json()

    def admit(self, name, role):
        """The password of a new member."""
        return self.json("POST", "/members", json={"name": name, "role": role})["password"]

    def upload(self, content):
        digest = hashlib.sha256(content).hexdigest()
        self.http.put(f"{self.base}/files/{digest}", content=content).raise_for_status()
        return digest

    def submission(self, content, name="x", **fields):
        file = {"name": "x.csv", "sha256": self.upload(content), "size_bytes": len(content)}
        manifest = {"path": "x.csv", "files": [file]}
        return {"assay": "relaxometry", "sample": {"name": name, **fields}, "manifest": manifest}

    def post(self, submission, key=None):
        return self.call("POST", "/measurements", key, json=submission)

    def submit(self, content, name="x", **fields):
        return self.post(self.submission(content, name, **fields)).raise_for_status().json()["id"]

    def outcome(self, measurement_id):
        def finished():
            url = f"{self.base}/measurements/{measurement_id}"
            found = self.http.get(url, params={"wait_s": 10}).json()
            return found["state"] != "pending" and found

        return eventually(finished, "a result")

    def listing(self, **params):
        return self.json("GET", "/measurements", params={"limit": 1000} | params)["items"]

    def teach(self, folder):
        """Submit two classes of quick decays, each of four samples from four flasks."""
        ids = [
            self.submit(
                write_decay(folder / "taught.csv", t2_s * (1 + flask / 50), 0.002).read_bytes(),
                f"{label} {flask}",
                label=label,
                flask=str(flask),
            )
            for label, t2_s in CLASSES.items()
            for flask in range(4)
        ]
        return [self.outcome(measurement_id)["id"] for measurement_id in ids]

    def small_screen(self, name):
        design = {
            "name": name,
            "drugs": [{"name": name, "doses": [1, 10]}],
            "rows": 4,
            "columns": 4,
        }
        return self.json("POST", "/screens", json={"design": design})["id"]

    def pretend_printer(self, name):
        """A machine whose gateway reports once, and takes no command."""
        status = {"kind": "printer", "state": "off", "activity": name}
        contact = {"name": name, "key": "1" * 32, "boot": "2" * 32, "beat": 1, "status": status}
        self.json("POST", "/machines/contact", json=contact)
        return self.json("GET", "/machines")[0]["id"]

    def start_training(self, **request):
        request = {"assay": "relaxometry", "group_by": "flask"} | request
        return self.json("POST", "/trainings", json=request)["id"]

    def training(self, training_id, *states):
        """The training, once it is in one of these states; by default, once it has ended."""

        def reached():
            found = self.json("GET", f"/trainings/{training_id}")
            return found["state"] in (*states, "done", "failed", "cancelled") and found

        return eventually(reached, "the training")

    def train(self, **request):
        """The new model's version."""
        ended = self.training(self.start_training(**request))
        assert ended["state"] == "done", ended
        return ended["model_version"]
