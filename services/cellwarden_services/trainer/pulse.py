"""Keeps the API told of the training in hand, and stops one that is no longer wanted."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event as Flag

from cellwarden.learning.contract import Progress
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.bus import Bus, stay_connected
from cellwarden.platform.errors import OutageError
from cellwarden.platform.events import Event, TrainingProgressed
from cellwarden.platform.settings import Settings
from cellwarden.platform.training import is_called_off

_PERIOD_S = 1.0


class CalledOffError(Exception):
    """The training was cancelled, or another trainer has finished it."""


class Pulse:
    """Has a connection of its own, because the worker's is not renewed during a job."""

    def __init__(self, settings: Settings, blobs: Blobs) -> None:
        self._settings = settings
        self._blobs = blobs
        self._news: TrainingProgressed | None = None
        self._next_look = 0.0
        self._stopping = False
        self._bus: Bus | None = None

    def check_broker(self) -> None:
        if self._bus is None or not self._bus.usable:
            raise OutageError("the broker does not take messages")

    def run(self, stop: Flag) -> None:
        beats = itertools.count()

        def beat(bus: Bus) -> None:
            self._bus = bus
            while not stop.wait(_PERIOD_S):
                bus.check()
                if news := self._news:
                    bus.publish(news.model_copy(update={"beat": next(beats)}))

        stay_connected(self._settings, stop, beat)
        self._stopping = True

    @contextmanager
    def of(self, job: Event) -> Iterator[Progress]:
        def progress(share: float, step: str) -> None:
            self._news = TrainingProgressed(**job.address, share=share, step=step)
            if self._stopping:
                # Finishing could take hours. As an outage, the job goes back with no blame.
                raise OutageError("the trainer is stopping")
            if time.monotonic() >= self._next_look:
                with suppress(OutageError):
                    if is_called_off(self._blobs, job.project_id, job.job_id):
                        raise CalledOffError
                self._next_look = time.monotonic() + _PERIOD_S

        self._next_look = 0.0
        try:
            yield progress
        finally:
            self._news = None
