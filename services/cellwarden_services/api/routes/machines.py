"""A project's machines: their gateways' contacts, and operators' commands."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool

from cellwarden.platform import rest
from cellwarden_services.api import commanding
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records import commands, machines
from cellwarden_services.api.records.tables import now
from cellwarden_services.api.routes.parameters import CommandWait, RetryKey

router = APIRouter(prefix="/machines", tags=["machines"])
for_admins = APIRouter(prefix="/machines", tags=["machines"])


@router.get("")
def list_machines(here: Here, project: InProject) -> list[rest.Machine]:
    """List the machines that gateways have reported, by name."""
    return machines.of(here.database, project.id)


@router.post("/contact")
async def hear_gateway(
    here: Here,
    project: InProject,
    contact: rest.Contact,
    wait_s: Annotated[float, Query(ge=0, le=10, description="Hold on until a command.")] = 0,
) -> rest.Deliveries:
    """For a gateway: report its machine's status, and fetch its commands."""
    asked_at = now()
    machine_id = await run_in_threadpool(machines.hear, here.database, project.id, contact)
    here.changes.announce(machine_id)
    look = partial(commands.due, here.database, machine_id, contact.boot, asked_at)
    return await here.hold(
        commanding.inbox(machine_id), wait_s, look, lambda due: bool(due.commands)
    )


@router.get("/{machine_id}")
async def get_machine(
    here: Here,
    project: InProject,
    machine_id: rest.Id,
    after: Annotated[rest.Revision | None, Query(description="A revision that was read.")] = None,
    wait_s: Annotated[float, Query(ge=0, le=60, description="Hold on until a later one.")] = 0,
) -> rest.Machine:
    """Show a machine's state, its question and the controls that it offers."""
    look = partial(machines.find, here.database, project.id, machine_id)
    return await here.hold(machine_id, wait_s, look, lambda m: m.silent or m.revision != after)


@router.post("/{machine_id}/commands", status_code=202)
async def command_machine(
    here: Here,
    who: Who,
    project: InProject,
    machine_id: rest.Id,
    order: rest.Order,
    key: RetryKey,
    wait_s: CommandWait = 0,
) -> rest.Command:
    """Give a command. Sent again with its key, it tells what has become of it."""
    give = partial(commands.give, here.database, project.id, who.name, key, machine_id, order)
    return await commanding.dispatch(here, give, wait_s)


@for_admins.post("/{machine_id}/delete", status_code=204)
def delete_machine(here: Here, who: Who, project: InProject, machine_id: rest.Id) -> None:
    """Hide a silent machine until its gateway is heard again."""
    machines.delete(here.database, project.id, who.name, machine_id)
