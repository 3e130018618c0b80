"""The parts that the routes and the worker loop share."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from fastapi.concurrency import run_in_threadpool

from cellwarden.assay import Analysis, assays
from cellwarden.learning.model import CARD, parse_card
from cellwarden.platform import events, rest, topology
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.monitor import OK, Checks, run_checks
from cellwarden.platform.training import call_off
from cellwarden.platform.worker import Worker
from cellwarden_services.api.changes import Changes
from cellwarden_services.api.dispatcher import Dispatcher
from cellwarden_services.api.records import (
    failures,
    listing,
    machines,
    measurements,
    models,
    outbox,
    trainings,
)
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.settings import ApiSettings

_RECENT = 10
_WEEK_S = 7 * 86_400
_ARRAYS_IN_MEMORY = 2
_RECHECK_S = 0.5
"""Another API process may be the one that has the news."""


class Facility:
    """One API process's view of the records, the blobs and the broker."""

    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url.get_secret_value())
        self.blobs = Blobs(settings)
        self.changes = Changes()
        self.dispatcher = Dispatcher(self.database, settings)
        self._stores: Checks = {"records": self.database.check, "blobs": self.blobs.check}
        self.worker = Worker(topology.API, self._record, settings, self._stores)
        # Stepping through a chip's spots asks for the same large file again and again.
        self._arrays = lru_cache(maxsize=_ARRAYS_IN_MEMORY)(self.blobs.get)

    def analysis(self, project_id: str, assay: str, result: rest.Result) -> Analysis[Any]:
        values = assays()[assay].result.model_validate(result.values)
        return Analysis.from_npz(values, self._arrays(project_id, result.arrays_sha256))

    async def hold[T](
        self, subject_id: str, wait_s: float, look: Callable[[], T], settled: Callable[[T], bool]
    ) -> T:
        """What `look` gives once that is settled, or when the time is up."""
        deadline = time.monotonic() + wait_s
        with self.changes.watch(subject_id) as changed:
            while True:
                changed.clear()
                found = await run_in_threadpool(look)
                left_s = deadline - time.monotonic()
                if settled(found) or left_s <= 0 or self.worker.stop.is_set():
                    return found
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(left_s, _RECHECK_S))

    def health(self) -> rest.Health:
        checks = run_checks(self.worker.checks)
        return rest.Health(accepting=all(checks[n] == OK for n in self._stores), checks=checks)

    def overview(self, project_id: str) -> rest.Overview:
        """The queues' own depths would tell of other projects' work, so the records give them."""
        database = self.database
        depths, workers = outbox.depths(database, project_id), self.dispatcher.workers

        def latest(state: rest.State | None) -> tuple[rest.Row, ...]:
            wanted = rest.Listing(state=state, limit=_RECENT)
            return listing.page(database, project_id, wanted).items

        unfinished = trainings.page(database, project_id, rest.Paging(), ("queued", "running"))
        return rest.Overview(
            health=self.health(),
            queues=tuple(
                rest.Queue(service=name, jobs=depths.get(name, 0), workers=workers.get(name))
                for name in self.dispatcher.services
            ),
            instruments=tuple(listing.instruments(database, project_id)),
            machines=tuple(machines.of(database, project_id)),
            pending=listing.count(database, project_id, "pending"),
            failed=listing.count(database, project_id, "failed"),
            recent=latest(None),
            failures=latest("failed"),
            alerts=tuple(listing.alerts(database, project_id, time.time() - _WEEK_S)),
            trainings=unfinished.items,
        )

    def _record(self, event: events.Event) -> None:
        match event:
            case events.Analysed():
                measurements.add_result(self.database, event)
                self.dispatcher.wake()
            case events.SampleClassified():
                measurements.add_verdict(self.database, event)
            case events.TrainingProgressed():
                if not trainings.note_progress(self.database, event):
                    call_off(self.blobs, event.project_id, event.job_id)
            case events.ModelTrained():
                card = parse_card(self.blobs.get(event.project_id, event.files[CARD]))
                models.add(self.database, event, card)
            case events.JobFailed():
                failures.note(self.database, event)
        self.changes.announce(event.subject_id)
