"""The exchange and the queues. Every service declares all of them, so any may start first."""

from dataclasses import dataclass

from pika.adapters.thread_safe_connection import Channel

from cellwarden.assay import assays
from cellwarden.platform.events import MeasurementAcquired
from cellwarden.platform.settings import Settings

CRASH_LIMIT = 5
"""How often a message may be taken and never answered before a worker gives up on it."""
API = "api"
_ANSWERS = (
    "spectrum.fitted",
    "image.segmented",
    "sample.classified",
    "training.progressed",
    "model.trained",
)
_LONG_WORK: dict[str, dict[str, str | int]] = {"trainer": {"x-consumer-timeout": 30 * 86_400_000}}
"""After 30 minutes, or this many ms, the broker takes back a message that has no answer."""


@dataclass(frozen=True)
class Inbox:
    """One service's queues: work, messages that wait to be tried again, and dead letters."""

    settings: Settings
    service: str

    @property
    def work(self) -> str:
        return f"{self.settings.namespace}.{self.service}"

    @property
    def dead(self) -> str:
        return f"{self.work}.dead"

    @property
    def delays(self) -> list[tuple[str, int]]:
        """A queue and its delay in ms for each step of the back-off.

        Messages expire only at the head of a queue, so each delay needs one of its own.
        """
        delays_ms = [round(1000 * delay_s) for delay_s in self.settings.retry_delays_s]
        return [(f"{self.work}.retry-{delay_ms}ms", delay_ms) for delay_ms in delays_ms]


def declare(channel: Channel, settings: Settings) -> None:
    """Create whatever the broker lacks."""

    def quorum(name: str, arguments: dict[str, str | int]) -> None:
        channel.queue_declare(name, durable=True, arguments={"x-queue-type": "quorum", **arguments})

    channel.exchange_declare(settings.namespace, "topic", durable=True)
    subscribers = workers() | dict.fromkeys([*_ANSWERS, "job.failed"], API)
    for service in dict.fromkeys(subscribers.values()):
        inbox = Inbox(settings, service)
        # With a limit, looking at dead letters would in the end delete them.
        quorum(inbox.dead, {"x-delivery-limit": -1})
        # The broker's own limit acts only on a message that kills a worker before it is read.
        limits = {"x-delivery-limit": 4 * CRASH_LIMIT, **_LONG_WORK.get(service, {})}
        quorum(inbox.work, limits | _dead_letter_to(inbox.dead))
        for name, delay_ms in inbox.delays:
            quorum(name, {"x-message-ttl": delay_ms, **_dead_letter_to(inbox.work)})
    for topic, service in subscribers.items():
        channel.queue_bind(Inbox(settings, service).work, settings.namespace, topic)


def workers() -> dict[str, str]:
    """The service that takes each topic of jobs."""
    analysts = {MeasurementAcquired.topic_of(name): a.worker for name, a in assays().items()}
    return analysts | {"classification.requested": "inference", "training.requested": "trainer"}


def _dead_letter_to(queue: str) -> dict[str, str | int]:
    return {
        "x-dead-letter-exchange": "",
        "x-dead-letter-routing-key": queue,
        # Without both of these, a message can be lost on its way between the queues.
        "x-dead-letter-strategy": "at-least-once",
        "x-overflow": "reject-publish",
    }
