"""One stay of a lid on the printer: its journal, its evaporation clock, and finding its drops."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cellwarden.devices.errors import NotRunError
from cellwarden.errors import InputError
from cellwarden.printing import timing
from cellwarden.printing.dialogue import Stage
from cellwarden.printing.history import Event, History
from cellwarden.printing.lids import LidFolder
from cellwarden.printing.pattern import place_mm
from cellwarden.printing.registration.eyes import CameraEyes
from cellwarden.printing.registration.finding import FoundLid, find_lid
from cellwarden.printing.work import Work
from cellwarden.screens.geometry import footprint_radius_mm
from cellwarden.screens.plan import Drop

_YES_OR_NO = ("yes", "no")


class Visit:
    def __init__(self, work: Work, lid: LidFolder, history: History, stage: Stage) -> None:
        self.work, self.lid, self.history, self._name = work, lid, history, stage
        self.stage = history.stages[stage]
        self.found: FoundLid | None = None
        """None while the lid lies as it was seeded."""
        self._waits = work.desk.waits
        self._is_flushed = False

    def note(self, kind: Any, **fields: Any) -> None:
        fields.setdefault("at_s", self.work.station.now_s())
        self.lid.note(Event(kind=kind, stage=self._name, **fields))

    def begin(self) -> None:
        """Settle what must be known before anything moves, and home."""
        work, stage = self.work, self.stage
        if stage.first_drop_s is None and self._name != "seed":
            self._check_incubation()
        self.note("began", simulated=work.station.simulated)
        work.desk.tell(out_limit_s=self.lid.plan.longest_out_s)
        planned_ul = self.lid.plan.design.dead_volume_ul
        if planned_ul < work.dead_ul and self._name != "photograph":
            work.desk.warn(
                f"Each loading takes {work.dead_ul:g} µl beyond its drops, and the plan allows "
                f"{planned_ul:g} µl; make more of each solution."
            )
        if stage.out_since_s is not None:
            text = f"Has {self.lid.name} lain untouched on the printer since the interruption?"
            if work.ask("stayed", text, choices=_YES_OR_NO) == "yes":
                work.desk.lid_is_out(stage.out_since_s - stage.earlier_out_s)
            else:
                self.note("back", at_s=stage.last_s)
        work.home()

    def load(self, liquid: str, needed_ul: float, planned_ul: float, *, wash: bool) -> None:
        """What the tube holds is unknown at first, so a run's first loading follows a flush."""
        work, first = self.work, not self._is_flushed
        self._is_flushed = True
        if first and self.stage.loaded == liquid:
            text = f"Is {liquid} still loaded, with nothing else pumped since?"
            if work.ask("still-loaded", text, choices=_YES_OR_NO, liquid=liquid) == "yes":
                return
        self.note("loading", text=liquid)
        if first or wash:
            work.flush()
        work.load(liquid, needed_ul, planned_ul)
        self.note("loaded", text=liquid)

    def take_out(self) -> None:
        if self.stage.out_since_s is not None:
            return
        self.work.head.park()
        if self._name == "seed" and not self.stage.done and not self.stage.in_doubt:
            first = (
                f"Write {self.lid.name} on the side of a new {self.lid.plan.design.lid_cm} cm lid"
            )
        else:
            first = f"Take {self.lid.name} from the incubator"
        self.work.ask(
            "place", f"{first}, and lay it in the holder, inside up and with its label at the back."
        )
        self.note("out")
        self.work.desk.lid_is_out(self.stage.last_s - self.stage.earlier_out_s)

    def register(self) -> None:
        work, (seed, *_) = self.work, self.history.stages.values()
        work.desk.tell(step="Finding the drops")
        lost = {name for stage in self.history.stages.values() for name in stage.missing}
        eyes = CameraEyes(work, self.lid.name, footprint_radius_mm(self.lid.plan.design.drop_ul))
        unsure = lost | seed.in_doubt
        # Before the search, in which the lid may be picked up to read its label.
        self._waits = work.desk.waits
        self.found = find_lid(eyes, self.lid.pattern, seed.done - unsure, unsure)

    def check_reach(self, drops: Iterable[Drop]) -> None:
        if beyond := [drop.name for drop in drops if not self.work.head.reaches(self.place(drop))]:
            raise InputError(f"drop {beyond[0]} is beyond the soft limits; centre the lid")

    def place(self, drop: Drop) -> complex:
        if self.found:
            return self.found.place_mm(drop)
        return self.work.station.setup.lid_mm + place_mm(drop)

    def undisturbed[T](self, act: Callable[[], T]) -> T:
        """Act on the lid where it lies now. It may be knocked whenever the machine waits."""
        desk = self.work.desk
        while True:
            while self.found and self._waits != desk.waits:
                self._waits = desk.waits
                if not self.found.lies_unmoved():
                    desk.warn("The lid was moved during the run, and has been found again.")
                    self.register()
            outcome = act()
            desk.checkpoint()
            if not self.found or self._waits == desk.waits:
                return outcome

    def pump_into(self, drop: Drop, volume_ul: float) -> None:
        head = self.work.head
        self.undisturbed(lambda: head.aim(self.place(drop)))
        self.note("pumping", drop=drop.name)
        try:
            head.dispense(volume_ul)
        except NotRunError:
            self.note("not pumped", drop=drop.name)
            raise
        self.note("pumped", drop=drop.name)

    def report(self, step: str, drops: Sequence[Drop]) -> None:
        done = sum(self.stage.has_dealt_with(drop.name) for drop in drops)
        self.work.desk.tell(step=step, done=done, total=len(drops))

    def finish(self, request: str) -> None:
        work = self.work
        if self.stage.out_since_s is not None:
            work.head.park()
            work.ask("incubate", request)
            self.note("back")
            work.desk.lid_is_out(None)
        for warning in timing.warnings(self.history, self._name, self.lid.plan.longest_out_s):
            work.desk.warn(warning)
        self.note("finished")

    def _check_incubation(self) -> None:
        work, name = self.work, self.history.before(self._name)
        before, due_s = self.history.stages[name], timing.due_s(self.history, self._name)
        if not before.finished_s:
            text = "Dosing is unfinished. To go on gives it up; the drops left count as not dosed."
            work.ask("unfinished", text, choices=("go on",))
        if work.stand_in and self.stage.began_s is None:
            work.stand_in.wait_until(due_s)
        if (now_s := work.station.now_s()) < due_s - timing.TOLERANCE_S:
            text = f"It is {timing.describe(self.history, self._name, now_s)}. Go on, or stop."
            work.ask("early", text, choices=("go on",))
        if not before.finished_s:
            self.lid.note(Event(kind="finished", stage=name, at_s=before.last_s))
