"""What the modules of the records have in common."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Label, Select, func, select
from sqlalchemy.orm import Session

from cellwarden.learning.classes import folded
from cellwarden.platform import rest
from cellwarden_services.api.records.errors import ConflictError
from cellwarden_services.api.records.tables import (
    Command,
    Experiment,
    Measurement,
    Record,
    Result,
    Training,
)


def view[V: BaseModel](kind: type[V], record: object) -> V:
    return kind.model_validate(record, from_attributes=True)


def page_of[S: rest.Stored](items: Sequence[S], paging: rest.Paging) -> rest.Page[S]:
    """`items` holds one more than the limit if there is another page."""
    shown = tuple(items[: paging.limit])
    following = shown[-1].id if len(items) > len(shown) else None
    return rest.Page.model_construct(items=shown, next=following)


def newest(query: Select[Any], id_column: Any, paging: rest.Paging) -> Select[Any]:
    """The query for `page_of`."""
    if paging.before:
        query = query.where(id_column < paging.before)
    return query.order_by(id_column.desc()).limit(paging.limit + 1)


def page[R: Record, S: rest.Stored](
    session: Session, table: type[R], where: Any, paging: rest.Paging, show: Callable[[R], S]
) -> rest.Page[S]:
    found = session.scalars(newest(select(table).where(where), table.id, paging))
    return page_of([show(record) for record in found], paging)


def taught(request: rest.TrainingRequest) -> list[Label[Any]]:
    """The columns of a `TrainingSample`."""
    group = getattr(Measurement, request.group_by) if request.group_by else None
    return [
        Measurement.id.label("measurement_id"),
        Result.id.label("result_id"),
        Measurement.name.label("name"),
        func.nullif(group, "").label("group"),
        Result.values.label("values"),
        Result.arrays_sha256.label("arrays"),
    ]


def folded_file(path: str) -> str:
    """A file's name, whatever its letter case and the folder that is written before it."""
    return PureWindowsPath(folded(path)).name


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def repeated[K: (Measurement, Training, Experiment, Command)](
    session: Session, table: type[K], project_id: str, retry_key: str, request: BaseModel
) -> K | None:
    """What an earlier request with this retry key made."""
    first = session.scalar(select(table).filter_by(project_id=project_id, retry_key=retry_key))
    if first is not None and first.fingerprint != fingerprint(request):
        raise ConflictError(f"this Idempotency-Key was used for a different {table.__tablename__}")
    return first


def fingerprint(request: BaseModel) -> str:
    return sha256(request.model_dump_json())
