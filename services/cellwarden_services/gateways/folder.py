"""A gateway's process: one thread watches a folder, and another sends what the first has spooled.

Neither waits for the other, so a share that hangs and a facility that is away each stop only one.
"""

import logging
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from threading import Event as Flag
from threading import Thread

from cellwarden.assay import assays
from cellwarden.platform import logs
from cellwarden.platform.errors import OutageError, SetupError
from cellwarden.platform.monitor import monitoring
from cellwarden_services.gateways.sender import Sender
from cellwarden_services.gateways.settings import GatewaySettings, options_of
from cellwarden_services.gateways.spool import Spool
from cellwarden_services.gateways.watcher import Watcher

log = logging.getLogger(__name__)
_GRACE_S = 5
"""Then the process ends anyway, which loses nothing."""


class _Loop(Thread):
    """Repeats a step until `stop` is set, and sets that if the step fails through a fault."""

    def __init__(
        self,
        name: str,
        step: Callable[[Callable[[], bool]], None],
        pause: Callable[[], object],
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
                self._pause()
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


def serve_folder(service: str, assay_name: str) -> None:
    """Be the gateway for an assay's files until SIGTERM or Ctrl-C."""
    settings, assay = GatewaySettings.load(), assays()[assay_name]
    options, state = options_of(assay), settings.state_of(service)
    try:
        spool = Spool(state, assay.name, settings.instrument or service, settings.keep_free_bytes)
    except (OSError, sqlite3.Error) as error:
        raise SetupError(f"Cannot keep a spool in {state}: {error}.") from error
    logs.configure(service, settings.log_level)
    logging.getLogger("httpx").setLevel(logging.WARNING)
    stop = Flag()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    def await_parcel() -> None:
        spool.filled.wait(1)
        spool.filled.clear()

    watcher = Watcher(assay, options, settings, spool)
    loops = [
        _Loop("folder", watcher.poll, lambda: stop.wait(settings.poll_s), stop),
        _Loop("facility", Sender(settings, spool).send, await_parcel, stop),
    ]
    with monitoring(settings, {loop.name: loop.check for loop in loops}):
        chosen = options.model_dump_json(exclude_defaults=True)
        log.info("watching %s with the options %s", settings.watch_folder, chosen)
        for loop in loops:
            loop.start()
        # Not `stop.wait`, whose lock the signal's handler needs on this same thread.
        while not stop.is_set():
            time.sleep(0.1)
        spool.filled.set()
        deadline_s = time.monotonic() + _GRACE_S
        for loop in loops:
            loop.join(max(0, deadline_s - time.monotonic()))
    if any(loop.crashed for loop in loops):
        sys.exit(1)
    log.info("stopped")
