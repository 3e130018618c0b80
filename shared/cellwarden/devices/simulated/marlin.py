"""Marlin 2 as on most 3D printers: its extruder is cold, and Z homes last."""

import re
import time
from collections.abc import Mapping
from functools import reduce
from operator import xor

from cellwarden.devices.simulated.board import Board, words
from cellwarden.devices.simulated.planner import Planner

_LONGEST_EXTRUSION_MM = 200
_WITHOUT_EFFECT = {"G21", "M84", "M110", "M200", "M220", "M221"}


class SimulatedMarlin(Board):
    """Its own fault is cold: from that line on it refuses to extrude, as if never told to."""

    def __init__(
        self,
        planner: Planner,
        ends_mm: Mapping[str, tuple[float, float]],
        *,
        resets_on_open: bool = True,
        busy_every_s: float = 0.5,
    ) -> None:
        """A target beyond `ends_mm` is moved there without a word. `busy_every_s` is real time."""
        self._ends_mm, self._busy_every_s = ends_mm, busy_every_s
        self._killed = False
        super().__init__(planner, resets_on_open=resets_on_open)

    def receive(self, data: bytes) -> None:
        if b"M112" in data and not self._killed:
            self._abort()
            self._killed = True
            self.said.append("Error:Printer halted. kill() called!")
        if not self._killed:
            super().receive(data)

    def tick(self) -> float | None:
        wait_s, now = super().tick(), time.monotonic()
        if not self._waiting:
            self._spoke = now
            return wait_s
        if now - self._spoke >= self._busy_every_s:
            self._spoke = now
            self.said.append("echo:busy: processing")
        return min(wait_s or self._busy_every_s, self._busy_every_s)

    def suffer(self, fault: str, line: bytes) -> None:
        if fault == "cold":
            self._cold = True
            self.receive(line)
        else:
            super().suffer(fault, line)

    def _boot(self) -> None:
        self._last_number, self._feed, self._spoke = 0, 1500.0, time.monotonic()
        self._cold, self._killed = True, False
        self._relative: set[str] = set()
        self.said += ["start", "Marlin 2.1.2", "echo: Free Memory: 3421  PlannerBufferBytes: 1200"]

    def _hit_limit(self) -> None:
        self.said.append(f"echo:endstops hit:  X:{self._planner.position['X']:.2f}")

    def _obey(self, line: str) -> None:
        if not line.strip():
            return
        if numbered := re.match(r"N(\d*) ?([^*]*)(?:\*(\d*))?", line):
            number, last = int(numbered[1] or 0), self._last_number
            if number != last + 1 and "M110" not in line:
                if number not in (last - 1, last):
                    self._refuse("Line Number is not Last Line Number+1")
                return
            if numbered[3] is None:
                self._refuse("No Checksum with line number")
                return
            if int(numbered[3] or 0) != reduce(xor, line.partition("*")[0].encode()):
                self._refuse("checksum mismatch")
                return
            self._last_number, line = number, numbered[2]
        if not self._execute(line):
            self.said.append(f'echo:Unknown command: "{line}"')
        if not self._waiting:
            self.said.append("ok")

    def _refuse(self, cause: str) -> None:
        self._unread, last = b"", self._last_number
        self.said += [f"Error:{cause}, Last Line: {last}", f"Resend: {last + 1}", "ok"]

    def _execute(self, line: str) -> bool:
        if not (found := words(line)) or found[0][1] is None:
            return False
        code, given = f"{found[0][0]}{found[0][1]:g}", dict(found[1:])
        values = {letter: value for letter, value in given.items() if value is not None}
        match code:
            case "G0" | "G1":
                self._move(values)
            case "G28":
                if values.get("R", 0) > max(self._planner.planned["Z"], 0):
                    self._planner.add({"Z": values["R"]}, self._feed)
                self._planner.home([axis for axis in "XYZ" if axis in given] or "XYZ")
                self._waiting = True
            case "G4" | "M400":
                self._waiting = True
            case "G90" | "G91":
                self._relative = set("XYZE" if code == "G91" else "")
            case "M82" | "M83":
                self._relative = self._relative - {"E"} | set("E" if code == "M83" else "")
            case "G92":
                self._planner.rename(values)
            case "M302":
                self._cold = not values.get("P")
            case "M114":
                place = " ".join(f"{axis}:{self._planner.planned[axis]:.2f}" for axis in "XYZE")
                self.said.append(f"{place} Count X:0 Y:0 Z:0")
            case _:
                return code in _WITHOUT_EFFECT
        return True

    def _move(self, values: Mapping[str, float]) -> None:
        self._feed, planned = values.get("F") or self._feed, self._planner.planned
        target = {
            axis: mm + planned[axis] * (axis in self._relative)
            for axis, mm in values.items()
            if axis in planned
        }
        for axis in target.keys() & self._ends_mm:
            target[axis] = min(max(target[axis], self._ends_mm[axis][0]), self._ends_mm[axis][1])
        extruded_mm = abs(target.get("E", planned["E"]) - planned["E"])
        if extruded_mm > (1e-6 if self._cold else _LONGEST_EXTRUSION_MM):
            self.said.append(f"echo: {'cold' if self._cold else 'too long'} extrusion prevented")
            self._planner.rename({"E": target.pop("E")})
        self._planner.add(target, self._feed)
