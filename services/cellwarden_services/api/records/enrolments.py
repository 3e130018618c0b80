"""Which measurements an experiment has."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from cellwarden.assay import Part, assays
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.tables import Enrolment, Experiment, Measurement

_BY_ITS_PLAN = "the facility (by its plan)"


def of(session: Session, experiment_id: str) -> list[rest.Enrolled]:
    """Oldest first. Of the measurements of one part, the latest counts."""
    fields = rest.Enrolled.model_fields.keys() - {"part", "superseded"}
    query = select(Enrolment.part, *(getattr(Measurement, field) for field in fields))
    query = query.join(Measurement).where(Enrolment.experiment_id == experiment_id)
    rows = session.execute(query.where(~Measurement.deleted).order_by(Measurement.id)).all()
    latest = {row.part: row.id for row in rows}
    return [
        rest.Enrolled(**row._mapping, superseded=bool(row.part) and latest[row.part] != row.id)
        for row in rows
    ]


def experiments_with(database: Database, measurement_id: str) -> list[rest.Experiment]:
    query = select(Experiment).join(Enrolment).where(Enrolment.measurement_id == measurement_id)
    with database.transaction() as session:
        found = session.scalars(query.where(~Experiment.deleted).order_by(Experiment.id))
        return [common.view(rest.Experiment, experiment) for experiment in found]


def locked(session: Session, experiment: Experiment) -> Experiment:
    """Of two callers that add the same measurement, the second then sees the first's."""
    session.execute(update(Experiment).filter_by(id=experiment.id).values(kind=Experiment.kind))
    session.refresh(experiment)
    return experiment


def add(
    session: Session,
    actor: str,
    experiment: Experiment,
    measurements: Sequence[Measurement],
    part: str | None,
) -> list[str]:
    query = select(Enrolment).filter_by(experiment_id=experiment.id)
    present = {enrolment.measurement_id: enrolment for enrolment in session.scalars(query)}
    if len(present.keys() | {m.id for m in measurements}) > rest.MAX_ENROLLED:
        raise InputError(f"an experiment has at most {rest.MAX_ENROLLED:,} measurements")
    changed = []
    for measurement in measurements:
        own, known = _part(experiment, measurement, part), present.get(measurement.id)
        if known is None or own not in (None, known.part):
            known = known or Enrolment(experiment_id=experiment.id, measurement_id=measurement.id)
            known.part = own
            session.add(known)
            detail = measurement.name + (f" as {own}" if own else "")
            audit.note(session, experiment.project_id, actor, "added to", experiment, detail)
            changed.append(measurement.id)
    return changed


def remove(
    session: Session, actor: str, experiment: Experiment, measurements: Sequence[Measurement]
) -> list[str]:
    names = {measurement.id: measurement.name for measurement in measurements}
    query = delete(Enrolment).filter_by(experiment_id=experiment.id)
    query = query.where(Enrolment.measurement_id.in_(names))
    removed = list(session.scalars(query.returning(Enrolment.measurement_id)))
    for key in removed:
        audit.note(session, experiment.project_id, actor, "took out of", experiment, names[key])
    return removed


def place(session: Session, actor: str, measurement: Measurement, wanted: rest.Place) -> None:
    """A deleted experiment takes it too, so that a gateway's spool is never held up."""
    experiment = session.get(Experiment, wanted.experiment_id)
    if experiment is None or experiment.project_id != measurement.project_id:
        raise NotFoundError("experiment")
    add(session, actor, experiment, [measurement], wanted.part)


def join_plan(session: Session, measurement: Measurement, part: Part) -> None:
    """Put a measurement that came without a place into the one experiment that waits for it.

    A plan can be run twice, so where there is any doubt that is left to a person.
    """
    if session.scalar(select(Enrolment.id).filter_by(measurement_id=measurement.id).limit(1)):
        return
    wanted = {"project_id": measurement.project_id, "assay": measurement.assay, "deleted": False}
    waiting = [
        experiment
        for experiment in session.scalars(
            select(Experiment).filter_by(plan_key=part.plan, **wanted)
        )
        if part.name in experiment.parts and _lacks(of(session, experiment.id), part.name)
    ]
    if len(waiting) == 1:
        # A full experiment must not cost the measurement its result.
        with suppress(InputError):
            add(session, _BY_ITS_PLAN, waiting[0], [measurement], part.name)


def _lacks(enrolled: Sequence[rest.Enrolled], part: str) -> bool:
    return all(one.part != part or one.state == "failed" for one in enrolled)


def _part(experiment: Experiment, measurement: Measurement, part: str | None) -> str | None:
    if measurement.assay != experiment.assay:
        raise InputError(
            f"an experiment has one assay, here {experiment.assay}, "
            f"and {measurement.name!r} is of {measurement.assay}"
        )
    if experiment.plan_key and measurement.result:
        assay = assays()[measurement.assay]
        own = assay.part(assay.result.model_validate(measurement.result.values))
        if own is None or own.plan != experiment.plan_key or part not in (None, own.name):
            raise InputError(f"{measurement.name!r} was not made as {part or 'part'} of this plan")
        part = own.name
    if experiment.plan_key and part is None:
        raise InputError(f"{measurement.name!r} has no result yet, so say which part it is")
    if part is not None and part not in experiment.parts:
        known = ", ".join(experiment.parts) or "none"
        raise InputError(f"the experiment has no part {part!r}; it has {known}")
    return part
