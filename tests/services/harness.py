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

from cellwarden_services.cli.local import roster
from cellwarden_services.cli.local.home import Home
from tests.platform.probes import eventually, metric

COMMAND = [sys.executable, "-m", "cellwarden_services.cli"]
UPLOAD_LIMIT = 20_000_000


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


def write_decay(path, t2_s=0.1):
    """A small measurement that is quick to fit, with one peak at `t2_s`."""
    times_s = np.arange(1, 201) * t2_s / 40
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

    def kill(self, name):
        entry = self.entries()[name]
        os.kill(entry.process.pid, signal.SIGKILL)
        eventually(lambda: not entry.process.alive())

    @contextmanager
    def without(self, name):
        """Kill a process, and keep the supervisor from restarting it until the block ends."""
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
        headers = {"Authorization": f"Bearer {token or self.config.owner_token}"}
        base = f"{self.url}/api/v1"
        return httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=90)


class Project:
    """A project, reached over plain HTTP."""

    def __init__(self, http, name):
        self.http, self.name = http, name
        self.base = f"/projects/{http.post('/projects', json={'name': name}).json()['id']}"

    def upload(self, content):
        digest = hashlib.sha256(content).hexdigest()
        self.http.put(f"{self.base}/files/{digest}", content=content).raise_for_status()
        return digest

    def submission(self, content):
        file = {"name": "x.csv", "sha256": self.upload(content), "size_bytes": len(content)}
        manifest = {"path": "x.csv", "files": [file]}
        return {"assay": "relaxometry", "sample_name": "x", "manifest": manifest}

    def post(self, submission, key=None):
        headers = {"Idempotency-Key": key or uuid.uuid4().hex}
        return self.http.post(f"{self.base}/measurements", json=submission, headers=headers)

    def submit(self, content):
        return self.post(self.submission(content)).raise_for_status().json()["id"]

    def outcome(self, measurement_id):
        def finished():
            url = f"{self.base}/measurements/{measurement_id}"
            found = self.http.get(url, params={"wait_s": 10}).json()
            return found["state"] != "pending" and found

        return eventually(finished, "a result")

    def listing(self, **params):
        return self.http.get(f"{self.base}/measurements", params={"limit": 1000} | params).json()
