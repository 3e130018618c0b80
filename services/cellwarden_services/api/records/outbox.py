"""Which jobs the broker should hold, and which of those it has lost."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import func, or_, select, update
from sqlalchemy.orm import Session

from cellwarden.platform import events, topology
from cellwarden.platform.events import Event
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Job, now

MOST_PUBLICATIONS = 8
_BATCH = 100
_SILENCE = timedelta(seconds=10)
"""How long a worker that has reported on a job is trusted to be still at it."""


def add(session: Session, job: events.Job) -> None:
    """Written with the record that needs it, so that there is never one without the other."""
    service = topology.workers()[job.topic]
    session.add(
        Job(id=job.job_id, project_id=job.project_id, service=service, event=job.model_dump_json())
    )


def close(session: Session, job_id: str, state: str) -> bool:
    """End a job, and say whether this call did. An answer counts even after a job was given up.

    The update locks the row, so of two copies of an event only one gets past it.
    """
    answered = state == "answered"
    query = update(Job).where(
        Job.id == job_id, Job.state.in_(("open", "failed") if answered else ("open",))
    )
    query = query.values(state=state, event=None if answered else Job.event)
    return session.scalar(query.returning(Job.id)) is not None


def hear(session: Session, job_id: str) -> bool:
    """Note that a worker has a job in hand, and say whether it is still wanted."""
    query = update(Job).filter_by(id=job_id, state="open").values(alive_until=now() + _SILENCE)
    return session.scalar(query.returning(Job.id)) is not None


def unpublished(database: Database, service: str) -> list[Event]:
    """The oldest jobs that wait to be published."""
    query = select(Job.event).filter_by(state="open", service=service, published_at=None)
    with database.transaction() as session:
        return _parsed(session.scalars(query.order_by(Job.id).limit(_BATCH)).all())


def mark_published(database: Database, event: Event) -> None:
    moment = now()
    with database.transaction() as session:
        session.execute(
            update(Job)
            .filter_by(id=event.job_id, published_at=None)
            .values(published_at=moment, alive_until=moment, publications=Job.publications + 1)
        )


def latest_answered(database: Database, service: str) -> datetime | None:
    """When the latest job that has an answer was published.

    One that was published twice is left out: its answer may be to the first time.
    """
    query = select(func.max(Job.published_at)).filter_by(
        state="answered", service=service, publications=1
    )
    with database.transaction() as session:
        return session.scalar(query)


def recall(
    database: Database, service: str, before: datetime, patience: timedelta
) -> tuple[int, list[Event]]:
    """Put back in the outbox what has not been heard of since a time.

    Each further publication is given twice as long, in case the work is only slow. Gives how many
    were put back, and the jobs that have had their last publication.
    """
    lost = (
        Job.state == "open",
        Job.service == service,
        Job.published_at.is_not(None),
        or_(
            *(
                (Job.publications == n + 1) & (Job.alive_until < before - (2**n - 1) * patience)
                for n in range(MOST_PUBLICATIONS)
            )
        ),
    )
    again = update(Job).where(*lost, Job.publications < MOST_PUBLICATIONS).values(published_at=None)
    with database.transaction() as session:
        count = len(session.scalars(again.returning(Job.id)).all())
        return count, _parsed(session.scalars(select(Job.event).where(*lost)).all())


def depths(database: Database, project_id: str) -> dict[str, int]:
    """How many of a project's jobs each service has yet to answer."""
    query = select(Job.service, func.count()).filter_by(state="open", project_id=project_id)
    with database.transaction() as session:
        return dict(session.execute(query.group_by(Job.service)).all())


def _parsed(bodies: Sequence[str | None]) -> list[Event]:
    return [events.parse(body) for body in bodies if body]
