"""Finds a page of samples without reading the whole project, on any database.

Every run of one to three characters in a folded name is indexed in the order of the listing, as is
each field that can be filtered. A listing walks the index of its rarest condition, and checks each
sample that it meets against the others. Only common conditions that seldom hold together make it
walk far.
"""

import hashlib
from collections.abc import Sequence

from sqlalchemy import Select, delete, func, insert, select
from sqlalchemy.orm import Session

from cellwarden_services.api.records.tables import Gram

_RUN = 3
_MOST_PROBES = 12
_PLENTY = 1000
"""Counting an index's entries stops here."""
Walk = Select[str]
"""The ids of the samples that meet one condition, which one index gives in order."""


def entries(project_id: str, measurement_id: str, folded_name: str) -> list[dict[str, int | str]]:
    runs = {run for length in range(1, _RUN + 1) for run in _runs(folded_name, length)}
    keys = {_key(project_id, run) for run in runs}
    return [{"key": key, "measurement_id": measurement_id} for key in keys]


def index(session: Session, project_id: str, measurement_id: str, folded_name: str) -> None:
    if rows := entries(project_id, measurement_id, folded_name):
        session.execute(insert(Gram), rows)


def forget(session: Session, project_id: str, measurement_id: str, folded_name: str) -> None:
    keys = [entry["key"] for entry in entries(project_id, measurement_id, folded_name)]
    session.execute(delete(Gram).where(Gram.key.in_(keys), Gram.measurement_id == measurement_id))


def walks_for(project_id: str, folded_term: str) -> list[Walk]:
    # Names in one lab tend to begin alike and to end in a number.
    runs = dict.fromkeys(reversed(_runs(folded_term, min(_RUN, len(folded_term)))))
    keys = [_key(project_id, run) for run in runs][:_MOST_PROBES]
    return [select(Gram.measurement_id).filter_by(key=key) for key in keys]


def rarest(session: Session, walks: Sequence[Walk]) -> Walk:
    """Neither database can tell: SQLite has no statistics, and PostgreSQL's miss rare values."""
    best, fewest = walks[0], _PLENTY
    for walk in walks if len(walks) > 1 else ():
        # Asking for the index's order keeps PostgreSQL from scanning the table.
        some = walk.order_by(*walk.selected_columns).limit(fewest).subquery()
        if (count := session.scalars(select(func.count()).select_from(some)).one()) < fewest:
            best, fewest = walk, count
    return best


def _runs(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def _key(project_id: str, run: str) -> int:
    digest = hashlib.blake2b(f"{project_id}{run}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
