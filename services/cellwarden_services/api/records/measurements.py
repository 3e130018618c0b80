"""A measurement's life: accepted, then done or failed, and perhaps tried again."""

from contextlib import suppress

from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from cellwarden.platform import rest
from cellwarden.platform.events import MeasurementFailed, SpectrumFitted
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Measurement, Result, Sample


class ReusedKeyError(ValueError):
    """A retry key came with a submission other than the one that it first came with."""


def accept(
    database: Database,
    project_id: str,
    retry_key: str,
    submission: rest.Submission,
    manifest_sha256: str,
) -> rest.Measurement:
    """Store a submission, unless its retry key shows that it is stored already."""
    new = Measurement(
        project_id=project_id,
        sample=Sample(project_id=project_id, name=submission.sample_name),
        retry_key=retry_key,
        assay=submission.assay,
        manifest=submission.manifest.model_dump(mode="json"),
        manifest_sha256=manifest_sha256,
        options=submission.options,
        results=[],
    )
    with suppress(IntegrityError), database.transaction() as session:
        session.add(new)
        session.flush()
        return _view(new)
    with database.transaction() as session:
        same_key = select(Measurement).filter_by(project_id=project_id, retry_key=retry_key)
        first = session.scalars(same_key).one()
        kept = (first.assay, first.sample.name, first.manifest_sha256, first.options)
        if kept != (submission.assay, submission.sample_name, manifest_sha256, submission.options):
            raise ReusedKeyError("this Idempotency-Key was used for a different measurement")
        return _view(first)


def find(database: Database, project_id: str, measurement_id: str) -> rest.Measurement | None:
    with database.transaction() as session:
        wanted = select(Measurement).filter_by(project_id=project_id, id=measurement_id)
        measurement = session.scalar(wanted)
        return _view(measurement) if measurement else None


def page(
    database: Database, project_id: str, state: rest.State | None, before: str | None, limit: int
) -> list[rest.Measurement]:
    """A project's measurements, newest first."""
    query = select(Measurement).filter_by(project_id=project_id)
    if state is not None:
        query = query.filter_by(state=state)
    if before is not None:
        query = query.where(Measurement.id < before)
    with database.transaction() as session:
        found = session.scalars(query.order_by(Measurement.id.desc()).limit(limit))
        return [_view(measurement) for measurement in found]


def add_result(database: Database, event: SpectrumFitted) -> None:
    """Keep the first result to arrive, even one that comes after its attempt was given up."""
    finish = (
        update(Measurement)
        .where(Measurement.id == event.measurement_id, Measurement.state != "done")
        .values(state="done", failure=None)
        .returning(Measurement.id)
    )
    with database.transaction() as session:
        # The update locks the row, so of two copies of an event only one gets past it.
        if session.scalar(finish):
            session.add(
                Result(
                    measurement_id=event.measurement_id,
                    attempt=event.attempt,
                    manifest_sha256=event.manifest,
                    parameters=event.parameters,
                    code_version=event.code_version,
                    values=event.values,
                    arrays_sha256=event.arrays,
                )
            )


def fail(database: Database, event: MeasurementFailed) -> None:
    """Note a failure, unless a result or a later attempt has made it old news."""
    failure = rest.Failure(cause=event.cause, bad_input=event.bad_input)
    with database.transaction() as session:
        session.execute(
            update(Measurement)
            .filter_by(id=event.measurement_id, attempt=event.attempt, state="pending")
            .values(state="failed", failure=failure.model_dump())
        )


def retry(database: Database, project_id: str, measurement_id: str) -> None:
    """Start a new attempt at a measurement, if it has failed."""
    with database.transaction() as session:
        session.execute(
            update(Measurement)
            .filter_by(project_id=project_id, id=measurement_id, state="failed")
            .values(
                state="pending",
                failure=None,
                attempt=Measurement.attempt + 1,
                published_at=None,
                publications=0,
            )
        )


def _view(measurement: Measurement) -> rest.Measurement:
    return rest.Measurement.model_validate(measurement, from_attributes=True)
