"""Experiments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common, enrolments, listing, steps
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.tables import Enrolment, Experiment, Json, Measurement, new_id


@dataclass(frozen=True)
class Planned:
    """What an experiment has if machines carry it out."""

    kind: rest.ExperimentKind
    plan: Json
    key: str


def create(
    database: Database,
    project_id: str,
    actor: str,
    retry_key: str,
    request: BaseModel,
    wanted: rest.NewExperiment,
    planned: Planned | None = None,
) -> rest.Experiment:
    """`request` is what the caller sent, and would send again."""
    parts = list(dict.fromkeys(filter(None, map(rest.tidy, wanted.parts))))
    with suppress(IntegrityError), database.transaction() as session:
        first = listing.load(session, project_id, wanted.ids)
        if not (assay := wanted.assay or next((m.assay for m in first), None)):
            raise InputError("an experiment needs an assay, or some measurements")
        new = Experiment(
            id=new_id(),
            project_id=project_id,
            retry_key=retry_key,
            fingerprint=common.fingerprint(request),
            name=wanted.name,
            assay=assay,
            kind=planned.kind if planned else "group",
            parts=parts,
            plan=planned and planned.plan,
            plan_key=planned and planned.key,
            created_by=actor,
        )
        session.add(new)
        session.flush()
        audit.note(session, project_id, actor, "made the experiment", new)
        enrolments.add(session, actor, new, first, None)
        return common.view(rest.Experiment, new)
    with database.transaction() as session:
        made = common.repeated(session, Experiment, project_id, retry_key, request)
        return common.view(rest.Experiment, made)


def page(database: Database, project_id: str, paging: rest.Paging) -> rest.Page[rest.Experiment]:
    where = (Experiment.project_id == project_id) & ~Experiment.deleted
    with database.transaction() as session:
        return common.page(
            session, Experiment, where, paging, partial(common.view, rest.Experiment)
        )


def measured(database: Database, ids: Sequence[str]) -> dict[str, int]:
    """How many measurements each has, with those of one part as one."""
    count = func.count(func.coalesce(Enrolment.part, Enrolment.id).distinct())
    query = select(Enrolment.experiment_id, count).join(Measurement)
    query = query.where(Enrolment.experiment_id.in_(ids), ~Measurement.deleted)
    with database.transaction() as session:
        return dict(session.execute(query.group_by(Enrolment.experiment_id)).all())


def find(
    database: Database, project_id: str, experiment_id: str
) -> tuple[rest.Experiment, list[rest.Enrolled], list[rest.Step]]:
    with database.transaction() as session:
        experiment = load(session, project_id, experiment_id)
        return (
            common.view(rest.Experiment, experiment),
            enrolments.of(session, experiment_id),
            steps.of(session, experiment_id),
        )


def plan_of(
    database: Database, project_id: str, experiment_id: str, kind: rest.ExperimentKind
) -> Json:
    with database.transaction() as session:
        experiment = load(session, project_id, experiment_id)
        if experiment.kind != kind or experiment.plan is None:
            raise NotFoundError(kind)
        return experiment.plan


def enrol(
    database: Database, project_id: str, actor: str, experiment_id: str, wanted: rest.Enrolment
) -> list[str]:
    """Give the ids of the measurements that are new to it, or have another part now."""
    with database.transaction() as session:
        experiment = enrolments.locked(session, load(session, project_id, experiment_id))
        chosen = listing.load(session, project_id, wanted.ids)
        return enrolments.add(session, actor, experiment, chosen, wanted.part)


def withdraw(
    database: Database, project_id: str, actor: str, experiment_id: str, ids: Sequence[str]
) -> list[str]:
    with database.transaction() as session:
        experiment = load(session, project_id, experiment_id)
        return enrolments.remove(session, actor, experiment, listing.load(session, project_id, ids))


def repeat(
    database: Database, project_id: str, actor: str, experiment_id: str, wanted: rest.Repetition
) -> None:
    """Does nothing if that attempt has been given up already."""
    with database.transaction() as session:
        experiment = enrolments.locked(session, load(session, project_id, experiment_id))
        if wanted.part not in experiment.parts:
            raise InputError(f"the experiment has no part {wanted.part!r}")
        if experiment.attempts.get(wanted.part, 1) == wanted.attempt:
            steps.forget(session, experiment_id, wanted.part)
            experiment.attempts = experiment.attempts | {wanted.part: wanted.attempt + 1}
            audit.note(session, project_id, actor, "started over in", experiment, wanted.part)


def rename(database: Database, project_id: str, actor: str, experiment_id: str, name: str) -> None:
    with database.transaction() as session:
        if (experiment := load(session, project_id, experiment_id)).name != name:
            detail, experiment.name = f"name: {experiment.name} → {name}", name
            audit.note(session, project_id, actor, "edited", experiment, detail)


def set_deleted(
    database: Database, project_id: str, actor: str, experiment_id: str, *, deleted: bool
) -> None:
    with database.transaction() as session:
        experiment = session.get(Experiment, experiment_id)
        if experiment is None or experiment.project_id != project_id:
            raise NotFoundError("experiment")
        if experiment.deleted != deleted:
            experiment.deleted = deleted
            audit.note(session, project_id, actor, "deleted" if deleted else "restored", experiment)


def load(session: Session, project_id: str, experiment_id: str) -> Experiment:
    found = session.get(Experiment, experiment_id)
    if found is None or found.project_id != project_id or found.deleted:
        raise NotFoundError("experiment")
    return found
