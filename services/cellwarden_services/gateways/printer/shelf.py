"""The lids that this gateway has begun: each one's folder, its stages, and its way to the spool."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Lock
from typing import Literal

from cellwarden.assay import Source, Strict
from cellwarden.devices.journal import sync
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden.printing import LidFolder
from cellwarden.screens.storing import read_json, write_json
from cellwarden_services.gateways import metrics
from cellwarden_services.gateways.journal import Taken
from cellwarden_services.gateways.spool import Spool

log = logging.getLogger(__name__)
_TICKET = "ticket.json"
_RECENT_S = 30 * 86_400
"""For so long the facility is told again, at each start, of a lid that is finished."""


class Ticket(Strict):
    """Which of the facility's lids a folder holds."""

    format_version: Literal[1] = 1
    experiment_id: rest.Id
    lid: int
    attempt: int

    @property
    def key(self) -> str:
        return f"{self.experiment_id}-{self.lid}-{self.attempt}"

    def step(self, name: str, state: rest.StepState, **more: object) -> rest.Progress:
        place = {"experiment_id": self.experiment_id, "part": rest.lid_name(self.lid)}
        own = {"attempt": self.attempt, "name": name, "state": state}
        return rest.Progress.model_validate(place | own | more)


@dataclass(frozen=True)
class Held:
    ticket: Ticket
    lid: LidFolder


class Shelf:
    """The journal in each lid's folder is the truth; what is kept here is read from it."""

    def __init__(self, folder: Path, spool: Spool, options: Strict) -> None:
        self._folder, self._spool, self._options = folder, spool, options
        self._lock = Lock()
        self._steps: dict[tuple[Ticket, str], rest.Progress] = {}
        self._finished: list[Held] = []
        self.troubles: list[str] = []
        self.cut_off: Held | None = None
        """A lid whose stage was left unfinished in the day before this start."""
        for file in sorted(folder.glob(f"*/{_TICKET}")):
            is_old = file.stat().st_mtime < time.time() - _RECENT_S
            if not (is_old and spool.journal.taken(file.parent.name)):
                try:
                    ticket = read_json(file, Ticket, "a lid's ticket")
                    self._recall(Held(ticket, LidFolder(self._path(ticket))))
                except (InputError, OSError) as error:
                    log.error("cannot read the lid in %s: %s", file.parent, error)
                    self.troubles.append(f"The lid in {file.parent.name} cannot be read: {error}.")

    def take(self, job: rest.LidJob, *, simulated: bool) -> Held:
        """The job's lid, new if need be. One of which this journal knows too little is refused."""
        ticket = Ticket(experiment_id=job.experiment_id, lid=job.lid, attempt=job.attempt)
        again = f" (attempt {job.attempt})" if job.attempt > 1 else ""
        name = f"{job.screen[:100]} {rest.lid_name(job.lid)}{again}"
        # A lid's id decides its code drops, and a simulation should come out the same each time.
        lid_id = f"simulated-{len(list(self._folder.glob(f'*/{_TICKET}')))}" if simulated else None
        lid = LidFolder.create(self._path(ticket), job.plan, job.lid, name, lid_id)
        if not (file := lid.path.parent / _TICKET).exists():
            sync(write_json(file, ticket), file.parent, self._folder, self._folder.parent)
        begun = {stage for stage, own in lid.stages().items() if own.state != "not begun"}
        if job.task != "dry-run" and not begun >= set(job.begun):
            raise InputError(
                f"this gateway has lost its record of {name}, and so cannot tell which drops have "
                "had what; start the lid over"
            )
        log.info("%s is kept in %s", lid.name, lid.path)
        return Held(ticket, lid)

    def steps(self) -> list[rest.Progress]:
        with self._lock:
            return list(self._steps.values())

    def note(self, held: Held, name: str, state: rest.StepState, **more: object) -> None:
        with self._lock:
            self._steps[held.ticket, name] = held.ticket.step(name, state, **more)

    def review(self, held: Held) -> None:
        """Read a lid on which nothing is running."""
        lid, stages = held.lid, held.lid.stages()
        fates = Counter(drop.fate for drop in lid.record().drops)
        for stage, own in stages.items():
            if own.state != "not begun":
                told = ", ".join(f"{count} {fate}" for fate, count in fates.most_common())
                due_at = lid.due() if own.state == "done" else None
                note = told if stage == "dose" else None
                self.note(held, stage, own.state, note=note, next_due_at=due_at)
        if lid.next_stage() is None and not self._spool.journal.taken(held.ticket.key):
            with self._lock:
                self._finished.append(held)

    def spool_finished(self, _stopping: Callable[[], bool]) -> None:
        """The journal takes a lid's key with its parcel, so a kill cannot spool it twice."""
        with self._lock:
            waiting = list(self._finished)
        for held in waiting:
            if not self._spool.journal.taken(held.ticket.key):
                self._add(held)
            with self._lock:
                self._finished.remove(held)

    def _recall(self, held: Held) -> None:
        self.review(held)
        yesterday = datetime.now(UTC) - timedelta(days=1)
        for stage in held.lid.stages().values():
            if stage.state == "interrupted" and stage.at and stage.at > yesterday:
                self.cut_off = held

    def _add(self, held: Held) -> None:
        lid, ticket = held.lid, held.ticket
        place = rest.Place(experiment_id=ticket.experiment_id, part=rest.lid_name(ticket.lid))
        try:
            files = lid.files()
            size_bytes = sum(file.stat().st_size for file in files if file.exists())
            source = Source(lid.path, [file for file in files if file.exists()])
            with self._spool.draft(source, size_bytes) as copy:
                taken = Taken(ticket.key, ticket.key, complete=True)
                self._spool.add(copy, taken, lid.name, self._options, place)
        except InputError as error:
            raise OutageError(f"{lid.name} cannot be spooled: {error}") from error
        log.info("took %s", lid.name)
        metrics.COMPLETE.inc()
        for drop in lid.record().drops:
            metrics.DROPS.labels(drop.fate).inc()

    def _path(self, ticket: Ticket) -> Path:
        return self._folder / ticket.key / rest.lid_name(ticket.lid)
