"""Ways to look at running servers from outside the code under test."""

import time

import httpx
import pika
from prometheus_client.parser import text_string_to_metric_families

from cellwarden.platform.settings import Settings


def eventually(probe, what="the condition", pause_s=0.02):
    """What `probe` gives once that is true. The limit only keeps a broken build from hanging."""
    deadline = time.monotonic() + 120
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_s)
    return found


def get(url, **arguments):
    return httpx.get(url, trust_env=False, verify=False, timeout=60, **arguments)


def metric(url, name, **labels):
    families = text_string_to_metric_families(get(url).text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def settings_of(config, kind=Settings, **changes):
    """Settings for the servers of a home."""
    broker = f"127.0.0.1:{config.ports['rabbitmq']}"
    return kind(
        broker_url=f"amqp://cellwarden:{config.broker_password}@{broker}/%2F",
        blob_url=config.url("minio"),
        blob_access_key="cellwarden",
        blob_secret_key=config.blob_secret_key,
        **changes,
    )


class Broker:
    """A plain pika connection to a facility's queues."""

    def __init__(self, settings):
        self._namespace = settings.namespace
        self._connection = pika.Connection(
            pika.URLParameters(settings.broker_url.get_secret_value())
        )
        self._channel = self._connection.channel()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._connection.close()

    def send(self, queue, body):
        self._channel.basic_publish("", f"{self._namespace}.{queue}", body)

    def depth(self, queue):
        declared = self._channel.queue_declare(f"{self._namespace}.{queue}", passive=True)
        return declared.method.message_count

    def take(self, queue):
        """The headers and body of the next message, once there is one."""

        def attempt():
            method, properties, body = self._channel.basic_get(f"{self._namespace}.{queue}", True)
            return method and (properties.headers, body)

        return eventually(attempt, f"a message in {queue}")

    def delete(self, queue):
        self._channel.queue_delete(f"{self._namespace}.{queue}")
