"""How far the machines have got with an experiment's parts."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from cellwarden.platform import rest
from cellwarden_services.api.records import common
from cellwarden_services.api.records.errors import ConflictError
from cellwarden_services.api.records.tables import Experiment, Machine, Step, now


def of(session: Session, experiment_id: str) -> list[rest.Step]:
    found = session.scalars(select(Step).filter_by(experiment_id=experiment_id).order_by(Step.id))
    return [common.view(rest.Step, step) for step in found]


def note(session: Session, machine: Machine, news: rest.Progress) -> None:
    """News of an unknown part or an old attempt is passed over: a refusal would cut it off."""
    experiment = session.get(Experiment, news.experiment_id)
    if experiment is None or experiment.project_id != machine.project_id:
        return
    if news.part in experiment.parts and news.attempt == experiment.attempts.get(news.part, 1):
        place = news.model_dump(include={"experiment_id", "part", "name"})
        step = session.scalar(select(Step).filter_by(**place)) or Step(**place)
        if (step.state, step.machine_id) != (news.state, machine.id):
            step.state, step.machine_id, step.changed_at = news.state, machine.id, now()
        step.attempt, step.note, step.next_due_at = news.attempt, news.note, news.next_due_at
        session.add(step)


def forget(session: Session, experiment_id: str, part: str) -> None:
    for step in session.scalars(select(Step).filter_by(experiment_id=experiment_id, part=part)):
        if step.state == "running" and not step.machine.silent:
            raise ConflictError(f"{step.machine_name} is working on {part}; stop that first")
        session.delete(step)
