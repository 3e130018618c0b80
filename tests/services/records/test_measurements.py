from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cellwarden.platform import rest
from cellwarden.platform.errors import SetupError
from cellwarden_services.api.records import failures, listing, measurements, outbox
from cellwarden_services.api.records.tables import Table, now
from tests.services.examples import NAME, accept, fitted, together


def waiting(database):
    return outbox.unpublished(database, "fitter")


def look(database, event):
    return listing.find(database, event.project_id, event.subject_id)


def retry(database, event):
    measurements.retry(database, event.project_id, "ada", event.subject_id)


def test_the_migrations_build_the_tables_of_the_models(database):
    database.migrate()
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_records_of_a_newer_format_are_refused(database):
    with database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(SetupError, match="newer"):
        database.migrate()


def test_racing_senders_make_one_project_and_one_measurement(database):
    first, *others = together(lambda: accept(database, "key"))
    assert others == [first] * 5
    assert first.sample.name == NAME
    assert len(waiting(database)) == 1


def test_racing_copies_of_a_result_are_stored_once_and_never_overwritten(database):
    accept(database)
    (event,) = waiting(database)
    together(lambda: measurements.add_result(database, fitted(event, snr=0.1 + 0.2)))
    measurements.add_result(database, fitted(event, snr=2))
    failures.note(database, event.failure("late", bad_input=False))
    retry(database, event)
    done = look(database, event)
    assert (done.state, done.result.no_verdict) == ("done", "no model")
    assert [result.values for result in done.results] == [{"snr": 0.1 + 0.2}]


def test_an_answer_that_comes_after_its_job_was_given_up_still_counts(database):
    accept(database)
    (event,) = waiting(database)
    failures.note(database, event.failure("no answer", bad_input=False))
    measurements.add_result(database, fitted(event))
    assert (look(database, event).state, look(database, event).failure) == ("done", None)


def test_news_of_an_earlier_job_neither_fails_nor_doubles_a_retry(database):
    accept(database)
    (first,) = waiting(database)
    failures.note(database, first.failure("broken\x00", bad_input=False))
    together(lambda: retry(database, first))
    failures.note(database, first.failure("broken", bad_input=False))
    (second,) = waiting(database)
    for event in (first, second):
        measurements.add_result(database, fitted(event))
    assert len(look(database, first).results) == 1


@pytest.mark.parametrize("reanalyse", [False, True])
def test_a_request_to_reprocess_adds_one_result_however_often_it_is_sent(database, reanalyse):
    accept(database)
    (event,) = waiting(database)
    wanted = rest.Reprocessing(ids=[event.subject_id], reanalyse=reanalyse)

    def reprocess():
        return measurements.reprocess(database, event.project_id, "ada", "key", wanted)

    assert reprocess() == []
    measurements.add_result(database, fitted(event, snr=1))
    (before,) = look(database, event).results
    assert together(reprocess) == [[event.subject_id]] * 6
    for again in waiting(database):
        measurements.add_result(database, fitted(again, snr=2))
    reprocess()
    first, second = look(database, event).results
    assert (first, second.values) == (before, {"snr": 2 if reanalyse else 1})


def test_each_further_publication_is_given_longer_until_the_last(database):
    accept(database)
    (event,) = waiting(database)
    hour = timedelta(hours=1)
    for hours in (0, 1, 3, 7, 15, 31, 63, 127):
        assert waiting(database) == [event]
        outbox.mark_published(database, event)
        assert outbox.recall(database, "fitter", now() + (hours - 0.5) * hour, hour) == (0, [])
        outcome = outbox.recall(database, "fitter", now() + (hours + 0.5) * hour, hour)
    assert (outcome, waiting(database)) == ((0, [event]), [])
