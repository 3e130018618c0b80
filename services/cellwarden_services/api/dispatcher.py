"""Publishes what the records say is unfinished, for as long as it is."""

import logging
import time
from datetime import datetime, timedelta
from threading import Event as Flag

from prometheus_client import Counter

from cellwarden.platform import logs, topology
from cellwarden.platform.bus import Bus, stay_connected
from cellwarden.platform.errors import OutageError
from cellwarden.platform.events import JobFailed
from cellwarden.platform.topology import Inbox
from cellwarden_services.api.records import failures, outbox
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import now
from cellwarden_services.api.settings import ApiSettings

log = logging.getLogger(__name__)

_PUBLISHED = Counter("cellwarden_published", "Jobs handed to the broker.")
_RECALLED = Counter("cellwarden_republished", "Jobs that were published and got no answer.")
_COUNT_PERIOD_S = 2


class Dispatcher:
    """The only publisher of jobs, so that accepting one never waits for the broker.

    Age cannot tell a lost job from one in a backlog, but order can. Each sweep notes how far each
    service has got. A job that it had passed at the last sweep, and of which nothing has been heard
    since, is lost.
    """

    def __init__(self, database: Database, settings: ApiSettings) -> None:
        self.services = tuple(dict.fromkeys(topology.workers().values()))
        self.workers: dict[str, int] = {}
        """How many each service has; empty while the broker is away."""
        self._database = database
        self._settings = settings
        self._news = Flag()
        self._passed: dict[str, datetime | None] = {}
        self._next_sweep = self._next_count = 0.0

    def wake(self) -> None:
        """Say that something waits to be published."""
        self._news.set()

    def run(self, stop: Flag) -> None:
        def dispatch(bus: Bus) -> None:
            try:
                while not stop.is_set():
                    bus.check()
                    self._news.clear()
                    self._turn(bus)
                    self._news.wait(1)
            finally:
                self.workers = {}

        stay_connected(self._settings, stop, dispatch)

    def _turn(self, bus: Bus) -> None:
        if time.monotonic() >= self._next_count:
            self.workers = {s: bus.consumers(Inbox(self._settings, s).work) for s in self.services}
            self._next_count = time.monotonic() + _COUNT_PERIOD_S
        try:
            if time.monotonic() >= self._next_sweep:
                self._sweep(bus)
            self._publish(bus)
        except OutageError as error:
            log.warning("cannot dispatch: %s", error)

    def _publish(self, bus: Bus) -> None:
        for service in self.services:
            for event in outbox.unpublished(self._database, service):
                bus.publish(event)
                outbox.mark_published(self._database, event)
                _PUBLISHED.inc()
                with logs.about(event.subject_id):
                    log.info("published %s", event.kind)
                self.wake()  # More may wait behind this batch.

    def _sweep(self, bus: Bus) -> None:
        patience = timedelta(seconds=self._settings.sweep_interval_s)
        for service in self.services:
            if passed := self._passed.get(service):
                self._recall(service, passed, patience)
            self._passed[service] = self._progress(bus, service)
        self._next_sweep = time.monotonic() + patience.total_seconds()

    def _recall(self, service: str, passed: datetime, patience: timedelta) -> None:
        lost, hopeless = outbox.recall(self._database, service, passed, patience)
        if lost:
            _RECALLED.inc(lost)
            log.warning("publishing %d unanswered jobs again", lost)
        cause = f"it was sent to the {service} {outbox.MOST_PUBLICATIONS} times and no answer came"
        for job in hopeless:
            failures.note(self._database, JobFailed(**job.address, cause=cause, bad_input=False))

    def _progress(self, bus: Bus, service: str) -> datetime | None:
        """A time such that nothing published before it is still in a queue, if one is known."""
        inboxes = [Inbox(self._settings, service), Inbox(self._settings, topology.API)]
        started = now()
        if any(bus.waiting(queue) for inbox in inboxes for queue, _ in inbox.delays):
            return None
        if any(bus.waiting(inbox.work) for inbox in inboxes):
            return outbox.latest_answered(self._database, service)
        return started
