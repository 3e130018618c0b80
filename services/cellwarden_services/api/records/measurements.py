"""A measurement's life: accepted, analysed, classified, and perhaps processed again."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from cellwarden.assay import assays
from cellwarden.learning.classes import folded
from cellwarden.platform import events, rest
from cellwarden_services.api.records import (
    audit,
    common,
    enrolments,
    listing,
    models,
    outbox,
    search,
    series,
    spelling,
)
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Job, Measurement, Result, new_id

_ANALYSIS = ("manifest_sha256", "parameters", "code_version", "protocol", "values", "arrays_sha256")


def accept(
    database: Database,
    project_id: str,
    actor: str,
    retry_key: str,
    submission: rest.Submission,
    manifest_sha256: str,
) -> rest.Measurement:
    """Store a submission, unless its retry key shows that it is stored already."""
    key, details = new_id(), submission.sample.model_dump(exclude={"name"})
    details["instrument"] = submission.instrument
    with database.transaction() as session:
        spelling.unify(session, project_id, {key: details})
    new = Measurement(
        id=key,
        project_id=project_id,
        retry_key=retry_key,
        fingerprint=common.fingerprint(submission),
        name=submission.sample.name,
        folded_name=folded(submission.sample.name),
        **details,
        assay=submission.assay,
        manifest=submission.manifest.model_dump(mode="json"),
        manifest_sha256=manifest_sha256,
        folded_file=common.folded_file(submission.manifest.path),
        options=submission.options,
    )
    with suppress(IntegrityError), database.transaction() as session:
        _analyse(session, new)
        session.add(new)
        detail = "; ".join(f"{field}: {value}" for field, value in details.items() if value)
        audit.note(session, project_id, actor, "submitted", new, detail)
        search.index(session, project_id, new.id, new.folded_name)
        session.flush()
        if submission.place:
            enrolments.place(session, actor, new, submission.place)
        return common.view(rest.Measurement, new)
    with database.transaction() as session:
        first = common.repeated(session, Measurement, project_id, retry_key, submission)
        return common.view(rest.Measurement, first)


def is_copy(
    database: Database, project_id: str, retry_key: str, submission: rest.Submission
) -> bool:
    """Whether another request has brought the same files, unless they failed with other options."""
    query = select(Measurement.retry_key, Measurement.state, Measurement.options).where(
        listing.visible(project_id),
        Measurement.manifest_sha256 == common.fingerprint(submission.manifest),
    )
    with database.transaction() as session:
        earlier = session.execute(query).all()
    return all(row.retry_key != retry_key for row in earlier) and any(
        row.state != "failed" or row.options == submission.options for row in earlier
    )


def add_result(database: Database, event: events.Analysed) -> None:
    with database.transaction() as session:
        if measurement := _answered(session, event):
            analysis = Result(
                manifest_sha256=event.manifest,
                parameters=event.parameters,
                code_version=event.code_version,
                protocol=event.protocol,
                values=event.values,
                arrays_sha256=event.arrays,
                model_version=event.model_version,
            )
            measurement.alert = event.alert
            if event.part and measurement.result_id is None:
                enrolments.join_plan(session, measurement, event.part)
            if event.series:
                series.follow(session, measurement, event.series)
            _classify(session, measurement, analysis)


def add_verdict(database: Database, event: events.SampleClassified) -> None:
    with database.transaction() as session:
        if (measurement := _answered(session, event)) and measurement.result:
            measurement.state, measurement.failure = "done", None
            measurement.result.verdict = event.model_dump(mode="json")["verdict"]
            measurement.result.no_verdict = event.no_verdict and events.storable(event.no_verdict)


def fail(session: Session, event: events.JobFailed, failure: rest.Failure) -> None:
    if measurement := _waiting_for(session, event):
        measurement.state, measurement.failure = "failed", failure.model_dump()
        result = measurement.result
        if result and _classifies(measurement) and not (result.verdict or result.no_verdict):
            result.no_verdict = failure.cause


def retry(database: Database, project_id: str, actor: str, measurement_id: str) -> None:
    """Start the step that failed again. A measurement that has not failed is left as it is."""
    with database.transaction() as session:
        for measurement in _claim(session, project_id, [measurement_id], _is("failed")):
            classifying = session.get_one(Job, measurement.job_id).service == "inference"
            _restart(session, measurement, reanalyse=not classifying)
            audit.note(session, project_id, actor, "retried", measurement)


def reprocess(
    database: Database, project_id: str, actor: str, retry_key: str, wanted: rest.Reprocessing
) -> list[str]:
    """Add a result to each measurement that is not busy, and give the ids of those."""
    ids, options = wanted.ids, wanted.options
    reanalyse = wanted.reanalyse or options is not None
    fresh = ~_is("pending") & Measurement.reprocess_key.is_distinct_from(retry_key)
    with database.transaction() as session:
        for measurement in _claim(session, project_id, ids, fresh):
            measurement.reprocess_key = retry_key
            if options is not None:
                measurement.options = options
            _restart(session, measurement, reanalyse=reanalyse)
            detail = "from the raw files" if reanalyse else "with the promoted model"
            audit.note(session, project_id, actor, "reprocessed", measurement, detail)
        return [m.id for m in listing.by_id(session, ids) if m.reprocess_key == retry_key]


def _is(state: rest.State) -> ColumnElement[bool]:
    return Measurement.state == state


def _claim(
    session: Session, project_id: str, ids: Sequence[str], ready: ColumnElement[bool]
) -> list[Measurement]:
    """Mark those that are ready as pending. Of two callers, only one gets each."""
    claim = update(Measurement).where(Measurement.id.in_(ids), ready)
    claimed = set(session.scalars(claim.values(state="pending").returning(Measurement.id)))
    return [m for m in listing.load(session, project_id, ids) if m.id in claimed]


def _answered(session: Session, event: events.Event) -> Measurement | None:
    first = outbox.close(session, event.job_id, "answered")
    return _waiting_for(session, event) if first else None


def _waiting_for(session: Session, event: events.Event) -> Measurement | None:
    current = select(Measurement).filter_by(id=event.subject_id, job_id=event.job_id)
    return session.scalar(current.with_for_update())


def _restart(session: Session, measurement: Measurement, *, reanalyse: bool) -> None:
    if reanalyse or measurement.result is None or not _classifies(measurement):
        _analyse(session, measurement)
    else:
        analysis = {name: getattr(measurement.result, name) for name in _ANALYSIS}
        _classify(session, measurement, Result(**analysis))


def _classifies(measurement: Measurement) -> bool:
    return assays()[measurement.assay].training.classifies


def _analyse(session: Session, measurement: Measurement) -> None:
    place = measurement.project_id, measurement.assay
    promoted = () if _classifies(measurement) else models.promoted(session, *place)
    job = events.MeasurementAcquired(
        **_next_job(measurement),
        assay=measurement.assay,
        manifest=measurement.manifest_sha256,
        options=measurement.options,
        models=promoted,
    )
    outbox.add(session, job)


def _classify(session: Session, measurement: Measurement, result: Result) -> None:
    """Add a result, and ask the model that is promoted now for its verdict, if it gives them."""
    model = models.serving(session, measurement.project_id, measurement.assay, result.protocol)
    address = _next_job(measurement)
    result.id, result.measurement_id = new_id(), measurement.id
    measurement.result_id = result.id
    if not _classifies(measurement):
        measurement.state = "done"
    elif model is None:
        result.no_verdict, measurement.state = rest.NO_MODEL, "done"
    else:
        result.model_version = model.version
        job = events.ClassificationRequested(
            **address,
            assay=measurement.assay,
            model=model.files,
            values=result.values,
            arrays=result.arrays_sha256,
        )
        outbox.add(session, job)
    session.add(result)


def _next_job(measurement: Measurement) -> events.Address:
    measurement.job_id, measurement.state, measurement.failure = new_id(), "pending", None
    return events.Address(
        job_id=measurement.job_id, subject_id=measurement.id, project_id=measurement.project_id
    )
