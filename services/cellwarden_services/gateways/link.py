"""Joins an operated machine to the facility: its status goes out, and commands come in."""

import logging
import time
import uuid
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Protocol, get_args

from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.client import Client
from cellwarden.platform.errors import OutageError
from cellwarden.platform.events import storable
from cellwarden_services.gateways import metrics
from cellwarden_services.gateways.settings import GatewaySettings

log = logging.getLogger(__name__)
_HOLD_S = rest.SILENCE_S / 5
_AT_ONCE = 200


class Operated(Protocol):
    """No method may block, since an emergency stop waits behind it. One runs at a time."""

    def status(self) -> rest.MachineStatus: ...

    def steps(self) -> Sequence[rest.Progress]: ...

    def obey(self, command: rest.Delivery) -> None:
        """Begin to carry it out, or raise `InputError`."""


class Link:
    """One thread repeats `listen`, and another `report`. Each contact of either brings commands."""

    def __init__(self, settings: GatewaySettings, name: str, key: str, machine: Operated) -> None:
        self._settings, self._machine = settings, machine
        self._name, self._key, self._boot = name, key, uuid.uuid4().hex
        self._lock = Lock()
        self._client: Client | None = None
        self._beat = self._halted_at = 0
        self._handled: set[str] = set()
        self._outcomes: list[rest.Outcome] = []
        self._told: tuple[int, rest.MachineStatus | None] = (0, None)
        self._told_steps: set[rest.Progress] = set()

    def listen(self, _stopping: Callable[[], bool]) -> None:
        """Wait a few seconds for a command. This is also the machine's sign of life."""
        self._exchange(_HOLD_S if self._told[0] else 0)

    def report(self, _stopping: Callable[[], bool] = bool) -> None:
        """Make contact if there is news."""
        with self._lock:
            has_news = self._outcomes or self._untold() or self._machine.status() != self._told[1]
        if has_news:
            self._exchange(0)

    def _exchange(self, wait_s: float) -> None:
        try:
            client = self._client = self._client or self._settings.connect(patience_s=0)
            contact = self._contact()
            # A sleeping computer stops the first clock, and the second can be set back.
            sent_s = time.monotonic(), time.time()
            commands = client.contact(contact, wait_s).commands
        except InputError as error:
            raise OutageError(f"the facility refuses the machine: {error}") from error
        except ValidationError as error:
            raise OutageError(f"{self._settings.url} does not answer as a facility does") from error
        metrics.LAST_CONTACT.set_to_current_time()
        with self._lock:
            self._note_told(contact)
            # A halt goes first, so that nothing which it overtook is begun.
            for command in sorted(commands, key=lambda c: c.action not in rest.HALTS):
                if command.id not in self._handled:
                    age_s = max(time.monotonic() - sent_s[0], time.time() - sent_s[1])
                    self._handle(command, age_s)

    def _contact(self) -> rest.Contact:
        with self._lock:
            self._beat += 1
            status = self._machine.status()
            for state in get_args(rest.MachineState):
                metrics.STATE.labels(state).set(state == status.state)
            return rest.Contact(
                name=self._name,
                key=self._key,
                boot=self._boot,
                beat=self._beat,
                status=status,
                steps=self._untold()[:_AT_ONCE],
                outcomes=self._outcomes[:_AT_ONCE],
            )

    def _untold(self) -> list[rest.Progress]:
        return [step for step in self._machine.steps() if step not in self._told_steps]

    def _note_told(self, contact: rest.Contact) -> None:
        self._outcomes = [outcome for outcome in self._outcomes if outcome not in contact.outcomes]
        # The facility takes no news from a contact that a later one has overtaken.
        if contact.beat > self._told[0]:
            self._told = contact.beat, contact.status
            self._told_steps = {*self._told_steps, *contact.steps} & {*self._machine.steps()}

    def _handle(self, command: rest.Delivery, age_s: float) -> None:
        self._handled.add(command.id)
        refusal = None
        try:
            if command.action in rest.HALTS:
                self._halted_at = max(self._halted_at, command.revision)
            elif command.revision < self._halted_at:
                raise InputError("the machine was told to halt after this command")
            elif age_s > (command.within_s or 0):
                raise InputError("the command reached the machine too late; give it again")
            self._machine.obey(command)
        except InputError as error:
            refusal = storable(str(error))[:1000]
        log.info("%s: %s", command.action, refusal or "obeyed")
        metrics.COMMANDS.labels(command.action, "refused" if refusal else "done").inc()
        self._outcomes.append(rest.Outcome(command_id=command.id, refusal=refusal))
