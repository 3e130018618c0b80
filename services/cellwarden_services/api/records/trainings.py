"""A training's life: queued, running, then done, failed or cancelled."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import get_args

from sqlalchemy import func, null, select, true, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from cellwarden.assay import assays
from cellwarden.platform import events, rest
from cellwarden.platform.training import LabelledSample
from cellwarden_services.api.records import audit, common, corrections, grades, listing, outbox
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError, NotFoundError
from cellwarden_services.api.records.tables import Grade, Measurement, Result, Training, new_id

_GROUP_FIELDS = get_args(rest.GroupField)
_view = partial(common.view, rest.Training)


def trainable(database: Database, project_id: str) -> list[rest.Trainable]:
    """The project's labelled, corrected and graded results, by assay and protocol; most first."""
    kinds = (Measurement.assay, Result.protocol)
    counts = (func.count(), *(func.count(getattr(Measurement, field)) for field in _GROUP_FIELDS))
    taught = [name for name, assay in assays().items() if assay.training.from_labels]
    labelled = (
        select(*kinds, Measurement.label, *counts)
        .join(Measurement.result)
        .where(listing.visible(project_id), Measurement.label > "")
        .group_by(*kinds, Measurement.label)
        .order_by(*kinds, Measurement.label)
    )
    corrected = select(*kinds, null(), *counts).group_by(*kinds).order_by(*kinds)
    labels: dict[tuple[str, str], dict[str | None, int]] = defaultdict(dict)
    lacking: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with database.transaction() as session:
        graded = _graded(session, project_id)
        for assay, protocol, label, count, *filled in (
            *(row for row in session.execute(labelled) if row.assay in taught),
            *session.execute(corrections.standing(corrected, project_id)),
        ):
            labels[assay, protocol][label] = count
            for field, having in zip(_GROUP_FIELDS, filled, strict=True):
                lacking[assay, protocol][field] += count - having
    found = (
        rest.Trainable(
            assay=key[0],
            protocol=key[1],
            labels={label: count for label, count in own.items() if label},
            corrected_images=own.get(None, 0),
            group_fields=tuple(field for field in _GROUP_FIELDS if not lacking[key][field]),
        )
        for key, own in labels.items()
    )
    return sorted((*graded, *found), key=lambda choice: -choice.count())


def _graded(session: Session, project_id: str) -> list[rest.Trainable]:
    kinds = (Measurement.assay, Result.protocol)
    fields = (getattr(Measurement, field).is_not(None) for field in _GROUP_FIELDS)
    counts = (func.count(Result.id.distinct()).filter(has) for has in (true(), *fields))
    query = grades.standing(select(*kinds, *counts), project_id).where(Grade.grade != rest.SKIPPED)
    return [
        rest.Trainable(
            assay=assay,
            protocol=protocol,
            labels={},
            corrected_images=0,
            graded_images=count,
            group_fields=tuple(f for f, n in zip(_GROUP_FIELDS, filled, strict=True) if n == count),
        )
        for assay, protocol, count, *filled in session.execute(query.group_by(*kinds))
    ]


def samples(
    database: Database, project_id: str, request: rest.TrainingRequest, protocol: str
) -> list[LabelledSample]:
    """The latest result of each labelled sample that a request means, oldest first."""
    query = (
        select(*common.taught(request), Measurement.label, Measurement.cytometry)
        .join(Measurement.result)
        .where(
            listing.visible(project_id),
            Measurement.label.in_(request.labels) if request.labels else Measurement.label > "",
            Measurement.assay == request.assay,
            Result.protocol == protocol,
        )
        .order_by(Measurement.id)
    )
    with database.transaction() as session:
        return [LabelledSample.model_validate(dict(r)) for r in session.execute(query).mappings()]


def repeated(
    database: Database, project_id: str, retry_key: str, request: rest.TrainingRequest
) -> rest.Training | None:
    with database.transaction() as session:
        first = common.repeated(session, Training, project_id, retry_key, request)
        return _view(first) if first else None


def accept(
    database: Database,
    project_id: str,
    actor: str,
    retry_key: str,
    request: rest.TrainingRequest,
    *,
    protocol: str,
    settings: events.Json,
    data_sha256: str,
    sample_count: int,
) -> rest.Training:
    new = Training(
        id=new_id(),
        project_id=project_id,
        retry_key=retry_key,
        fingerprint=common.fingerprint(request),
        assay=request.assay,
        protocol=protocol,
        group_by=request.group_by,
        settings=settings,
        data_sha256=data_sha256,
        sample_count=sample_count,
        started_by=actor,
    )
    job = events.TrainingRequested(
        job_id=new.id,
        subject_id=new.id,
        project_id=project_id,
        assay=request.assay,
        data=data_sha256,
        settings=settings,
    )
    with suppress(IntegrityError), database.transaction() as session:
        session.add(new)
        outbox.add(session, job)
        detail = f"{request.assay}, grouped by {request.group_by or 'nothing'}"
        audit.note(session, project_id, actor, "started", new, detail)
        session.flush()
        return _view(new)
    first = repeated(database, project_id, retry_key, request)
    assert first is not None
    return first


def find(database: Database, project_id: str, training_id: str) -> rest.Training:
    with database.transaction() as session:
        return _view(_load(session, project_id, training_id))


def page(
    database: Database,
    project_id: str,
    paging: rest.Paging,
    states: Sequence[rest.TrainingState] = get_args(rest.TrainingState),
) -> rest.Page[rest.Training]:
    where = (Training.project_id == project_id) & Training.state.in_(states)
    with database.transaction() as session:
        return common.page(session, Training, where, paging, _view)


def note_progress(database: Database, event: events.TrainingProgressed) -> bool:
    """Says whether the training is still wanted."""
    with database.transaction() as session:
        if wanted := outbox.hear(session, event.job_id):
            progress = {"share": event.share, "step": events.storable(event.step)}
            running = update(Training).filter_by(id=event.subject_id)
            session.execute(running.values(state="running", **progress))
        return wanted


def fail(session: Session, event: events.JobFailed, failure: rest.Failure) -> None:
    failed = update(Training).filter_by(id=event.subject_id)
    session.execute(failed.values(state="failed", failure=failure.model_dump()))


def cancel(database: Database, project_id: str, actor: str, training_id: str) -> rest.Training:
    """From now on it gives no model, whatever its trainer does."""
    with database.transaction() as session:
        was_open = outbox.close(session, training_id, "cancelled")
        training = _load(session, project_id, training_id)
        if was_open:
            training.state = "cancelled"
            audit.note(session, project_id, actor, "cancelled", training)
        elif training.state != "cancelled":
            raise ConflictError("this training has already ended")
        return _view(training)


def _load(session: Session, project_id: str, training_id: str) -> Training:
    if found := session.scalar(select(Training).filter_by(project_id=project_id, id=training_id)):
        return found
    raise NotFoundError("training")
