import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from cellwarden.errors import InputError
from cellwarden.platform import events
from cellwarden.platform.bus import stay_connected
from cellwarden.platform.errors import OutageError
from cellwarden.platform.monitor import run_checks
from cellwarden.platform.topology import CRASH_LIMIT
from cellwarden.platform.worker import Batched, Worker
from tests.platform.probes import Broker, eventually


def job(name):
    return events.MeasurementAcquired(
        job_id=name,
        subject_id=name,
        project_id="p",
        assay="relaxometry",
        manifest="0" * 64,
        options={},
    )


def answer(event):
    return event.failure("answered", bad_input=True)


def next_answer(broker):
    event = events.parse(broker.take("api")[1])
    return event.subject_id, event.cause


@pytest.fixture
def broker(settings):
    declared = threading.Event()
    stay_connected(settings, declared, lambda _: declared.set())
    with Broker(settings) as broker:
        yield broker


@contextmanager
def working(settings, handler):
    worker = Worker("fitter", handler, settings, {})
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(worker.run)
        try:
            eventually(lambda: run.done() or run_checks(worker.checks) == {"broker": "ok"})
            yield worker
        finally:
            worker.stop.set()
        run.result()


def failing(*errors):
    """A handler that raises each error in turn and then answers, and the list of its calls."""
    calls = []

    def handler(event):
        calls.append(event)
        if len(calls) <= len(errors):
            raise errors[len(calls) - 1]
        return answer(event)

    return handler, calls


def toy_service(settings, batch=1):
    secrets = {"broker_url": settings.broker_url.get_secret_value()}
    process = subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("toy_service.py"), str(batch)],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        _, log = process.communicate(json.dumps(settings.model_dump(mode="json") | secrets), 120)
    finally:
        process.kill()
    return process.returncode, log


def test_bad_input_fails_at_once_with_its_cause_and_is_not_retried(settings, broker):
    handler, calls = failing(InputError("the file is empty"))
    with working(settings, handler):
        broker.send("fitter", job("a").model_dump_json())
        failure = events.parse(broker.take("api")[1])
    assert (failure.cause, failure.bad_input, len(calls)) == ("the file is empty", True, 1)
    for queue in ("fitter", "fitter.retry-50ms", "fitter.dead"):
        assert broker.depth(queue) == 0


def test_a_passing_fault_is_retried_after_ever_longer_waits(settings, broker, caplog):
    handler, calls = failing(KeyError("x"), KeyError("y"))
    with working(settings, handler):
        broker.send("fitter", job("a").model_dump_json())
        assert next_answer(broker) == ("a", "answered")
    waits = [m.split(":")[0] for m in caplog.messages if m.startswith("trying again")]
    assert waits == ["trying again in 0.05 s", "trying again in 0.1 s"]
    assert len(calls) == 3


def test_a_message_that_waits_for_its_retry_holds_up_no_other(settings, broker):
    handler, calls = failing(KeyError("x"))
    with working(settings.model_copy(update={"retry_delays_s": (3600,)}), handler):
        for name in "ab":
            broker.send("fitter", job(name).model_dump_json())
        assert next_answer(broker) == ("b", "answered")
        eventually(lambda: broker.depth("fitter.retry-3600000ms") == 1)
    assert len(calls) == 2


def test_a_lasting_fault_ends_as_a_dead_letter_and_a_visible_failure(settings, broker):
    handler, calls = failing(*[ZeroDivisionError("oops\x00")] * 9)
    with working(settings, handler):
        broker.send("fitter", job("a").model_dump_json())
        failure = events.parse(broker.take("api")[1])
    headers, body = broker.take("fitter.dead")
    assert events.parse(body) == job("a")
    assert "ZeroDivisionError: oops" in headers["cause"]
    assert failure.cause == "the fitter failed with ZeroDivisionError: oops "
    assert (failure.bad_input, len(calls)) == (False, 3)


def test_an_outage_is_waited_out_however_many_tries_it_takes(settings, broker):
    handler, _ = failing(*[OutageError("no store")] * 6)
    with working(settings, handler):
        broker.send("fitter", job("a").model_dump_json())
        assert next_answer(broker) == ("a", "answered")
    assert broker.depth("fitter.dead") == 0


def test_unreadable_and_newer_events_become_dead_letters(settings, broker):
    bodies = [b"\xff", json.dumps(job("a").model_dump() | {"format_version": 2}).encode()]
    with working(settings, answer):
        for body in [*bodies, job("b").model_dump_json()]:
            broker.send("fitter", body)
        assert next_answer(broker) == ("b", "answered")
    assert [broker.take("fitter.dead")[1] for _ in bodies] == bodies


def test_an_event_that_comes_twice_is_worked_on_once_and_answered_twice(settings, broker):
    handler, calls = failing()
    with working(settings, handler):
        for _ in range(2):
            broker.send("fitter", job("a").model_dump_json())
            assert next_answer(broker) == ("a", "answered")
    assert len(calls) == 1


def test_an_answer_that_no_queue_takes_is_not_lost(settings, broker, caplog):
    caplog.set_level("INFO", "cellwarden")
    with working(settings, answer):
        broker.delete("api")
        broker.send("fitter", job("a").model_dump_json())
        eventually(lambda: caplog.messages.count("connected to the broker") >= 2)
        assert next_answer(broker) == ("a", "answered")


def test_a_worker_whose_queue_is_deleted_makes_it_again(settings, broker, caplog):
    caplog.set_level("INFO", "cellwarden")
    with working(settings, answer):
        broker.delete("fitter")
        eventually(lambda: caplog.messages.count("connected to the broker") >= 2)
        broker.send("fitter", job("a").model_dump_json())
        assert next_answer(broker) == ("a", "answered")


def test_waiting_events_are_handled_in_batches_and_a_bad_one_fails_alone(settings, broker):
    batches = []

    def handle(batch):
        batches.append("".join(event.subject_id for event in batch))
        if "e" in batches[-1]:
            raise InputError("bad")
        return [answer(event) for event in batch]

    for name in "abcdefg":
        broker.send("fitter", job(name).model_dump_json())
    eventually(lambda: broker.depth("fitter") == 7)
    with working(settings, Batched(handle, 3)):
        answers = dict(next_answer(broker) for _ in range(7))
    assert answers == dict.fromkeys("abcdfg", "answered") | {"e": "bad"}
    assert batches[0] == "abc"
    assert broker.depth("fitter") == 0


@pytest.mark.parametrize("batch", [1, 8])
def test_a_message_that_kills_its_worker_takes_no_other_with_it(settings, broker, batch):
    for name in ("poison", "healthy"):
        broker.send("fitter", job(name).model_dump_json())
    statuses = [toy_service(settings, batch)[0] for _ in range(CRASH_LIMIT)]
    eventually(lambda: broker.depth("fitter"), "the poison to be back")
    broker.send("fitter", job("interrupted").model_dump_json())
    statuses.append(toy_service(settings, batch)[0])
    assert statuses == [-signal.SIGKILL] * CRASH_LIMIT + [0]
    assert dict(next_answer(broker) for _ in range(3)) == {
        "poison": "the fitter stopped 5 times while working on it",
        "healthy": "answered",
        "interrupted": "answered",
    }
    assert events.parse(broker.take("fitter.dead")[1]) == job("poison")
    assert broker.depth("fitter.dead") == 0


def test_sigterm_finishes_the_job_in_hand_and_leaves_the_next_untouched(settings, broker):
    for name in ("interrupted", "next"):
        broker.send("fitter", job(name).model_dump_json())
    status, log = toy_service(settings)
    assert (status, next_answer(broker)) == (0, ("interrupted", "answered"))
    headers, body = broker.take("fitter")
    assert events.parse(body) == job("next")
    assert not (headers or {}).get("x-delivery-count")
    lines = [json.loads(line) for line in log.splitlines()]
    assert any(line.get("subject_id") == "interrupted" for line in lines)
