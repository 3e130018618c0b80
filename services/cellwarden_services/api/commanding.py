"""Hands a command to the gateway that waits for one, and waits for what becomes of it."""

from collections.abc import Callable
from functools import partial

from fastapi.concurrency import run_in_threadpool

from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import commands


def inbox(machine_id: str) -> str:
    """What a gateway's contact waits on. Its own reports are announced by the machine's id."""
    return f"commands {machine_id}"


async def dispatch(here: Facility, give: Callable[[], rest.Command], wait_s: float) -> rest.Command:
    given = await run_in_threadpool(give)
    here.changes.announce(inbox(given.machine_id))
    look = partial(commands.find, here.database, given.id)
    command, _ = await here.hold(given.machine_id, wait_s, look, _is_settled)
    return command


def _is_settled(found: tuple[rest.Command, bool]) -> bool:
    command, silent = found
    return silent or command.state != "waiting"
