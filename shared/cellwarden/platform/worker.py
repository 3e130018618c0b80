"""The one worker loop. A service gives it a handler, and it does everything else."""

import logging
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from threading import Event as Flag

from prometheus_client import Counter, Histogram
from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.platform import events, logs
from cellwarden.platform.bus import Bus, Delivery, stay_connected
from cellwarden.platform.errors import OutageError
from cellwarden.platform.events import Event
from cellwarden.platform.monitor import Checks, monitoring
from cellwarden.platform.settings import Settings
from cellwarden.platform.topology import CRASH_LIMIT, Inbox

log = logging.getLogger(__name__)

_MESSAGES = Counter("cellwarden_messages", "Messages taken, by outcome.", ["outcome"])
_HANDLED, _REFUSED, _RETRIED, _DEAD = map(
    _MESSAGES.labels, ("handled", "refused", "retried", "dead")
)
_SECONDS = Histogram("cellwarden_handler_seconds", "Time spent in the service's handler.")

Handler = Callable[[Event], Event | None]
"""Does the work for one event and gives the event that follows, if any.

It may be called twice for the same event. It raises `InputError` for input that can never work,
and `OutageError` when a server is away.
"""


@dataclass(frozen=True)
class Batched:
    """A handler that is given whatever is waiting, up to `size` events, and answers each.

    If it raises, the events are given to it again one at a time.
    """

    handle: Callable[[Sequence[Event]], Sequence[Event | None]]
    size: int


class Worker:
    """Takes a service's events, and lets go of each once its answer is confirmed."""

    def __init__(
        self, service: str, handler: Handler | Batched, settings: Settings, checks: Checks
    ) -> None:
        self.stop = Flag()
        """Set it to end `run` after the event in hand."""
        self.checks: Checks = {"broker": self._check_broker, **checks}
        self._handler = (
            handler if isinstance(handler, Batched) else Batched(lambda one: [handler(*one)], 1)
        )
        self._settings = settings
        self._inbox = Inbox(settings, service)
        self._bus: Bus | None = None
        # An event that comes again, because the connection was lost before it was acknowledged,
        # gets the same answer and no second run.
        self._answer = lru_cache(maxsize=128)(self._handle)

    def serve(self, *companions: Callable[[], None]) -> None:
        """Be this process's service until SIGTERM or Ctrl-C.

        Each companion runs on a thread and must return once `stop` is set. If one ends, all do.
        """
        logs.configure(self._inbox.service, self._settings.log_level)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop.set())
        with ThreadPoolExecutor(len(companions) + 1) as threads:
            running = [threads.submit(companion) for companion in companions]
            for future in running:
                future.add_done_callback(lambda _: self.stop.set())
            try:
                self.run()
            finally:
                self.stop.set()
        for future in running:
            future.result()
        log.info("stopped")

    def run(self) -> None:
        """Work until `stop` is set."""
        with monitoring(self._settings, self.checks):
            stay_connected(self._settings, self.stop, self._consume)

    def _check_broker(self) -> None:
        if self._bus is None or not self._bus.usable:
            raise OutageError("the broker does not take messages")

    def _consume(self, bus: Bus) -> None:
        bus.subscribe(self._inbox.work)
        self._bus = bus
        while not self.stop.is_set():
            if first := bus.receive():
                # A message that was in hand at a crash goes alone, so only the culprit is blamed.
                room = 0 if first.crashes else self._handler.size - 1
                deliveries = [first, *bus.take(self._inbox.work, room)]
                if not self._settle_together(bus, deliveries):
                    for delivery in deliveries:
                        self._settle(bus, delivery)
                if self.stop.is_set():
                    # The acknowledgement would bring the next message, and leaving that one
                    # unanswered would count against it.
                    bus.unsubscribe()
                for delivery in deliveries:
                    bus.acknowledge(delivery)

    def _settle_together(self, bus: Bus, deliveries: Sequence[Delivery]) -> bool:
        if len(deliveries) == 1 or any(delivery.crashes for delivery in deliveries):
            return False
        try:
            answers = self._run([events.parse(delivery.body) for delivery in deliveries])
        except Exception as error:  # noqa: BLE001 - the event at fault raises it again, alone
            log.warning("taking a batch apart after %s", type(error).__name__)
            return False
        for answer in filter(None, answers):
            bus.publish(answer)
        return True

    def _settle(self, bus: Bus, delivery: Delivery) -> None:
        try:
            event = events.parse(delivery.body)
        except ValidationError as error:
            self._bury(bus, delivery, None, f"unreadable event: {error.errors()[0]['msg']}")
            return
        with logs.about(event.subject_id):
            if delivery.crashes >= CRASH_LIMIT:
                cause = f"the {self._inbox.service} stopped {CRASH_LIMIT} times while working on it"
                self._bury(bus, delivery, event, cause)
                return
            try:
                answer = self._answer(delivery.body)
            except OutageError as error:
                # An outage is not the message's fault, so it waits for as long as that lasts.
                self._retry(bus, delivery, str(error))
            except Exception as error:
                log.exception("the handler failed on %s", event.kind)
                cause = f"the {self._inbox.service} failed with {type(error).__name__}: {error}"
                if delivery.retries < len(self._inbox.delays):
                    self._retry(bus, delivery, cause)
                else:
                    self._bury(bus, delivery, event, cause)
            else:
                if answer is not None:
                    bus.publish(answer)

    def _handle(self, body: bytes) -> Event | None:
        event = events.parse(body)
        try:
            (answer,) = self._run([event])
        except InputError as error:
            _REFUSED.inc()
            log.info("refused: %s", error)
            return event.failure(str(error), bad_input=True)
        return answer

    def _run(self, batch: Sequence[Event]) -> Sequence[Event | None]:
        start = time.perf_counter()
        with _SECONDS.time():
            answers = self._handler.handle(batch)
        _HANDLED.inc(len(batch))
        log.info("handled %d %s in %.3f s", len(batch), batch[0].kind, time.perf_counter() - start)
        return answers

    def _retry(self, bus: Bus, delivery: Delivery, cause: str) -> None:
        queue, delay_ms = self._inbox.delays[: delivery.retries + 1][-1]
        log.warning("trying again in %g s: %s", delay_ms / 1000, cause)
        bus.move(delivery, queue, cause)
        _RETRIED.inc()

    def _bury(self, bus: Bus, delivery: Delivery, event: Event | None, cause: str) -> None:
        log.error("giving up: %s", cause)
        bus.move(delivery, self._inbox.dead, cause)
        _DEAD.inc()
        if event is not None and (failure := event.failure(cause, bad_input=False)):
            bus.publish(failure)
