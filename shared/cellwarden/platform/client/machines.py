"""Operating machines, and being the gateway of one."""

import math

from pydantic import BaseModel, TypeAdapter

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.client.base import InProject
from cellwarden.platform.errors import OutageError

_OUTCOME_S = rest.COMMAND_LIFE_S + 1
_MOVING_PATIENCE_S = 2
"""A start that waited out an outage would surprise whoever stands at the machine."""
_SLACK_S = 5


class Machines(InProject):
    """A command returns once it is taken. If the machine refuses it, that is an `InputError`."""

    def machines(self) -> list[rest.Machine]:
        listed = self._api.request("GET", f"{self._base}/machines")
        return TypeAdapter(list[rest.Machine]).validate_json(listed)

    def machine(self, machine_id: str) -> rest.Machine:
        return self._call(rest.Machine, "GET", f"/machines/{machine_id}")

    def changed(self, machine: rest.Machine, wait_s: float = 20) -> rest.Machine:
        """The machine once it has another revision or is silent, or else after `wait_s`."""
        query = {"after": machine.revision, "wait_s": wait_s}
        return self._call(rest.Machine, "GET", f"/machines/{machine.id}", params=query)

    def command(
        self, machine: rest.Machine, action: str, **arguments: str | float | bool
    ) -> rest.Command:
        """One of the machine's controls, or at any time "pause", "abort" or "stop"."""
        question = machine.status.question if action == rest.ANSWER else None
        order = rest.Order(
            action=action,
            revision=machine.revision,
            question_id=question.id if question else None,
            arguments=arguments,
        )
        return self._order(f"/machines/{machine.id}/commands", order, halts=action in rest.HALTS)

    def answer(self, machine: rest.Machine, **arguments: str | float | bool) -> rest.Command:
        """Answer the question that the machine had when it was read, with a `choice`."""
        return self.command(machine, rest.ANSWER, **arguments)

    def contact(self, contact: rest.Contact, wait_s: float = 0) -> rest.Deliveries:
        """For a gateway: report, and fetch commands."""
        return self._call(
            rest.Deliveries,
            "POST",
            "/machines/contact",
            json=contact.model_dump(mode="json"),
            params={"wait_s": wait_s},
            timeout=wait_s + _SLACK_S,
        )

    def _order(self, path: str, request: BaseModel, *, halts: bool) -> rest.Command:
        command = self._call(
            rest.Command,
            "POST",
            path,
            json=request.model_dump(mode="json"),
            params={"wait_s": _OUTCOME_S},
            most_patience_s=math.inf if halts else _MOVING_PATIENCE_S,
        )
        if command.refusal:
            raise InputError(command.refusal)
        if command.state != "done":
            raise OutageError(f"The machine has not confirmed the command ({command.detail}).")
        return command
