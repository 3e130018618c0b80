"""What a run tells its operator, and what it asks."""

from typing import Literal

from cellwarden.assay import Strict
from cellwarden.errors import InputError
from cellwarden.screens.plan import Solution

type Stage = Literal["seed", "dose", "photograph"]
STAGES: tuple[Stage, ...] = ("seed", "dose", "photograph")
DOING = {"seed": "seeding", "dose": "dosing", "photograph": "photographing"}
type Task = Literal[
    "check", "flush", "calibrate-pump", "calibrate-camera", "dry-run", "seed", "dose", "photograph"
]
type State = Literal["ready", "running", "asking", "paused", "stopped", "failed", "done"]
type Topic = Literal[
    "early",
    "unfinished",
    "flush",
    "load",
    "still-loaded",
    "place",
    "stayed",
    "orientation",
    "identity",
    "centre",
    "incubate",
    "spare-lid",
    "tare",
    "weigh",
]
SUSPENSION = "well-mixed cell suspension"
SIDES = {"back": 1j, "right": 1, "front": -1j, "left": -1}
"""Of the holder, as the operator sees it."""


def label(solution: Solution) -> str:
    return f"solution {solution.number} ({solution.name})"


class Question(Strict):
    """The machine stands still until this is answered."""

    id: str = ""
    """New for each question, so that a late or repeated answer cannot move the machine."""
    topic: Topic
    text: str
    choices: tuple[str, ...] = ("done",)
    """With none, the answer is a positive number in `unit`."""
    unit: str | None = None
    liquid: str | None = None
    """What is to go into the reservoir."""
    volume_ul: float | None = None
    suggestion: str | None = None
    """On a simulated bench, the true answer, such as what the balance shows."""

    def accept(self, answer: str) -> str:
        """The choice or the number that was meant, or `InputError`."""
        typed = answer.strip().casefold()
        if self.choices:
            meant = [c for c in self.choices if typed and c.casefold().startswith(typed)]
            if len(meant) != 1:
                raise InputError(f"answer with one of: {', '.join(self.choices)}")
            return meant[0]
        digits = typed.removesuffix(self.unit or "").strip().replace(",", ".")
        if not digits.replace(".", "", 1).isdecimal() or not 0 < float(digits) < 1e9:
            raise InputError(f"answer with a positive number of {self.unit}")
        return digits


class Status(Strict):
    task: Task
    state: State = "ready"
    step: str = ""
    """What it is doing; at the end, what came of it or why it failed."""
    done: int = 0
    total: int = 0
    """Drops, in this stage."""
    question: Question | None = None
    out_s: float | None = None
    """For how long the lid has been out of the incubator in this stage; None while it is in."""
    out_limit_s: float | None = None
    warnings: tuple[str, ...] = ()
    simulated: bool = False

    @property
    def ended(self) -> bool:
        return self.state in ("stopped", "failed", "done")
