import os
import shutil
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cellwarden.platform.errors import SetupError
from cellwarden_services.api.records import measurements, outbox, projects
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Record, now
from cellwarden_services.cli.local.install import install
from tests.services.examples import SUBMISSION, accept, fitted


@pytest.fixture(scope="module")
def postgres():
    """A real PostgreSQL. For root it has to run as nobody, and so outside root's home."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        with pytest.MonkeyPatch.context() as patch:
            if user:
                patch.setenv("XDG_CACHE_HOME", folder)
                shutil.chown(folder, user)
            prefix = install(["postgresql=18.6"])

        def run(program, *arguments):
            command = [prefix / "bin" / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, env={"TZ": "UTC0"}, check=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")
        options = f"-c listen_addresses= -c unix_socket_directories={folder} -c timezone=XYZ-5"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield sqlalchemy.make_url(f"postgresql+psycopg://test@/postgres?host={folder}")
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path}/records.sqlite"
    if request.param == "postgres":
        server, name = request.getfixturevalue("postgres"), f"test_{uuid.uuid4().hex}"
        engine = sqlalchemy.create_engine(server, poolclass=sqlalchemy.NullPool)
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        url = server.set(database=name).render_as_string()
    database = Database(url)
    database.migrate()
    yield database
    database.engine.dispose()


def together(function):
    with ThreadPoolExecutor(6) as threads:
        return list(threads.map(lambda _: function(), range(6)))


def waiting(database):
    return outbox.unpublished(database, "relaxometry")


def look(database, event):
    return measurements.find(database, event.project_id, event.measurement_id)


def test_the_migrations_build_the_tables_of_the_models(database):
    database.migrate()
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Record.metadata) == []


def test_records_of_a_newer_format_are_refused(database):
    with database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(SetupError, match="newer"):
        database.migrate()


def test_a_token_is_known_by_its_project(database):
    owner, member = projects.issue_token(database, None), projects.issue_token(database, "lab")
    lab = projects.find_or_create(database, "lab")
    callers = [projects.identify(database, token) for token in (owner, member, "guess")]
    assert callers == [projects.Caller(None), projects.Caller(lab.id), None]


def test_racing_senders_make_one_project_and_one_measurement(database):
    first, *others = together(lambda: accept(database, "key"))
    assert others == [first] * 5
    assert first.sample.name == SUBMISSION.sample_name
    assert len(waiting(database)) == 1


def test_racing_copies_of_a_result_are_stored_once_and_never_overwritten(database):
    accept(database)
    (event,) = waiting(database)
    together(lambda: measurements.add_result(database, fitted(event, snr=0.1 + 0.2)))
    measurements.add_result(database, fitted(event, snr=2))
    measurements.fail(database, event.failure("late", bad_input=False))
    measurements.retry(database, event.project_id, event.measurement_id)
    done = look(database, event)
    assert (done.state, [result.values for result in done.results]) == (
        "done",
        [{"snr": 0.1 + 0.2}],
    )


def test_news_of_an_earlier_attempt_neither_fails_nor_doubles_a_retry(database):
    accept(database)
    (first,) = waiting(database)
    measurements.fail(database, first.failure("broken\x00", bad_input=False))
    measurements.retry(database, first.project_id, first.measurement_id)
    measurements.fail(database, first.failure("broken", bad_input=False))
    (second,) = waiting(database)
    for event in (first, second):
        measurements.add_result(database, fitted(event))
    assert len(look(database, first).results) == 1


def test_each_further_publication_is_given_longer_and_the_last_fails_visibly(database):
    accept(database)
    (event,) = waiting(database)
    hour = timedelta(hours=1)
    for hours in (0, 1, 3, 7, 15, 31, 63, 127):
        assert waiting(database) == [event]
        outbox.mark_published(database, event)
        outbox.recall(database, "relaxometry", now() + (hours - 0.5) * hour, hour)
        assert (waiting(database), look(database, event).state) == ([], "pending")
        outbox.recall(database, "relaxometry", now() + (hours + 0.5) * hour, hour)
    assert "no answer" in look(database, event).failure.cause
