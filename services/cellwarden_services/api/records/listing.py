"""Reading a project's measurements."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import ColumnElement, Label, func, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session

from cellwarden.learning.classes import folded
from cellwarden.platform import rest
from cellwarden_services.api.records import common, search
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.tables import FILTERED, Measurement, first_id_at

_MOST_CHOICES, _MOST_ALERTS = 500, 20
_DAY_S = 86_400
Column = InstrumentedAttribute[Any]


def visible(project_id: str, *, deleted: bool = False) -> ColumnElement[bool]:
    return (Measurement.project_id == project_id) & (Measurement.deleted == deleted)


def find(database: Database, project_id: str, measurement_id: str) -> rest.Measurement:
    with database.transaction() as session:
        (measurement,) = load(session, project_id, [measurement_id])
        return common.view(rest.Measurement, measurement)


def rows(database: Database, project_id: str, ids: Sequence[str]) -> list[rest.Row]:
    """In the order asked for."""
    with database.transaction() as session:
        return [common.view(rest.Row, found) for found in load(session, project_id, ids)]


def load(session: Session, project_id: str, ids: Sequence[str]) -> list[Measurement]:
    """Each of these measurements once, or `NotFoundError`."""
    found = by_id(session, ids)
    if len(found) < len(set(ids)) or any(m.project_id != project_id or m.deleted for m in found):
        raise NotFoundError("measurement")
    return found


def by_id(session: Session, ids: Sequence[str]) -> list[Measurement]:
    # Any further condition could lead SQLite to walk the project's index instead.
    found = {m.id: m for m in session.scalars(select(Measurement).where(Measurement.id.in_(ids)))}
    return [found[key] for key in dict.fromkeys(ids) if key in found]


def page(database: Database, project_id: str, wanted: rest.Listing) -> rest.Page[rest.Row]:
    everything = select(Measurement.id).where(visible(project_id, deleted=wanted.deleted))
    walks, filters = [], []
    for field in FILTERED:
        if (value := getattr(wanted, field)) is not None:
            column = getattr(Measurement, field)
            walks.append(everything.where(column == value))
            # Inside a function, a column cannot lead the database to walk another index.
            filters.append(func.coalesce(column, "") == value)
    runs = []
    if term := folded(wanted.search or ""):
        runs = search.walks_for(project_id, term)
        filters.append(Measurement.folded_name.contains(term, autoescape=True))
    walks += runs
    if wanted.deleted or not walks:
        walks.append(everything)
    with database.transaction() as session:
        walk = search.rarest(session, walks)
        (position,) = walk.selected_columns
        if walk in runs:
            # As a join or with EXISTS, the database could choose to walk another index.
            check = everything.where(Measurement.id == position, *filters).scalar_subquery()
            filters = [check.is_not(None)]
        query = walk.where(*filters)
        if wanted.since:
            query = query.where(position >= first_id_at(_start_s(wanted.since)))
        if wanted.until:
            query = query.where(position < first_id_at(_start_s(wanted.until) + _DAY_S))
        ids = session.scalars(common.newest(query, position, wanted)).all()
        return common.page_of([common.view(rest.Row, m) for m in by_id(session, ids)], wanted)


def count(database: Database, project_id: str, state: rest.State) -> int:
    query = select(func.count()).where(visible(project_id), Measurement.state == state)
    with database.transaction() as session:
        return session.scalars(query).one()


def alerts(database: Database, project_id: str, since_s: float) -> list[rest.Row]:
    """The measurements that have arrived since then and raise an alert, newest first."""
    query = select(Measurement.id).where(
        visible(project_id), Measurement.alert == true(), Measurement.id >= first_id_at(since_s)
    )
    with database.transaction() as session:
        ids = session.scalars(query.order_by(Measurement.id.desc()).limit(_MOST_ALERTS)).all()
        return [common.view(rest.Row, found) for found in by_id(session, ids)]


def facets(database: Database, project_id: str) -> rest.Facets:
    with database.transaction() as session:
        assays, labels, instruments = (
            tuple(sorted(distinct(session, project_id, column), key=folded))
            for column in (Measurement.assay, Measurement.label, Measurement.instrument)
        )
    return rest.Facets(assays=assays, labels=labels, instruments=instruments)


def instruments(database: Database, project_id: str) -> list[rest.Instrument]:
    """The one seen last comes first."""
    latest = select(Measurement.created_at).where(visible(project_id))
    latest = latest.order_by(Measurement.id.desc()).limit(1)
    with database.transaction() as session:
        found = [
            rest.Instrument(
                name=name, last_seen_at=session.scalars(latest.filter_by(instrument=name)).one()
            )
            for name in distinct(session, project_id, Measurement.instrument)
        ]
    return sorted(found, key=lambda instrument: instrument.last_seen_at, reverse=True)


def distinct(session: Session, project_id: str, column: Column) -> list[str]:
    """Steps through an index from value to value, where DISTINCT would read every row."""

    def after(value: Any) -> Label[Any]:
        following = select(column).where(visible(project_id), column > value)
        return following.order_by(column).limit(1).scalar_subquery().label("value")

    steps = select(after("")).cte(recursive=True)
    steps = steps.union_all(select(after(steps.c.value)).where(steps.c.value.is_not(None)))
    return [value for value in session.scalars(select(steps).limit(_MOST_CHOICES)) if value]


def _start_s(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
