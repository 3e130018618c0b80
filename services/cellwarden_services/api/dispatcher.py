"""Publishes what the records say is unfinished, for as long as it is."""

import logging
import time
from datetime import datetime, timedelta
from threading import Event as Flag

from prometheus_client import Counter

from cellwarden.assay import assays
from cellwarden.platform import logs
from cellwarden.platform.bus import Bus, stay_connected
from cellwarden.platform.errors import OutageError
from cellwarden.platform.topology import Inbox
from cellwarden_services.api.records import outbox
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import now
from cellwarden_services.api.settings import ApiSettings

log = logging.getLogger(__name__)

_PUBLISHED = Counter("cellwarden_published", "Measurements handed to the broker.")
_RECALLED = Counter("cellwarden_republished", "Measurements that were published and got no answer.")


class Dispatcher:
    """The only publisher of measurements, so that accepting one never waits for the broker.

    Age cannot tell a lost measurement from one in a backlog, but order can. Each sweep notes how
    far the workers have got. A measurement that they had passed at the last sweep, and that still
    has no answer, is lost.
    """

    def __init__(self, database: Database, settings: ApiSettings) -> None:
        self._database = database
        self._settings = settings
        self._news = Flag()
        self._passed: dict[str, datetime | None] = {}
        self._next_sweep = 0.0

    def wake(self) -> None:
        """Say that something waits to be published."""
        self._news.set()

    def run(self, stop: Flag) -> None:
        def dispatch(bus: Bus) -> None:
            while not stop.is_set():
                bus.check()
                self._news.clear()
                try:
                    if time.monotonic() >= self._next_sweep:
                        self._sweep(bus)
                    self._publish(bus)
                except OutageError as error:
                    log.warning("cannot dispatch: %s", error)
                self._news.wait(1)

        stay_connected(self._settings, stop, dispatch)

    def _publish(self, bus: Bus) -> None:
        for assay in assays():
            for event in outbox.unpublished(self._database, assay):
                bus.publish(event)
                outbox.mark_published(self._database, event)
                _PUBLISHED.inc()
                with logs.about(event.measurement_id):
                    log.info("published %s", event.kind)
                self.wake()  # More may wait behind this batch.

    def _sweep(self, bus: Bus) -> None:
        patience = timedelta(seconds=self._settings.sweep_interval_s)
        for name, assay in assays().items():
            passed = self._passed.get(name)
            if passed and (lost := outbox.recall(self._database, name, passed, patience)):
                _RECALLED.inc(lost)
                log.warning("publishing %d unanswered measurements again", lost)
            self._passed[name] = self._progress(bus, name, assay.worker)
        self._next_sweep = time.monotonic() + patience.total_seconds()

    def _progress(self, bus: Bus, assay: str, worker: str) -> datetime | None:
        """A time such that nothing published before it is still in a queue, if one is known."""
        inboxes = [Inbox(self._settings, worker), Inbox(self._settings, "api")]
        started = now()
        if any(bus.waiting(queue) for inbox in inboxes for queue, _ in inbox.delays):
            return None
        if any(bus.waiting(inbox.work) for inbox in inboxes):
            return outbox.latest_answered(self._database, assay)
        return started
