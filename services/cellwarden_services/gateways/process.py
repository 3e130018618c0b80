"""A gateway's process: loops on threads of their own, one of which sends what is spooled."""

import logging
import secrets
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from threading import Event as Flag
from threading import Thread

from cellwarden.platform import logs
from cellwarden.platform.errors import OutageError, SetupError
from cellwarden.platform.monitor import monitoring
from cellwarden_services.gateways.sender import Sender
from cellwarden_services.gateways.settings import GatewaySettings
from cellwarden_services.gateways.spool import Spool

log = logging.getLogger(__name__)
_GRACE_S = 5
"""Then the process ends anyway, which loses nothing."""
Step = Callable[[Callable[[], bool]], None]
"""Is given a function that says whether the process is stopping."""


class Loop(Thread):
    """Repeats a step until `stop` is set, and sets that if the step fails through a fault."""

    def __init__(
        self,
        name: str,
        step: Step,
        pause: Callable[[bool], object],
        stop: Flag,
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._step, self._pause, self._end = step, pause, stop
        self._trouble: str | None = "starting"
        self.crashed = False

    def check(self) -> None:
        if self._trouble:
            raise OutageError(self._trouble)

    def run(self) -> None:
        try:
            while not self._end.is_set():
                trouble = self._attempt()
                if trouble != self._trouble:
                    level = logging.WARNING if trouble else logging.INFO
                    log.log(level, "%s: %s", self.name, trouble or "ok")
                self._trouble = trouble
                self._pause(trouble is not None)
        except Exception:
            log.exception("%s: giving up", self.name)
            self.crashed = True
            self._end.set()

    def _attempt(self) -> str | None:
        try:
            self._step(self._end.is_set)
        # The last two come from a spool whose disk is full.
        except (OutageError, SetupError, OSError, sqlite3.OperationalError) as error:
            return str(error)
        return None


class Process:
    """Holds the spool, which only one gateway can have open."""

    def __init__(self, service: str, assay: str, settings: GatewaySettings) -> None:
        self.name, self.state = settings.instrument or service, settings.state_of(service)
        try:
            self.spool = Spool(self.state, assay, self.name, settings.keep_free_bytes)
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"Cannot keep a spool in {self.state}: {error}.") from error
        logs.configure(service, settings.log_level)
        logging.getLogger("httpx").setLevel(logging.WARNING)
        self._settings, self._stop = settings, Flag()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop.set())
        sender = Sender(settings, self.spool)
        self._loops = [Loop("facility", sender.send, self._await_parcel, self._stop)]

    @property
    def key(self) -> str:
        """A secret that lasts as long as the journal, and tells this gateway from any other."""
        journal, halves = self.spool.journal, ("key, first half", "key, second half")
        for name in halves:
            journal.set_count(name, journal.count(name) or secrets.randbits(63))
        return "".join(f"{journal.count(name):016x}" for name in halves)

    def repeat(self, name: str, step: Step, pause_s: float, after_trouble_s: float = 0) -> None:
        """`name` is also that of its check in `/health`."""

        def pause(troubled: bool) -> None:
            self._stop.wait(max(pause_s, troubled * after_trouble_s))

        self._loops.append(Loop(name, step, pause, self._stop))

    def run(self, greeting: str, wind_up: Callable[[], None] = lambda: None) -> None:
        """Until SIGTERM or Ctrl-C. `wind_up` is then called at once."""
        with monitoring(self._settings, {loop.name: loop.check for loop in self._loops}):
            log.info("%s", greeting)
            for loop in self._loops:
                loop.start()
            # Not `stop.wait`, whose lock the signal's handler needs on this same thread.
            while not self._stop.is_set():
                time.sleep(0.1)
            wind_up()
            self.spool.filled.set()
            deadline_s = time.monotonic() + _GRACE_S
            for loop in self._loops:
                loop.join(max(0, deadline_s - time.monotonic()))
        if any(loop.crashed for loop in self._loops):
            sys.exit(1)
        log.info("stopped")

    def _await_parcel(self, _troubled: bool) -> None:
        self.spool.filled.wait(1)
        self.spool.filled.clear()
