"""Operators' commands to machines.

One that may move a machine must name the revision that the operator saw, expires within seconds,
lapses if a halt follows it, and goes only to the run of the gateway that it was given to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlalchemy import or_, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, undefer

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common, machines
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError, NotFoundError
from cellwarden_services.api.records.tables import Command, Json, Machine, now


@dataclass(frozen=True)
class Instruction:
    """What the gateway is to be told, and what the audit trail."""

    arguments: Json
    detail: str


Vet = Callable[[Session, Machine], Instruction]
"""Runs while the machine is locked, and raises if the command cannot be given."""


def give(
    database: Database,
    project_id: str,
    actor: str,
    retry_key: str,
    machine_id: str,
    order: rest.Order,
    vet: Vet | None = None,
    request: BaseModel | None = None,
) -> rest.Command:
    """Without `vet`, it must be a halt, an answer, or a control that the machine offers."""
    try:
        with database.transaction() as session:
            machine = machines.locked(session, machines.named(project_id, machine_id))
            if machine is None:
                raise NotFoundError("machine")
            command = common.repeated(session, Command, project_id, retry_key, request or order)
            if command is None:
                _require_current(machine, order)
                instruction = vet(session, machine) if vet else _offered(machine, order)
                command = _add(session, actor, machine, order, instruction)
                command.retry_key = retry_key
                command.fingerprint = common.fingerprint(request or order)
                session.flush()
            elif command.machine_id != machine_id:
                raise ConflictError("this Idempotency-Key was used for another machine")
            return machines.command_view(machine, command)
    except IntegrityError as error:
        raise ConflictError("this Idempotency-Key was used for another machine") from error


def find(database: Database, command_id: str) -> tuple[rest.Command, bool]:
    """A command, and whether its machine is silent."""
    with database.transaction() as session:
        command = session.get_one(Command, command_id)
        machine = session.get_one(Machine, command.machine_id)
        return machines.command_view(machine, command), machine.silent


def due(database: Database, machine_id: str, boot: str, asked_at: datetime) -> rest.Deliveries:
    """Lives are counted from `asked_at`, so the gateway's clock need not agree with this one."""
    query = select(Command).filter_by(machine_id=machine_id, boot=boot, state="waiting")
    query = query.where(or_(Command.expires_at.is_(None), Command.expires_at > now()))
    query = query.options(undefer(Command.arguments)).order_by(Command.revision)
    with database.transaction() as session:
        return rest.Deliveries(
            commands=tuple(
                rest.Delivery(
                    id=c.id,
                    revision=c.revision,
                    action=c.action,
                    question_id=c.question_id,
                    arguments=c.arguments,
                    within_s=(c.expires_at - asked_at).total_seconds() if c.expires_at else None,
                )
                for c in session.scalars(query)
            )
        )


def _require_current(machine: Machine, order: rest.Order) -> None:
    if order.action in rest.HALTS:
        return
    if machine.silent:
        raise ConflictError(f"{machine.name} is silent; see that its gateway is running")
    if order.revision is None:
        raise InputError("the command must give the machine's revision, as it was read")
    if order.revision != machine.revision:
        raise ConflictError(f"{machine.name} has moved on since you looked; look again")


def _offered(machine: Machine, order: rest.Order) -> Instruction:
    status = rest.MachineStatus.model_validate(machine.status)
    control = next((c for c in status.controls if c.action == order.action), None)
    given = "; ".join(f"{name}: {value}" for name, value in order.arguments.items())
    if order.action in rest.HALTS:
        order.check(())
        detail = "emergency stop" if order.action == "stop" else order.action
    elif order.action == rest.ANSWER:
        if status.question is None or status.question.id != order.question_id:
            raise ConflictError(f"{machine.name} is not asking the question that this answers")
        order.check(status.question.wanted)
        detail = f"answer to “{status.question.text}” ({given})"
    elif control:
        order.check(control.blanks)
        detail = control.label + (f" ({given})" if given else "")
    else:
        raise ConflictError(f"{machine.name} does not offer {order.action} now")
    return Instruction(dict(order.arguments), detail)


def _add(
    session: Session, actor: str, machine: Machine, order: rest.Order, instruction: Instruction
) -> Command:
    moment, halts = now(), order.action in rest.HALTS
    if halts:
        earlier = update(Command).filter_by(machine_id=machine.id, boot=machine.boot)
        earlier = earlier.where(Command.state == "waiting", Command.expires_at.is_not(None))
        session.execute(earlier.values(expires_at=moment))
    machine.revision += 1
    command = Command(
        project_id=machine.project_id,
        machine_id=machine.id,
        boot=machine.boot,
        revision=machine.revision,
        action=order.action,
        question_id=order.question_id,
        arguments=instruction.arguments,
        detail=instruction.detail,
        ordered_by=actor,
        expires_at=None if halts else moment + timedelta(seconds=rest.COMMAND_LIFE_S),
    )
    session.add(command)
    audit.note(session, machine.project_id, actor, "commanded", machine, instruction.detail)
    return command
