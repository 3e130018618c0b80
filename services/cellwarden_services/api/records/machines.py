"""Machines, as their gateways report them."""

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from cellwarden.learning.classes import folded
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common, steps
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError, NotFoundError
from cellwarden_services.api.records.tables import Command, Machine, new_id, now

_SITUATION = {"state", "question", "experiment_id"}
"""A command that was given before one of these changed is out of date."""


def of(database: Database, project_id: str) -> list[rest.Machine]:
    query = select(Machine).filter_by(project_id=project_id, deleted=False)
    with database.transaction() as session:
        return [_view(session, m) for m in session.scalars(query.order_by(Machine.folded_name))]


def find(database: Database, project_id: str, machine_id: str) -> rest.Machine:
    with database.transaction() as session:
        machine = session.scalar(select(Machine).where(named(project_id, machine_id)))
        if machine is None:
            raise NotFoundError("machine")
        return _view(session, machine)


def hear(database: Database, project_id: str, contact: rest.Contact) -> str:
    """Store what a gateway says, and give its machine's id."""
    try:
        with database.transaction() as session:
            machine = _claim(session, project_id, contact)
            if machine.boot != contact.boot or machine.beat < contact.beat:
                _update(session, machine, contact)
            for outcome in contact.outcomes:
                _close(session, machine, outcome)
            return machine.id
    except IntegrityError as error:
        raise ConflictError("another contact for this machine came at the same moment") from error


def delete(database: Database, project_id: str, actor: str, machine_id: str) -> None:
    """Hide a machine until its gateway is heard again."""
    with database.transaction() as session:
        if (machine := locked(session, named(project_id, machine_id))) is None:
            raise NotFoundError("machine")
        if not machine.silent:
            raise ConflictError("the machine is still heard from; stop its gateway first")
        machine.deleted = True
        audit.note(session, project_id, actor, "deleted", machine)


def named(project_id: str, machine_id: str) -> ColumnElement[bool]:
    return (Machine.id == machine_id) & (Machine.project_id == project_id) & ~Machine.deleted


def locked(session: Session, where: ColumnElement[bool]) -> Machine | None:
    """SQLite has no lock for one row, but an update makes any database's other writers wait."""
    query = update(Machine).where(where).values(revision=Machine.revision)
    return session.scalar(query.returning(Machine))


def command_view(machine: Machine, command: Command) -> rest.Command:
    shown = common.view(rest.Command, command)
    expired = command.expires_at is not None and command.expires_at <= now()
    if shown.state == "waiting" and (expired or command.boot != machine.boot):
        return shown.model_copy(update={"state": "lapsed"})
    return shown


def _view(session: Session, machine: Machine) -> rest.Machine:
    query = select(Command).filter_by(machine_id=machine.id).order_by(Command.id.desc())
    last = session.scalar(query.limit(1))
    stored = rest.Machine.model_fields.keys() - {"last_command"}
    return rest.Machine(
        **{field: getattr(machine, field) for field in stored},
        last_command=command_view(machine, last) if last else None,
    )


def _claim(session: Session, project_id: str, contact: rest.Contact) -> Machine:
    name, key = folded(contact.name), common.sha256(contact.key)
    machine = locked(session, (Machine.project_id == project_id) & (Machine.folded_name == name))
    if machine is None:
        machine = Machine(id=new_id(), project_id=project_id, folded_name=name, revision=0)
    elif machine.key_sha256 != key:
        if not machine.silent:
            raise ConflictError(f"another gateway is running a machine called {machine.name!r}")
        machine.boot = ""
    machine.key_sha256 = key
    return machine


def _update(session: Session, machine: Machine, contact: rest.Contact) -> None:
    status, restarted = contact.status.model_dump(mode="json"), machine.boot != contact.boot
    if restarted or any(machine.status[field] != status[field] for field in _SITUATION):
        machine.revision += 1
    machine.name, machine.boot, machine.beat = contact.name, contact.boot, contact.beat
    machine.status, machine.seen_at, machine.deleted = status, now(), False
    session.add(machine)
    session.flush()
    for news in contact.steps:
        steps.note(session, machine, news)


def _close(session: Session, machine: Machine, outcome: rest.Outcome) -> None:
    command = session.get(Command, outcome.command_id)
    if command and (command.machine_id, command.state) == (machine.id, "waiting"):
        command.state, command.refusal = "refused" if outcome.refusal else "done", outcome.refusal
        if outcome.refusal:
            actor, detail = f"machine: {machine.name}", f"{command.detail}: {outcome.refusal}"
            audit.note(session, machine.project_id, actor, "refused a command to", machine, detail)
