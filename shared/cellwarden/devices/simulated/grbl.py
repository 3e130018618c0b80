"""GRBL 1.1 with three axes, or grblHAL with four."""

import re
import time

from cellwarden.devices.simulated.board import Board, words
from cellwarden.devices.simulated.planner import Planner

_LINE_BYTES, _STEPS_PER_MM = 80, 800
_KNOWN = {0, 1, 4, 21, 53, 90, 91, 94}
_BRAKING_S = 0.1
"""Of real time."""
_WORK_OFFSET_MM = -12.5
"""On each axis, as another program may have left it in the board's memory."""


class SimulatedGrbl(Board):
    """grblHAL reports work positions here and GRBL machine positions; $10 allows each either."""

    def __init__(self, planner: Planner, *, resets_on_open: bool = True) -> None:
        self._hal = "A" in planner.position
        self.settings = {10: int(not self._hal), 13: 0, 20: 0, 21: 1, 22: 1}
        self.settings |= {100 + axis: _STEPS_PER_MM for axis in range(len(planner.position))}
        super().__init__(planner, resets_on_open=resets_on_open)

    def receive(self, data: bytes) -> None:
        for piece in re.split(rb"([?!~\x18])", data):
            if piece == b"?":
                self._report()
            elif piece == b"\x18":
                self._reset()
            elif piece == b"!":
                self._hold()
            elif piece == b"~":
                self._planner.held &= self._is_braking()
            elif not self._critical:
                super().receive(piece)

    def _hold(self) -> None:
        planner = self._planner
        if not (planner.held or self._locked or (self._homing and self._waiting)):
            planner.held, self._braked_at = True, time.monotonic() + _BRAKING_S * planner.busy

    def _is_braking(self) -> bool:
        return time.monotonic() < self._braked_at

    def _boot(self) -> None:
        self._locked = bool(self.settings[22])
        self._greet()

    def _greet(self) -> None:
        self._critical = self._homing = self._relative = False
        self._feed, self._reports, self._braked_at = 0.0, 0, 0.0
        self.said += ["", f"{'GrblHAL 1.1f' if self._hal else 'Grbl 1.1h'} ['$' for help]"]
        if self._locked and self._hal:
            self.said += ["ALARM:11", "[MSG:Homing cycle required]"]
        elif self._locked:
            self.said.append("[MSG:'$H'|'$X' to unlock]")

    def _reset(self) -> None:
        if self._planner.busy and not self._planner.held:
            self._locked = True
            self.said.append("ALARM:3")
        self._abort()
        self._greet()

    def _hit_limit(self) -> None:
        self._abort()
        self._locked = self._critical = True
        self.said += ["ALARM:1", "[MSG:Reset to continue]"]

    def _report(self) -> None:
        planner = self._planner
        if self._homing and self._waiting and not self._hal:
            return
        moving = "Home" if self._homing else "Run"
        held = f"Hold:{self._is_braking():d}"
        state = held if planner.held else moving if planner.busy else "Idle"
        kind, less_mm = ("M", 0.0) if self.settings[10] & 1 else ("W", _WORK_OFFSET_MM)
        place = ",".join(
            f"{round(mm * _STEPS_PER_MM) / _STEPS_PER_MM - less_mm:.3f}"
            for mm in planner.position.values()
        )
        offset = ",".join([f"{_WORK_OFFSET_MM:.3f}"] * len(planner.position))
        extra = "" if self._reports % 10 else f"|WCO:{offset}"
        self._reports += 1
        self.said.append(f"<{'Alarm' if self._locked else state}|{kind}Pos:{place}|FS:0,0{extra}>")

    def _obey(self, line: str) -> None:
        line, self._homing = line.replace(" ", "").upper(), False
        if len(line) >= _LINE_BYTES:
            error = 11
        elif line.startswith("$"):
            error = self._system(line)
        else:
            error = self._code(line) if line else 0
        if not self._waiting:
            self.said.append(f"error:{error}" if error else "ok")

    def _system(self, line: str) -> int:
        if self._planner.busy:
            return 8
        if line == "$$":
            self.said += [f"${number}={value}" for number, value in self.settings.items()]
        elif line == "$X":
            self._locked = False
        elif line != "$H":
            return 3
        elif not self.settings[22]:
            return 5
        else:
            self._planner.home("ZXY")
            self._locked, self._homing, self._waiting = False, True, True
        return 0

    def _code(self, line: str) -> int:
        """The number of the error, or 0."""
        if self._locked:
            return 9
        if (found := words(line)) is None:
            return 1
        codes = {value for letter, value in found if letter == "G"}
        values = {letter: mm for letter, mm in found if letter != "G" and mm is not None}
        if any(value is None for _, value in found):
            return 2
        planned = self._planner.planned
        if codes - _KNOWN or values.keys() - {*planned, "F", "P"}:
            return 20
        if 4 in codes and "P" not in values:
            return 28
        self._feed = values.get("F", self._feed)
        self._relative = 91 in codes or (self._relative and 90 not in codes)
        offset_mm = 0 if 53 in codes else _WORK_OFFSET_MM
        target = {
            axis: mm + (planned[axis] if self._relative and 53 not in codes else offset_mm)
            for axis, mm in values.items()
            if axis in planned
        }
        if target and self._feed <= 0:
            return 22
        if target:
            self._planner.add(target, self._feed)
        self._waiting = 4 in codes
        return 0
