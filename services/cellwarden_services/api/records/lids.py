"""A screen's lids: where each stands, and whether a printer may start a stage of one."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.screens.plan import Plan
from cellwarden_services.api.records import audit, commands, common, enrolments, experiments, steps
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError, NotFoundError
from cellwarden_services.api.records.tables import Machine


def state(
    screen: rest.Experiment,
    number: int,
    known: Sequence[rest.Step],
    enrolled: Sequence[rest.Enrolled],
) -> rest.LidState:
    name = rest.lid_name(number)
    return rest.LidState(
        number=number,
        attempt=screen.attempts.get(name, 1),
        steps={step.name: step for step in known if step.part == name},
        measurement=next((m for m in enrolled if m.part == name and not m.superseded), None),
    )


def run(
    database: Database,
    project_id: str,
    actor: str,
    retry_key: str,
    experiment_id: str,
    wanted: rest.LidRun,
) -> rest.Command:
    def vet(session: Session, machine: Machine) -> commands.Instruction:
        screen = experiments.load(session, project_id, experiment_id)
        if screen.kind != "screen":
            raise NotFoundError("screen")
        plan, known = Plan.model_validate(screen.plan), steps.of(session, experiment_id)
        shown, enrolled = common.view(rest.Experiment, screen), enrolments.of(session, screen.id)
        lid = state(shown, plan.lid(wanted.lid).number, known, enrolled)
        _check(machine, lid, wanted.task)
        job = rest.LidJob(
            experiment_id=experiment_id,
            screen=screen.name,
            plan=plan,
            lid=lid.number,
            attempt=lid.attempt,
            task=wanted.task,
            begun=tuple(step.name for step in lid.begun),
        )
        what = f"{wanted.task.replace('-', ' ')} {lid.name}"
        audit.note(
            session, project_id, actor, "ordered a run of", screen, f"{what}, on {machine.name}"
        )
        return commands.Instruction(job.model_dump(mode="json"), f"{what} of {screen.name}")

    order = rest.Order(action=rest.RUN_LID, revision=wanted.revision)
    asked = _Asked(experiment_id=experiment_id, **dict(wanted))
    return commands.give(
        database, project_id, actor, retry_key, wanted.machine_id, order, vet, asked
    )


class _Asked(rest.LidRun):
    """The whole request, to tell a retry from a reused key."""

    experiment_id: str


def _check(machine: Machine, lid: rest.LidState, task: rest.LidTask) -> None:
    status = rest.MachineStatus.model_validate(machine.status)
    if status.kind != rest.PRINTER:
        raise InputError(f"{machine.name} is no printer")
    if not status.at_rest:
        raise ConflictError(f"{machine.name} is busy")
    if task == "dry-run":
        return
    # Only one journal knows which drops have had their dose.
    if other := next((step for step in lid.begun if step.machine_id != machine.id), None):
        raise ConflictError(f"{lid.name} was begun on {other.machine_name}, and must stay there")
    if lid.next_stage is None:
        raise ConflictError(f"{lid.name} is finished")
    gives_up_dosing = task == "photograph" and "dose" in lid.steps
    if task != lid.next_stage and not gives_up_dosing:
        raise ConflictError(f"the next stage of {lid.name} is to {lid.next_stage} it")
