"""Starts programs, restarts those that die, and stops them all."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Thread
from typing import Self

from cellwarden.platform.errors import SetupError
from cellwarden_services.cli.local import roster
from cellwarden_services.cli.local.home import Home
from cellwarden_services.cli.local.programs import Program
from cellwarden_services.cli.local.roster import Entry, Identity, Roster

_STEADY_S = 10
"""A program that ran for this long is restarted at once; one that keeps dying, ever more slowly."""
_GRACE_S = 20
_START_S = 180
_LOG_BYTES = 20 << 20


class _Child:
    def __init__(self, home: Home, program: Program) -> None:
        self.role = program.role
        self.log = home.folder("logs") / f"{self.role.name}.log"
        self.quick_deaths = 0
        self._home = home
        self._program = program
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._program.command,
                env=self._program.environment,
                cwd=self._home.path,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                umask=0o077,
                # Ctrl-C then reaches only the supervisor, which stops things in order.
                start_new_session=True,
            )
        self.entry = Entry(role=self.role, process=Identity.of(self.process.pid))
        self._started_at, self._restart_at = time.monotonic(), None

    def revive(self) -> bool:
        """Start it again if it has died and its pause is over, and say whether it was."""
        now = time.monotonic()
        if self._restart_at is None and (status := self.process.poll()) is not None:
            roster.kill_group(self.process.pid)
            self.quick_deaths = self.quick_deaths + 1 if now - self._started_at < _STEADY_S else 0
            self._restart_at = now + min(5.0, 0.2 * self.quick_deaths)
            print(f"{self.role.name} ended ({status}); restarting it.", file=sys.stderr, flush=True)
        if self._restart_at is None or now < self._restart_at:
            return False
        self._start()
        return True

    def trim_log(self) -> None:
        """Keep one full log beside the current one. The child appends, so it need not be told."""
        with suppress(FileNotFoundError):
            if self.log.stat().st_size > _LOG_BYTES:
                self.log.with_suffix(".old.log").write_bytes(self.log.read_bytes())
                os.truncate(self.log, 0)

    def reap(self, deadline: float) -> None:
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.process.wait(2)
            except subprocess.TimeoutExpired:
                # Erlang loses a signal that comes while it boots.
                self.process.terminate()
        if self._restart_at is None:
            roster.kill_group(self.process.pid)
        self.process.wait()


class Supervisor:
    """Runs its programs while inside a `with`. All start at once; tiers stop last to first."""

    def __init__(self, home: Home, *tiers: Sequence[Program]) -> None:
        self._home = home
        self._tiers = tiers
        self._children: list[_Child] = []
        self._stop = Event()
        self._started = Event()
        # Programs are started on this thread, where no Ctrl-C can come between a start and its
        # entry in the roster.
        self._thread = Thread(target=self._supervise, name="supervisor")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_S
        while not self._started.wait(0.05):
            self.check()
        for child in self._children:
            while not child.entry.ready():
                self.check()
                dying = next((c for c in self._children if c.quick_deaths >= 3), None)
                if dying or time.monotonic() > deadline:
                    culprit = dying or child
                    raise SetupError(f"{culprit.role.name} does not start; see {culprit.log}.")
                time.sleep(0.1)

    def check(self) -> None:
        if not self._thread.is_alive():
            raise SetupError("The servers can no longer be supervised, and were stopped.")

    def _supervise(self) -> None:
        try:
            for program in (program for tier in self._tiers for program in tier):
                self._children.append(_Child(self._home, program))
            self._write_roster()
            self._started.set()
            while not self._stop.wait(0.1):
                for child in self._children:
                    # A full disk must not end the supervision of whatever still runs.
                    with suppress(OSError):
                        if child.revive():
                            self._write_roster()
                        child.trim_log()
        finally:
            self._stop_all()

    def _write_roster(self) -> None:
        entries = tuple(child.entry for child in self._children)
        Roster(supervisor=Identity.of(os.getpid()), entries=entries).write(self._home)

    def _stop_all(self) -> None:
        for tier in reversed(self._tiers):
            roles = [program.role for program in tier]
            children = [child for child in self._children if child.role in roles]
            for child in children:
                child.process.terminate()
            deadline = time.monotonic() + _GRACE_S
            for child in children:
                child.reap(deadline)
        roster.clear(self._home)
