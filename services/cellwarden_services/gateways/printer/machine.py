"""The printer as the facility sees it. Only a command makes a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.printing import Run, Station, Status
from cellwarden.printing.dialogue import Task
from cellwarden_services.gateways.printer import showing
from cellwarden_services.gateways.printer.shelf import Held, Shelf

_STOPPING_S = 15


@dataclass
class _Work:
    run: Run
    held: Held | None
    has_begun: bool = False
    is_reviewed: bool = False


class Printer:
    def __init__(self, station: Station, shelf: Shelf) -> None:
        self._station, self._shelf = station, shelf
        self._work: _Work | None = None
        self._is_off = False

    def status(self) -> rest.MachineStatus:
        work, troubles = self._work, self._shelf.troubles
        if work is None:
            shown = showing.waiting(self._station, troubles, self._shelf.cut_off)
        else:
            shown = showing.working(self._station, troubles, self._follow(work), work.held)
        return shown.model_copy(update={"state": "off"}) if self._is_off else shown

    def steps(self) -> Sequence[rest.Progress]:
        return self._shelf.steps()

    def obey(self, command: rest.Delivery) -> None:
        action, run = command.action, self._running()
        if self._is_off and action not in rest.HALTS:
            raise InputError("the gateway is being stopped")
        if action == rest.RUN_LID or action in showing.UPKEEP:
            if run:
                raise InputError("the printer is busy with a run")
            self._start(command)
        elif run is None:
            if action not in rest.HALTS:
                raise InputError("the printer has no run in hand")
        elif action == rest.ANSWER:
            run.answer(command.question_id or "", showing.typed(command.arguments))
        else:
            steer = {"pause": run.pause, "resume": run.resume, "abort": run.stop}
            if not (act := (steer | {"stop": run.emergency_stop}).get(action)):
                raise InputError(f"a printer has no command {action}")
            act()

    def switch_off(self) -> None:
        """A drop in hand is finished if that takes no longer than it should."""
        self._is_off = True
        if run := self._running():
            run.stop()
            if not run.wait(_STOPPING_S).ended:
                run.emergency_stop()
                run.wait(1)

    def _running(self) -> Run | None:
        return self._work.run if self._work and not self._work.run.status().ended else None

    def _start(self, command: rest.Delivery) -> None:
        if self._work:
            self._follow(self._work)
        held: Held | None = None
        try:
            if command.action == rest.RUN_LID:
                job = rest.LidJob.model_validate(command.arguments)
                task: Task = job.task
                held = self._shelf.take(job, simulated=self._station.simulated)
            else:
                task = showing.UPKEEP[command.action].task
            run = Run(self._station, task, held.lid if held else None)
        except ValidationError as error:
            raise InputError("the gateway cannot read this plan; upgrade it") from error
        except OSError as error:
            raise InputError(f"the gateway cannot keep a journal ({error.strerror})") from error
        run.start()
        self._work = _Work(run, held)

    def _follow(self, work: _Work) -> Status:
        """The run's status. Its lid's steps are brought up to date first."""
        status, held = work.run.status(), work.held
        if held is None or work.is_reviewed:
            return status
        if status.ended:
            if status.task == "dry-run":
                self._shelf.note(
                    held, status.task, "done" if status.state == "done" else "interrupted"
                )
            self._shelf.review(held)
            work.is_reviewed = True
        elif not work.has_begun and _is_journalled(held, status):
            self._shelf.note(held, status.task, "running")
            work.has_begun = True
        return status


def _is_journalled(held: Held, status: Status) -> bool:
    """The facility must never know of a stage that the journal does not."""
    return any(
        stage == status.task and own.state != "not begun"
        for stage, own in held.lid.stages().items()
    )
