"""Machines that an operator runs through a gateway, and the commands that they are given."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue, StrictBool

from cellwarden.assay import Strict
from cellwarden.errors import InputError
from cellwarden.platform.manifest import Text
from cellwarden.platform.rest.base import Body, Id, Name, Stored
from cellwarden.platform.rest.experiments import Progress

ANSWER = "answer"
HALTS = ("pause", "abort", "stop")
"""These only ever bring a machine to rest, so they are taken in any state and do not expire."""
COMMAND_LIFE_S = 10
SILENCE_S = 15
MachineState = Literal["idle", "running", "paused", "asking", "halted", "off"]
CommandState = Literal["waiting", "done", "refused", "lapsed"]
Word = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Revision = Annotated[int, Field(ge=0, lt=2**31 - 1)]
Argument = Name | StrictBool | float


class Blank(Body):
    """Something that the operator fills in, such as a distance to jog or a tube's name."""

    name: Word
    label: Name
    choices: tuple[Name, ...] = Field(default=(), max_length=200)
    limits: tuple[float, float] | None = None
    """Makes it a number between these."""

    def check(self, value: Argument | None) -> None:
        if self.limits:
            low, high = self.limits
            if not isinstance(value, float) or not low <= value <= high:
                raise InputError(f"{self.name} must be a number from {low:g} to {high:g}")
        elif self.choices and value not in self.choices:
            raise InputError(f"{self.name} must be one of: {', '.join(self.choices)}")
        elif not isinstance(value, str):
            raise InputError(f"{self.name} must be given, as text")


class Control(Body):
    """A button that a machine offers in its present state."""

    action: Word
    label: Name
    blanks: tuple[Blank, ...] = Field(default=(), max_length=20)
    confirm: Text | None = None
    """What to ask before it is sent."""


class Question(Body):
    """A machine waits until this is answered. The answer gives a `choice`, and fills the blanks."""

    id: Name
    text: Text
    choices: tuple[Name, ...] = Field(min_length=1, max_length=20)
    blanks: tuple[Blank, ...] = Field(default=(), max_length=20)
    suggested: dict[Word, Argument] = Field(default_factory=dict, max_length=21)
    """On a simulated machine, the true answer."""

    @property
    def wanted(self) -> Sequence[Blank]:
        return (Blank(name="choice", label="Choice", choices=self.choices), *self.blanks)


class MachineStatus(Body):
    kind: Word
    state: MachineState
    """"halted" is at rest after a fault or a stop; "off" is a gateway's last report."""
    activity: Text
    share: float | None = Field(default=None, ge=0, le=1)
    experiment_id: Id | None = None
    """What it works on, or last did."""
    question: Question | None = None
    controls: tuple[Control, ...] = Field(default=(), max_length=50)
    facts: dict[Name, Name] = Field(default_factory=dict, max_length=50)
    warnings: tuple[Text, ...] = Field(default=(), max_length=50)
    simulated: bool = False

    @property
    def at_rest(self) -> bool:
        return self.state in ("idle", "halted")


class Order(Body):
    """An operator's command."""

    action: Word
    """One of the machine's `controls`, "answer", or at any time "pause", "abort" or "stop"."""
    revision: Revision | None = None
    """The machine's, as it was read. All but those last three are refused if it has moved on."""
    question_id: Name | None = None
    arguments: dict[Word, Argument] = Field(default_factory=dict, max_length=21)

    def check(self, blanks: Sequence[Blank]) -> None:
        if unknown := sorted(self.arguments.keys() - {blank.name for blank in blanks}):
            raise InputError(f"{self.action} takes no {unknown[0]}")
        for blank in blanks:
            blank.check(self.arguments.get(blank.name))


class Command(Stored):
    machine_id: Id
    action: str
    detail: str
    ordered_by: str
    state: CommandState
    """"lapsed" if it expired, a halt overtook it, or the gateway restarted before confirming it."""
    refusal: str | None


class Machine(Stored):
    name: str
    revision: int
    """Rises with each command, restart, change of state and question."""
    status: MachineStatus
    seen_at: datetime
    silent: bool
    """If so, `status` is only the last that was heard."""
    last_command: Command | None


class Outcome(Body):
    command_id: Id
    refusal: Text | None = None


class Contact(Body):
    """All that a gateway tells the facility."""

    name: Name
    key: Id = Field(repr=False)
    """The gateway's own secret. While it is heard from, no other can have its machine's name."""
    boot: Id
    """New at each start, so that no command outlives one."""
    beat: Revision
    """Counts its contacts, so that one which is overtaken changes nothing."""
    status: MachineStatus
    steps: tuple[Progress, ...] = Field(default=(), max_length=200)
    outcomes: tuple[Outcome, ...] = Field(default=(), max_length=200)


class Delivery(Strict):
    """A command as its gateway gets it, again and again until it tells the outcome."""

    id: Id
    revision: int
    """Puts a machine's commands in order."""
    action: str
    question_id: str | None
    arguments: Mapping[str, JsonValue]
    within_s: float | None
    """How long after the contact was sent it may still be carried out."""


class Deliveries(Strict):
    commands: tuple[Delivery, ...]
