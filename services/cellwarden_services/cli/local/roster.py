"""The processes that `up` has started, written down for `status` and for the next `up`."""

import os
import signal
import socket
import time
from contextlib import suppress
from typing import Literal, Self

import httpx
import psutil

from cellwarden.assay import Strict
from cellwarden.platform.connection import http_client
from cellwarden_services.cli.local.home import LOOPBACK, Home, write_private

_FILE = "processes.json"


class Identity(Strict):
    """A process, told from a later one with its pid by when it started."""

    pid: int
    started_s: float
    """Since boot, so that setting the clock does not change it."""

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(pid=pid, started_s=psutil.Process(pid).create_time() - psutil.boot_time())

    def alive(self) -> bool:
        try:
            same = abs(self.of(self.pid).started_s - self.started_s) < 0.005
            process = psutil.Process(self.pid)
            # A dying process counts as a zombie while its other threads still hold its ports.
            return same and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
        except psutil.Error:
            return False


class Role(Strict):
    """What a process is for, and how to ask whether it is ready."""

    service: str
    name: str
    """Tells the processes of one service apart, and names the log."""
    url: str | None
    metrics_url: str
    probe: str | int
    """An address that answers 200, or a port that is open, once it is ready."""

    def answers(self) -> bool:
        try:
            if isinstance(self.probe, int):
                socket.create_connection((LOOPBACK, self.probe), timeout=5).close()
                return True
            with http_client(self.probe, timeout_s=5) as http:
                return http.get(self.probe).is_success
        except OSError, httpx.TransportError:
            return False


class Entry(Strict):
    """A role, and the process that last filled it."""

    role: Role
    process: Identity

    def ready(self) -> bool:
        return self.process.alive() and self.role.answers()


class Roster(Strict):
    """Everything that one `up` runs."""

    format_version: Literal[1] = 1
    supervisor: Identity
    entries: tuple[Entry, ...]

    @classmethod
    def read(cls, home: Home) -> Self | None:
        try:
            return cls.model_validate_json((home.path / _FILE).read_bytes())
        except FileNotFoundError:
            return None

    def write(self, home: Home) -> None:
        write_private(home.path / _FILE, self.model_dump_json())


def clear(home: Home) -> None:
    """Kill whatever an `up` that was itself killed has left running, and drop its roster.

    Each of the programs recovers from being killed.
    """
    roster = Roster.read(home)
    leftovers = []
    for entry in roster.entries if roster else ():
        with suppress(psutil.Error):
            process = psutil.Process(entry.process.pid)
            # After a reboot, the pid and the start could both be met again by chance.
            if entry.process.alive() and process.cwd() == str(home.path):
                kill_group(process.pid)
                leftovers.append(entry.process)
    while any(leftover.alive() for leftover in leftovers):
        time.sleep(0.02)
    (home.path / _FILE).unlink(missing_ok=True)


def kill_group(pid: int) -> None:
    """Kill a process that leads its own session, with whatever it has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
