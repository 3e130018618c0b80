"""Gathers the measurements that name one series, such as a culture's days, in an experiment."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden.platform import events, rest
from cellwarden_services.api.records import audit, enrolments
from cellwarden_services.api.records.tables import (
    Enrolment,
    Experiment,
    Measurement,
    Project,
    new_id,
    now,
)

_BY_ITS_NAME = "the facility (by its name)"
_OVER_AFTER = timedelta(days=14)
"""With no new measurement for so long, the name is free for the next culture in that well."""


def follow(session: Session, measurement: Measurement, name: str) -> None:
    """Call it before a new result replaces the last. One that a person took out stays out."""
    before, own = _named_last(measurement), select(Experiment).join(Enrolment)
    if name == before:
        return
    own = own.where(Experiment.kind == "series")
    for earlier in session.scalars(own.where(Enrolment.measurement_id == measurement.id)).all():
        if earlier.name == _title(before):
            enrolments.remove(session, _BY_ITS_NAME, earlier, [measurement])
    if not (title := _title(name)):
        return
    # Of two first measurements, the second then sees the experiment that the first has made.
    session.get_one(Project, measurement.project_id, with_for_update={"key_share": True})
    running = own.where(
        Experiment.project_id == measurement.project_id,
        Experiment.assay == measurement.assay,
        Experiment.name == title,
        ~Experiment.deleted,
        Enrolment.created_at > now() - _OVER_AFTER,
    )
    if experiment := session.scalar(running.order_by(Experiment.id.desc()).limit(1)):
        # One that is full gets a successor.
        with suppress(InputError):
            enrolments.add(session, _BY_ITS_NAME, experiment, [measurement], None)
            return
    enrolments.add(session, _BY_ITS_NAME, _begin(session, measurement, title), [measurement], None)


def _named_last(measurement: Measurement) -> str | None:
    if measurement.result is None:
        return None
    assay = assays()[measurement.assay]
    return assay.series(assay.result.model_validate(measurement.result.values))


def _title(name: str | None) -> str | None:
    return rest.tidy(events.storable(name or "")[: rest.MAX_NAME])


def _begin(session: Session, first: Measurement, title: str) -> Experiment:
    new = Experiment(
        id=(key := new_id()),
        project_id=first.project_id,
        retry_key=key,
        fingerprint="",
        name=title,
        assay=first.assay,
        kind="series",
        parts=[],
        created_by=_BY_ITS_NAME,
    )
    session.add(new)
    session.flush()
    audit.note(session, first.project_id, _BY_ITS_NAME, "made the experiment", new)
    return new
