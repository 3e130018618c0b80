import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from cellwarden.platform import events
from cellwarden_services.api.dispatcher import Dispatcher
from cellwarden_services.api.records import measurements, outbox
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.settings import ApiSettings
from tests.platform.probes import Broker, eventually, settings_of
from tests.services.examples import accept, fitted


class Backlog:
    """Ten published measurements in a queue that no worker reads."""

    def __init__(self, database, dispatcher, broker):
        self.database, self.broker, self._dispatcher = database, broker, dispatcher
        self.ids = [accept(database).id for _ in range(10)]
        dispatcher.wake()
        eventually(lambda: not outbox.unpublished(database, "fitter"))

    def take(self):
        return events.parse(self.broker.take("fitter")[1])

    def after_some_sweeps(self):
        """How many messages are in the queue."""
        for _ in range(4):
            due = self._dispatcher._next_sweep
            eventually(
                lambda due=due: self._dispatcher.wake() or self._dispatcher._next_sweep > due
            )
        return self.broker.depth("fitter")


@pytest.fixture
def backlog(up, tmp_path):
    url = f"sqlite:///{tmp_path}/records.sqlite"
    settings = settings_of(
        up.config, ApiSettings, namespace=uuid.uuid4().hex, database_url=url, sweep_interval_s=0.01
    )
    database, stop = Database(url), threading.Event()
    database.migrate()
    dispatcher = Dispatcher(database, settings)
    with Broker(settings) as broker, ThreadPoolExecutor(1) as thread:
        run = thread.submit(dispatcher.run, stop)
        try:
            yield Backlog(database, dispatcher, broker)
        finally:
            stop.set()
            dispatcher.wake()
        run.result()


def test_a_backlog_is_not_published_again_whether_it_stands_or_moves(backlog):
    assert backlog.after_some_sweeps() == 10
    for _ in range(3):
        measurements.add_result(backlog.database, fitted(backlog.take()))
    assert backlog.after_some_sweeps() == 7


def test_a_lost_measurement_is_published_again_once_although_the_queue_never_empties(backlog):
    backlog.take()
    measurements.add_result(backlog.database, fitted(backlog.take()))
    assert backlog.after_some_sweeps() == 9
    assert [backlog.take().subject_id for _ in range(9)] == backlog.ids[2:] + backlog.ids[:1]
