"""A lid's folder: which lid it is, its journal, and at the end `lid.json` with the pictures."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from cellwarden.assay import Strict
from cellwarden.devices.journal import Journal, sync
from cellwarden.errors import InputError
from cellwarden.printing import timing
from cellwarden.printing.dialogue import STAGES, Stage
from cellwarden.printing.history import FORMAT_VERSION, Event, History
from cellwarden.printing.pattern import Site, new_code, pattern_of
from cellwarden.screens.geometry import grid_of
from cellwarden.screens.lid import LID_FILE, DropRecord, Fate, LidRecord
from cellwarden.screens.plan import Plan
from cellwarden.screens.storing import read_json, write_json

_UNDOSED, _UNPICTURED = "its turn is to come", "it has yet to be photographed"
TO_COME = ("", _UNDOSED, _UNPICTURED)
"""The notes of the drops with which nothing is wrong."""
_IDENTITY_FILE, _JOURNAL_FILE = "print.json", "journal.log"


class _Identity(Strict):
    format_version: Literal[1] = 1
    id: str
    name: str
    number: int
    code: tuple[Site, ...]
    plan: Plan


@dataclass(frozen=True)
class StageState:
    state: Literal["not begun", "interrupted", "done"]
    """A stage that is running counts as interrupted."""
    at: datetime | None


class LidFolder:
    """One physical lid."""

    def __init__(self, path: Path) -> None:
        if not (path / _IDENTITY_FILE).is_file():
            raise InputError("no lid has been begun there; `cellwarden printer seed` begins one")
        if not (path / _JOURNAL_FILE).is_file():
            raise InputError(f"its {_JOURNAL_FILE} is gone, so what each drop has had is unknown")
        own = read_json(path / _IDENTITY_FILE, _Identity, "a lid's identity")
        self.path, self.id, self.name, self.number = path, own.id, own.name, own.number
        self.plan, self.pattern = own.plan, pattern_of(own.plan, own.number, own.code)
        self._journal = Journal(path / _JOURNAL_FILE, Event, FORMAT_VERSION)
        self._open: History | None = None

    @classmethod
    def create(
        cls, path: Path, plan: Plan, number: int, name: str | None = None, lid_id: str | None = None
    ) -> Self:
        """Or open it, if it is that lid of that plan already. Its code follows from its id."""
        plan.lid(number)
        # A plan's file can be edited, so its drops' size is checked again.
        grid_of(plan.design)
        if not (path / _IDENTITY_FILE).exists():
            path.mkdir(parents=True, exist_ok=True)
            if any(f.name != _JOURNAL_FILE and f.name[0] != "." for f in path.iterdir()):
                raise InputError("the folder is not empty; choose a new one for the lid")
            journal = Journal(path / _JOURNAL_FILE, Event, FORMAT_VERSION)
            with journal.writing():
                if journal.read():
                    raise InputError(
                        f"the folder has another lid's journal, but no {_IDENTITY_FILE}"
                    )
                lid_id = lid_id or uuid.uuid4().hex[:12]
                name = name or f"{plan.design.name} lid {number}"
                code = new_code(plan, number, lid_id)
                own = _Identity(id=lid_id, name=name, number=number, code=code, plan=plan)
                sync(write_json(path / _IDENTITY_FILE, own), path)
        lid = cls(path)
        if (lid.plan.id, lid.number) != (plan.id, number):
            raise InputError(f"the folder holds another lid, {lid.name}; choose a new one")
        return lid

    def history(self) -> History:
        return History(self._journal.read())

    @contextmanager
    def journalling(self) -> Iterator[History]:
        """The history, which `note` keeps up to date. However it ends, `lid.json` is written."""
        with self._journal.writing():
            self._open = self.history()
            try:
                yield self._open
            finally:
                self._open = None
                self.record().write(self.path)

    def note(self, event: Event) -> None:
        assert self._open, "the journal is not open"
        self._journal.append(event)
        self._open.add(event)

    def stages(self) -> dict[Stage, StageState]:
        return {
            name: StageState("not begun", None)
            if stage.began_s is None
            else StageState("done" if stage.finished_s else "interrupted", _date(stage.last_s))
            for name, stage in self.history().stages.items()
        }

    def next_stage(self) -> Stage | None:
        return next((name for name, stage in self.stages().items() if stage.state != "done"), None)

    def due(self) -> datetime | None:
        """When the next stage should begin, if it follows an incubation."""
        if (stage := self.next_stage()) is None or stage == "seed":
            return None
        return _date(timing.due_s(self.history(), stage))

    def record(self) -> LidRecord:
        history, limit_s = self.history(), self.plan.longest_out_s
        drops = [drop.name for drop in self.plan.lid(self.number).drops if drop.solution]
        return LidRecord(
            plan=self.plan,
            lid=self.number,
            drops=tuple(_drop_record(name, history) for name in drops),
            um_per_px=history.um_per_px,
            simulated=bool(history.simulated),
            warnings=tuple(w for stage in STAGES for w in timing.warnings(history, stage, limit_s)),
        )

    def files(self) -> list[Path]:
        """`lid.json`, brought up to date, and the pictures: the lid as a measurement."""
        record, file = self.record(), self.path / LID_FILE
        try:
            is_current = LidRecord.read(self.path) == record
        except InputError, FileNotFoundError:
            is_current = False
        if not is_current:
            record.write(self.path)
        return [file, *(self.path / drop.picture for drop in record.drops if drop.picture)]


def picture_name(drop: str) -> str:
    return f"{drop}.png"


def _drop_record(name: str, history: History) -> DropRecord:
    seed, dose, photograph = history.stages.values()
    fate: Fate = "not dosed"
    if name in seed.in_doubt:
        note = "its seeding was interrupted, so its volume is unknown"
    elif name in dose.in_doubt:
        fate, note = "in doubt", "the run was interrupted while it was being dosed"
    elif name in dose.missing:
        fate, note = "missing", "it was not on the lid at dosing"
    elif name in photograph.missing:
        fate, note = "missing", "it was lost after it had been dosed"
    elif name in dose.done:
        fate, note = "dosed", "" if name in photograph.done else _UNPICTURED
    else:
        note = "dosing was given up before its turn" if dose.finished_s else _UNDOSED
    picture = picture_name(name) if name in photograph.done else None
    return DropRecord(name=name, fate=fate, picture=picture, note=note)


def _date(time_s: float) -> datetime:
    return datetime.fromtimestamp(time_s, UTC)
