"""A printer's state in the facility's terms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cellwarden.platform import rest
from cellwarden.platform.events import storable
from cellwarden.printing import Question, Station, Status
from cellwarden.printing.dialogue import State, Task
from cellwarden_services.gateways.printer.shelf import Held


class Upkeep(NamedTuple):
    task: Task
    label: str


UPKEEP = {
    "check": Upkeep("check", "Home and check"),
    "flush": Upkeep("flush", "Flush"),
    "calibrate_pump": Upkeep("calibrate-pump", "Calibrate the pump"),
    "calibrate_camera": Upkeep("calibrate-camera", "Calibrate the camera"),
}
_STATES: Mapping[State, rest.MachineState] = {
    "ready": "running",
    "running": "running",
    "asking": "asking",
    "paused": "paused",
    "stopped": "halted",
    "failed": "halted",
    "done": "idle",
}
_AT_REST = tuple(
    rest.Control(action=action, label=own.label, confirm=f"{own.label}? The head will move.")
    for action, own in UPKEEP.items()
)
_ABORT = rest.Control(action="abort", label="Stop the run")
_CONTROLS = {
    "running": (rest.Control(action="pause", label="Pause"), _ABORT),
    "paused": (rest.Control(action="resume", label="Resume"), _ABORT),
    "asking": (_ABORT,),
}
_STILL = "The printer stands still until you answer."
_AMOUNT, _DONE = "amount", "done"


def waiting(station: Station, troubles: Sequence[str], cut_off: Held | None) -> rest.MachineStatus:
    """Since the gateway's start, nothing has been run."""
    activity = "Ready."
    if cut_off:
        activity = f"The run on {cut_off.lid.name} was interrupted. Nothing moves until you go on."
    return rest.MachineStatus(
        kind=rest.PRINTER,
        state="halted" if cut_off else "idle",
        activity=_text(activity),
        experiment_id=cut_off.ticket.experiment_id if cut_off else None,
        controls=_AT_REST,
        warnings=_warnings(station, troubles),
        simulated=station.simulated,
    )


def working(
    station: Station, troubles: Sequence[str], status: Status, held: Held | None
) -> rest.MachineStatus:
    state, facts = _STATES[status.state], {"Task": status.task.replace("-", " ")}
    if held:
        facts["Lid"] = _text(held.lid.name)[: rest.MAX_NAME]
    if status.total:
        facts["Done"] = f"{status.done} of {status.total}"
    if status.out_s is not None and status.out_limit_s and not status.ended:
        limit_min = status.out_limit_s / 60
        facts["Out of the incubator"] = f"{status.out_s // 60:.0f} of at most {limit_min:.0f} min"
    return rest.MachineStatus(
        kind=rest.PRINTER,
        state=state,
        activity=_text(_STILL if status.question else status.step or "Starting"),
        share=min(1, status.done / status.total) if status.total and not status.ended else None,
        experiment_id=held.ticket.experiment_id if held else None,
        question=_question(status.question) if status.question else None,
        controls=_CONTROLS.get(state, _AT_REST),
        facts=facts,
        warnings=_warnings(station, (*status.warnings, *troubles)),
        simulated=station.simulated,
    )


def typed(arguments: Mapping[str, object]) -> str:
    """An answer as a run takes it."""
    amount = arguments.get(_AMOUNT)
    return f"{amount:f}" if isinstance(amount, int | float) else str(arguments.get("choice"))


def _question(asked: Question) -> rest.Question:
    blanks: tuple[rest.Blank, ...] = ()
    suggested: dict[str, str | float] = {"choice": asked.suggestion} if asked.suggestion else {}
    if not asked.choices:
        blanks = (rest.Blank(name=_AMOUNT, label=f"In {asked.unit}", limits=(0.001, 1e6)),)
        suggested = {"choice": _DONE, _AMOUNT: float(asked.suggestion)} if asked.suggestion else {}
    return rest.Question(
        id=asked.id,
        text=_text(asked.text),
        choices=asked.choices or (_DONE,),
        blanks=blanks,
        suggested=suggested,
    )


def _warnings(station: Station, others: Sequence[str]) -> tuple[str, ...]:
    parts = {"pump": station.calibration.pump, "camera": station.calibration.camera}
    own = (f"The {name} has not been calibrated." for name, known in parts.items() if not known)
    return tuple(dict.fromkeys(map(_text, (*others, *own))))[:50]


def _text(words: str) -> str:
    """It may quote a controller, or list hundreds of drops."""
    return storable(words)[:1000]
