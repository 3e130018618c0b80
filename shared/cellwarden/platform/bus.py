"""One connection to RabbitMQ, and the loop that keeps one open."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Event as Flag

import pika
from pika.adapters.utils.connection_workflow import AMQPConnectorException
from pika.exceptions import AMQPError
from pika.spec import Basic

from cellwarden.platform import topology
from cellwarden.platform.events import Event
from cellwarden.platform.settings import Settings

log = logging.getLogger(__name__)

_CONFIRM_TIMEOUT_S = 30
_TICK_S = 0.1
"""How soon a waiting thread notices a closed channel. Messages and confirms wake it at once."""


class BusError(ConnectionError):
    """The connection can no longer be trusted. A message sent on it may or may not arrive."""


@dataclass(frozen=True)
class Delivery:
    """A message that is ours until it is acknowledged or the connection ends."""

    tag: int
    body: bytes
    retries: int
    """How often it has waited in a retry queue."""
    crashes: int
    """How often it was taken and never answered."""


class Bus:
    """A connection for one thread, which publishes with confirms and is sent one message at a time.

    pika sends heartbeats on a thread of its own, and its callbacks here only hand over, so that
    work of any length neither misses a heartbeat nor waits inside a callback.
    """

    def __init__(self, connection: pika.Connection, settings: Settings) -> None:
        self._exchange = settings.namespace
        self._blocked = False
        self._answers: SimpleQueue[object] = SimpleQueue()
        self._deliveries: SimpleQueue[Delivery | None] = SimpleQueue()
        self._consumer_tag: str | None = None
        connection.add_on_connection_blocked_callback(lambda *_: self._set_blocked(True))
        connection.add_on_connection_unblocked_callback(lambda *_: self._set_blocked(False))
        self._in = connection.channel()
        self._out = connection.channel()
        self._out.confirm_delivery(lambda frame: self._answers.put(frame.method))
        self._out.add_on_return_callback(lambda _, method, *__: self._answers.put(method))
        topology.declare(self._out, settings)

    @property
    def usable(self) -> bool:
        return self._in.is_open and self._out.is_open and not self._blocked

    def check(self) -> None:
        """Raise if the broker has closed a channel, as it does unannounced at a timeout."""
        if not (self._in.is_open and self._out.is_open):
            raise BusError("the connection or one of its channels was closed")

    def publish(self, event: Event) -> None:
        """Send an event to its subscribers, and return once the broker has it on disk."""
        self._send(self._exchange, event.topic, event.model_dump_json().encode(), {})

    def move(self, delivery: Delivery, queue: str, cause: str) -> None:
        """Copy a delivery to another queue, noting one more try and why it failed."""
        # Headers must fit in one frame, and a cause may hold anything.
        note = cause[:2000].encode(errors="replace").decode()
        self._send("", queue, delivery.body, {"retries": delivery.retries + 1, "cause": note})

    def waiting(self, queue: str) -> int:
        """How many messages in a queue no worker has taken."""
        return self._out.queue_declare(queue, passive=True).method.message_count or 0

    def consumers(self, queue: str) -> int:
        return self._out.queue_declare(queue, passive=True).method.consumer_count or 0

    def subscribe(self, queue: str) -> None:
        # A crash counts against every message in hand, so a poison message must be alone there.
        self._in.basic_qos(prefetch_count=1)
        self._in.add_on_cancel_callback(lambda _: self._deliveries.put(None))
        self._consumer_tag = self._in.basic_consume(queue, self._on_message)

    def unsubscribe(self) -> None:
        self._in.basic_cancel(self._consumer_tag)

    def receive(self) -> Delivery | None:
        """The next message, or None after a moment without one."""
        self.check()
        try:
            delivery = self._deliveries.get(timeout=_TICK_S)
        except Empty:
            return None
        if delivery is None:
            raise BusError("the queue was deleted")
        return delivery

    def take(self, queue: str, most: int) -> list[Delivery]:
        """Messages that are waiting now, besides the one that the subscription brought."""
        taken: list[Delivery] = []
        while len(taken) < most:
            method, properties, body = self._in.basic_get(queue)
            if method is None or properties is None or body is None:
                break
            taken.append(_delivery(method.delivery_tag, properties, body))
        return taken

    def acknowledge(self, delivery: Delivery) -> None:
        self._in.basic_ack(delivery.tag)

    def _on_message(
        self, _: object, method: Basic.Deliver, properties: pika.BasicProperties, body: bytes
    ) -> None:
        self._deliveries.put(_delivery(method.delivery_tag, properties, body))

    def _set_blocked(self, blocked: bool) -> None:
        self._blocked = blocked
        log.warning("the broker %s", "is short of disk or memory" if blocked else "has room again")

    def _send(self, exchange: str, key: str, body: bytes, headers: Mapping[str, str | int]) -> None:
        # One message is out at a time and any doubt ends the connection, so the next answer is
        # always this message's. An unroutable one is returned before it is acknowledged.
        properties = pika.BasicProperties(
            content_type="application/json",
            delivery_mode=pika.DeliveryMode.Persistent,
            headers=dict(headers),
        )
        self._out.basic_publish(exchange, key, body, properties, mandatory=True)
        deadline = time.monotonic() + _CONFIRM_TIMEOUT_S
        while self._blocked or time.monotonic() < deadline:
            try:
                answer = self._answers.get(timeout=_TICK_S)
            except Empty:
                self.check()
                continue
            if not isinstance(answer, Basic.Ack):
                raise BusError(f"the broker did not take a message for {key}: {answer}")
            return
        raise BusError(f"the broker did not confirm a message for {key}")


def _delivery(tag: int | None, properties: pika.BasicProperties, body: bytes) -> Delivery:
    def count(header: str) -> int:
        value = (properties.headers or {}).get(header)
        return max(value, 0) if isinstance(value, int) else 0

    assert tag is not None
    return Delivery(tag, body, count("retries"), count("x-delivery-count"))


def stay_connected(settings: Settings, stop: Flag, work: Callable[[Bus], None]) -> None:
    """Call `work` with a bus, and again with a new one whenever that fails, until `stop` is set."""
    parameters = pika.URLParameters(settings.broker_url.get_secret_value())
    parameters.blocked_connection_timeout = 600
    last_good, last_cause = time.monotonic(), ""
    while not stop.is_set():
        connection, bus = None, None
        try:
            connection = pika.Connection(parameters)
            bus = Bus(connection, settings)
            log.info("connected to the broker")
            work(bus)
        except (AMQPError, AMQPConnectorException, OSError) as error:
            if bus is not None:
                last_good, last_cause = time.monotonic(), ""
            if repr(error) != last_cause:
                last_cause = repr(error)
                log.warning("no broker, trying again: %s", last_cause)
            # Waiting a share of the outage so far is quick after a short one and calm in a long.
            time.sleep(min(2.0, 0.1 + (time.monotonic() - last_good) / 50))
        finally:
            if connection is not None:
                connection.abort(timeout=2)
