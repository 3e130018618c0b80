"""Makes the failure of any job visible on what the job was for."""

from cellwarden.platform import rest
from cellwarden.platform.events import JobFailed
from cellwarden_services.api.records import measurements, outbox, trainings
from cellwarden_services.api.records.database import Database


def note(database: Database, event: JobFailed) -> None:
    """Does nothing if an answer or a later job has made it old news."""
    failure = rest.Failure(cause=event.cause, bad_input=event.bad_input)
    with database.transaction() as session:
        if outbox.close(session, event.job_id, "failed"):
            measurements.fail(session, event, failure)
            trainings.fail(session, event, failure)
