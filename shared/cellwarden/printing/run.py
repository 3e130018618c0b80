"""One task on one printer, on a thread of its own. The command line and the gateway both use it."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from threading import Event as Flag
from threading import Thread

from cellwarden.devices.errors import DeviceError
from cellwarden.devices.motion import Controller
from cellwarden.errors import InputError
from cellwarden.printing import aligning, stages, upkeep
from cellwarden.printing.bench.operator import SimulatedOperator
from cellwarden.printing.desk import Desk, Stopped
from cellwarden.printing.dialogue import DOING, STAGES, State, Status, Task
from cellwarden.printing.head import Head
from cellwarden.printing.lids import LidFolder
from cellwarden.printing.station import Station
from cellwarden.printing.visit import Visit
from cellwarden.printing.work import Work

_UPKEEP = {
    "check": upkeep.check,
    "flush": upkeep.flush,
    "calibrate-pump": upkeep.calibrate_pump,
    "calibrate-camera": aligning.calibrate_camera,
}
_STAGES = {"seed": stages.seed, "dose": stages.dose, "photograph": stages.photograph}


class Run:
    """Every method may be called from any thread. To resume a stage, make a new run of it."""

    def __init__(
        self,
        station: Station,
        task: Task,
        lid: LidFolder | None = None,
        *,
        on_status: Callable[[Status], None] = lambda _: None,
        unattended: bool = False,
    ) -> None:
        """`InputError` if the task cannot be run now. `on_status` must return quickly."""
        if unattended and not station.simulated:
            raise InputError("only a simulated printer runs without an operator")
        self._station, self._task, self._lid, self._unattended = station, task, lid, unattended
        self._check()
        self._desk = Desk(Status(task=task, simulated=station.simulated), station.now_s, on_status)
        self._controller: Controller | None = None
        self._started, self._halted, self._ended = Flag(), Flag(), Flag()

    def start(self) -> None:
        """The operator's start, before which nothing moves."""
        if self._started.is_set() or not self._station.in_use.acquire(blocking=False):
            raise InputError("the printer is busy with a run")
        self._started.set()
        Thread(target=self._run, name="printer", daemon=True).start()

    def status(self) -> Status:
        return self._desk.status()

    def wait(self, timeout_s: float | None = None) -> Status:
        self._ended.wait(timeout_s)
        return self.status()

    def answer(self, question_id: str, text: str) -> None:
        self._desk.answer(question_id, text)

    def pause(self) -> None:
        """A drop in hand is finished first."""
        self._desk.pause(lambda: bool(self._controller and self._controller.hold()))

    def resume(self) -> None:
        self._desk.resume(lambda: self._controller.release() if self._controller else None)

    def stop(self) -> None:
        """Finish the drop in hand, and park. A machine that stood waiting stays where it is."""
        self._desk.stop()
        if self._controller and self._controller.held:
            self._halt()

    def emergency_stop(self) -> None:
        """Halt at once. A drop in hand is then in doubt."""
        self._halt()
        self._desk.stop()

    def _halt(self) -> None:
        self._halted.set()
        if self._controller:
            self._controller.emergency_stop()

    def _check(self) -> None:
        task, calibration = self._task, self._station.calibration
        if task in ("calibrate-camera", "dry-run", *STAGES):
            needed = ("pump",) if task == "calibrate-camera" else ("pump", "camera")
            for part in (part for part in needed if not getattr(calibration, part)):
                raise InputError(f"the {part} is not calibrated; run `printer calibrate-{part}`")
        if task in _UPKEEP:
            return
        if not self._lid:
            raise InputError(f"{task} needs a lid")
        if task == "dry-run":
            return
        history, name = self._lid.history(), self._lid.name
        seed, dose, _ = history.stages.values()
        if history.simulated not in (None, self._station.simulated):
            kind = "simulated" if history.simulated else "real"
            raise InputError(f"{name} was begun on a {kind} printer, and must stay on one")
        if task in STAGES and history.stages[task].finished_s:
            raise InputError(f"the {DOING[task]} of {name} is finished")
        if task != "seed" and not seed.finished_s:
            raise InputError(f"the seeding of {name} is not finished")
        if task == "photograph" and not (dose.finished_s or dose.done):
            raise InputError(f"{name} has not been dosed")

    def _run(self) -> None:
        ending: tuple[State, str] = "failed", "The run met a fault in the program; see its log."
        try:
            self._desk.tell(state="running", step="Connecting")
            with ExitStack() as stack:
                ending = "done", self._work(stack)
        except Stopped:
            ending = "stopped", f"Stopped.{self._advice()}"
        except (DeviceError, InputError, OSError) as error:
            cause = str(error)
            ending = "failed", f"{cause[:1].upper()}{cause[1:]}.{self._advice()}"
            if self._halted.is_set():
                ending = "stopped", f"Halted.{self._advice()}"
        finally:
            self._station.in_use.release()
            self._desk.end(*ending)
            self._ended.set()

    def _work(self, stack: ExitStack) -> str:
        station, task, lid, desk = self._station, self._task, self._lid, self._desk
        history = stack.enter_context(lid.journalling()) if lid and task in STAGES else None
        self._check()
        if lid and history:
            station.remember(lid.path)
        has_eyes = task not in ("flush", "calibrate-pump", "dry-run")
        camera = station.open_camera(stack) if has_eyes else None
        self._controller = controller = station.open_controller(stack)
        controller.connect()
        head = Head(controller, camera, station.setup, station.calibration, desk.checkpoint)
        stand_in = SimulatedOperator(station.bench, lid, station.folder) if station.bench else None
        work = Work(station, head, desk, stand_in, self._unattended)
        try:
            if task in _UPKEEP or not lid:
                return _UPKEEP[task](work)
            upkeep.check_limits(head, station.setup.lid_mm, lid.pattern.drops)
            if history and task in STAGES:
                # What will fail should do so before any cells are out.
                controller.check_stroke(lid.plan.design.dose_ul / head.pump.ul_per_mm)
                head.checked(head.picture())
                return _STAGES[task](Visit(work, lid, history, task))
            return upkeep.dry_run(work, lid.pattern)
        except Stopped as stopped:
            if stopped.may_move:
                desk.allow_parking()
                self._park(head)
            raise
        except InputError:
            self._park(head)
            raise

    def _park(self, head: Head) -> None:
        """So that the lid can be taken off."""
        if not self._halted.is_set():
            with suppress(DeviceError):
                head.park()

    def _advice(self) -> str:
        if self.status().out_s is None:
            return ""
        return " The lid is drying: start the same stage again to go on, or incubate it until then."
