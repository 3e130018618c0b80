"""Which measurements the broker should hold, and which of those it has lost."""

from datetime import datetime, timedelta

from sqlalchemy import func, or_, select, update
from sqlalchemy.orm import lazyload

from cellwarden.platform import rest
from cellwarden.platform.events import MeasurementAcquired
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Measurement, now

MOST_PUBLICATIONS = 8
_BATCH = 100


def unpublished(database: Database, assay: str) -> list[MeasurementAcquired]:
    """The events of the oldest measurements that wait to be published."""
    query = (
        select(Measurement)
        .options(lazyload("*"))
        .filter_by(state="pending", assay=assay, published_at=None)
        .order_by(Measurement.id)
        .limit(_BATCH)
    )
    with database.transaction() as session:
        return [
            MeasurementAcquired(
                measurement_id=measurement.id,
                attempt=measurement.attempt,
                project_id=measurement.project_id,
                assay=assay,
                manifest=measurement.manifest_sha256,
                options=measurement.options,
            )
            for measurement in session.scalars(query)
        ]


def mark_published(database: Database, event: MeasurementAcquired) -> None:
    with database.transaction() as session:
        session.execute(
            update(Measurement)
            .filter_by(id=event.measurement_id, attempt=event.attempt, published_at=None)
            .values(published_at=now(), publications=Measurement.publications + 1)
        )


def latest_answered(database: Database, assay: str) -> datetime | None:
    """When the latest measurement that has a result was published.

    One that was published twice is left out: its result may be the answer to the first time.
    """
    query = select(func.max(Measurement.published_at)).filter_by(
        state="done", assay=assay, attempt=1, publications=1
    )
    with database.transaction() as session:
        return session.scalar(query)


def recall(database: Database, assay: str, before: datetime, patience: timedelta) -> int:
    """Put back in the outbox what was published before a time and has no answer; give how many.

    Each further publication is given twice as long, in case the work is only slow. After the
    last, the measurement fails.
    """
    overdue = or_(
        *(
            (Measurement.publications == n + 1)
            & (Measurement.published_at < before - (2**n - 1) * patience)
            for n in range(MOST_PUBLICATIONS)
        )
    )
    lost = update(Measurement).filter_by(state="pending", assay=assay).where(overdue)
    cause = f"it was sent to a worker {MOST_PUBLICATIONS} times and no answer came"
    failure = rest.Failure(cause=cause, bad_input=False).model_dump()
    with database.transaction() as session:
        hopeless = lost.filter_by(publications=MOST_PUBLICATIONS)
        session.execute(hopeless.values(state="failed", failure=failure))
        return len(session.scalars(lost.values(published_at=None).returning(Measurement.id)).all())
