"""The connection to SQLite or PostgreSQL."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection as SqliteConnection

import sqlalchemy
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from cellwarden.platform.errors import OutageError, SetupError

log = logging.getLogger(__name__)

_MIGRATION_LOCK = int.from_bytes(b"cellward")


class Database:
    """Hands out transactions, and turns a lost connection into `OutageError`."""

    def __init__(self, url: str | sqlalchemy.URL) -> None:
        try:
            self.engine = sqlalchemy.create_engine(url, pool_pre_ping=True, hide_parameters=True)
        except ArgumentError as error:
            raise SetupError("CELLWARDEN_DATABASE_URL is not a database's address.") from error
        except ModuleNotFoundError as error:
            raise SetupError(f"{error}; install cellwarden[postgres] for PostgreSQL.") from error
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        if self._is_sqlite:
            sqlalchemy.event.listen(self.engine, "connect", _configure_sqlite)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        try:
            with Session(self.engine) as session, session.begin():
                yield session
        except (OperationalError, InterfaceError) as error:
            # The driver's own words name hosts and users, so only the log gets them.
            log.warning("database error: %s", error.orig)
            raise OutageError("the database does not answer") from error
        except PoolTimeoutError as error:
            raise OutageError("the database is too busy") from error

    def check(self) -> None:
        with self.transaction() as session:
            session.execute(sqlalchemy.select(1))

    def migrate(self) -> None:
        """Bring the tables to this version's format, whole or not at all, one process at a time."""
        config = Config()
        folder = Path(__file__).with_name("migrations")
        config.set_main_option("script_location", str(folder).replace("%", "%%"))
        with self.transaction() as session:
            connection = config.attributes["connection"] = session.connection()
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE"
                if self._is_sqlite
                else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
            )
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise SetupError(f"A newer Cellwarden wrote these records ({error}).") from error


def _configure_sqlite(connection: SqliteConnection, _: object) -> None:
    # A write-ahead log lets readers in during a write; FULL makes a commit outlast a power cut.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
