"""Finds part of a name in time that does not grow with the project, on any database.

Every run of one to three characters in a folded name is indexed, in the order of the listing. A
search walks the entries of its rarest run, and checks each against the whole term. If the
other filters leave fewer samples still, it walks those.
"""

import hashlib
from typing import Any

from sqlalchemy import Select, func, insert, select
from sqlalchemy.orm import Session

from cellwarden_services.api.records.tables import Gram

_RUN = 3
_MOST_PROBES = 12
_PLENTY = 1000
"""Counting a run's entries stops here."""


def entries(project_id: str, measurement_id: str, folded_name: str) -> list[dict[str, int | str]]:
    runs = {run for length in range(1, _RUN + 1) for run in _runs(folded_name, length)}
    keys = {_key(project_id, run) for run in runs}
    return [{"key": key, "measurement_id": measurement_id} for key in keys]


def index(session: Session, project_id: str, measurement_id: str, folded_name: str) -> None:
    if rows := entries(project_id, measurement_id, folded_name):
        session.execute(insert(Gram), rows)


def rarest_key(
    session: Session, project_id: str, folded_term: str, rival: Select[Any] | None
) -> int | None:
    """The key with the fewest entries, or None if `rival` gives fewer rows than any has."""
    # Names in one lab tend to begin alike and to end in a number.
    runs = dict.fromkeys(reversed(_runs(folded_term, min(_RUN, len(folded_term)))))
    keys = [_key(project_id, run) for run in runs][:_MOST_PROBES]
    walks: dict[int | None, Select[Any]] = {k: select(Gram.key).filter_by(key=k) for k in keys}
    if rival is not None:
        walks[None] = rival
    best: int | None = keys[0]
    fewest = _PLENTY
    for key, walk in walks.items():
        count = session.scalars(
            select(func.count()).select_from(walk.limit(fewest).subquery())
        ).one()
        if count < fewest:
            best, fewest = key, count
    return best


def _runs(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def _key(project_id: str, run: str) -> int:
    digest = hashlib.blake2b(f"{project_id}{run}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
