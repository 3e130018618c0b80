"""What a gateway remembers across a restart. Each method is one transaction."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cellwarden.platform.errors import SetupError
from cellwarden_services.gateways.tree import Stamp

FORMAT_VERSION = 1
# Names are bytes, because a file's need not be UTF-8.
_TABLES = f"""
BEGIN;
CREATE TABLE seen (name BLOB PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE taken (
    content TEXT, name BLOB, complete INTEGER NOT NULL, PRIMARY KEY (content, name)
) WITHOUT ROWID;
CREATE TABLE latest (name BLOB PRIMARY KEY, content TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE ending (name BLOB, digest BLOB, PRIMARY KEY (name, digest)) WITHOUT ROWID;
CREATE TABLE outbox (turn INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, submission TEXT NOT NULL);
CREATE TABLE counter (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Taken(NamedTuple):
    """A measurement that has been spooled, or found to repeat one that has."""

    content: str
    name: str
    complete: bool


class Journal:
    """Nothing is forgotten when a file goes, since a share that is away looks just the same."""

    def __init__(self, file: Path) -> None:
        self._lock = Lock()
        self._database = database = sqlite3.connect(file, timeout=0, check_same_thread=False)
        try:
            # The system ends this claim however the process ends.
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = FULL")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                database.executescript(_TABLES)
        except sqlite3.DatabaseError as error:
            database.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise SetupError(f"Another gateway is using {file.parent}.") from None
            raise SetupError(f"{file} cannot be used: {error}.") from None
        if version > FORMAT_VERSION:
            database.close()
            raise SetupError(f"{file} is of a newer format; upgrade Cellwarden.")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def has_seen(self, name: str, stamp: Stamp) -> bool:
        """Whether a file has been dealt with as it now is."""
        return bool(
            self._rows("SELECT 1 FROM seen WHERE name = ? AND stamp = ?", *_row(name, stamp))
        )

    def see(self, stamps: Mapping[str, Stamp]) -> None:
        with self._transaction() as database:
            rows = (_row(name, stamp) for name, stamp in stamps.items())
            database.executemany("REPLACE INTO seen VALUES (?, ?)", rows)

    def taken(self, content: str) -> list[Taken]:
        rows = self._rows("SELECT name, complete FROM taken WHERE content = ?", content)
        return [Taken(content, os.fsdecode(name), bool(complete)) for name, complete in rows]

    def is_latest(self, taken: Taken) -> bool:
        """Whether nothing else has been taken under its name since."""
        query = "SELECT 1 FROM latest WHERE name = ? AND content = ?"
        return bool(self._rows(query, os.fsencode(taken.name), taken.content))

    def has_ending(self, name: str, digest: bytes) -> bool:
        """Whether a file of a complete measurement of this name ended in these bytes."""
        query = "SELECT 1 FROM ending WHERE name = ? AND digest = ?"
        return bool(self._rows(query, os.fsencode(name), digest))

    def take(
        self, taken: Taken, endings: Iterable[bytes], parcel: tuple[str, str] | None = None
    ) -> None:
        """Note a measurement, and put its parcel's id and submission in the outbox."""
        name = os.fsencode(taken.name)
        with self._transaction() as database:
            row = (taken.content, name, taken.complete)
            database.execute("REPLACE INTO taken VALUES (?, ?, ?)", row)
            database.execute("REPLACE INTO latest VALUES (?, ?)", (name, taken.content))
            rows = [(name, digest) for digest in endings if taken.complete]
            database.executemany("REPLACE INTO ending VALUES (?, ?)", rows)
            if parcel:
                database.execute("INSERT INTO outbox (id, submission) VALUES (?, ?)", parcel)

    def outbox(self) -> list[str]:
        """The ids of the parcels that the facility has yet to accept, oldest first."""
        return [parcel for (parcel,) in self._rows("SELECT id FROM outbox ORDER BY turn")]

    def holds(self, parcel: str) -> bool:
        return bool(self._rows("SELECT 1 FROM outbox WHERE id = ?", parcel))

    def submission(self, parcel: str) -> str:
        return str(self._rows("SELECT submission FROM outbox WHERE id = ?", parcel)[0][0])

    def sent(self, parcel: str) -> None:
        self._rows("DELETE FROM outbox WHERE id = ?", parcel)

    def count(self, name: str) -> int:
        return next((n for (n,) in self._rows("SELECT value FROM counter WHERE name = ?", name)), 0)

    def set_count(self, name: str, value: int) -> None:
        if value:
            self._rows("REPLACE INTO counter VALUES (?, ?)", name, value)
        else:
            self._rows("DELETE FROM counter WHERE name = ?", name)

    def _rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._database:
            yield self._database


def _row(name: str, stamp: Stamp) -> tuple[bytes, str]:
    return os.fsencode(name), f"{stamp.size_bytes} {stamp.modified_ns} {stamp.changed_ns}"
