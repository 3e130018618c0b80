"""GRBL 1.1 and grblHAL. One short line is in flight at a time, so no buffer can overflow.

GRBL has no checksums. A garbled line is either an `error:`, or a move to the wrong place, which
is halted as soon as a status report shows it.
"""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Lock

from cellwarden.devices.errors import DeviceError
from cellwarden.devices.link import LineLink
from cellwarden.devices.motion import HOMING_S, Controller, Position

_AXES = "XYZABC"
_NUMBERS = r"(-?\d+\.\d+(?:,-?\d+\.\d+)+)"
_GREETING = re.compile(r"Grbl(?:HAL)? \d\.\d+\w?")
_STATUS = re.compile(rf"<(\w+(?::\d+)?)\|([MW])Pos:{_NUMBERS}(?:\|.*)?>")
_OFFSET = re.compile(rf"\|WCO:{_NUMBERS}")
_SETTING = re.compile(r"\$(\d+)=(\d+(?:\.\d+)?)")
_INCHES, _SOFT_LIMITS, _HOMING, _STEPS_PER_MM = 13, 20, 22, 100
_POLL_S = 0.2
_HOMING_REQUIRED = "ALARM:11"
"""grblHAL's word after its greeting, for the lock that GRBL starts in without one."""
_MEANINGS = {
    "ALARM:1": "a limit switch was hit",
    "ALARM:2": "a move lies beyond the controller's own soft limits",
    "ALARM:3": "it was reset while moving",
    "ALARM:8": "homing could not clear a limit switch",
    "ALARM:9": "homing found no limit switch",
    "ALARM:10": "its emergency stop is pressed",
    "error:5": "it has homing switched off; set $22=1",
    "error:9": "it is locked by an alarm",
}


class Grbl(Controller):
    emergency_bytes = b"\x18"

    def __init__(
        self,
        link: LineLink,
        limits_mm: Mapping[str, tuple[float, float]],
        pump_axis: str,
        silence_s: float,
    ) -> None:
        super().__init__(link, limits_mm, pump_axis, silence_s)
        self._settings: dict[int, float] = {}
        self._offset_mm: list[float] | None = None
        self._holding = Lock()
        self._travelling = self._pausing = self._releasing = False
        self._is_suspended = False
        """As it last reported, which its own button or door switch can bring about too."""

    def connect(self) -> str:
        name = self._greeting()
        if not name:
            # A board with its own USB does not restart as the port opens.
            self._link.write(self.emergency_bytes)
            name = self._greeting()
        if not name:
            raise DeviceError("no GRBL controller answers; check the port, baud rate and firmware")
        if re.match(r"Grbl 0\.", name):
            raise DeviceError(f"{name} is too old; the printer needs 1.1")
        self._insist("$$", self._patience_s())
        self._check_settings()
        self._at_rest(self._patience_s(), None)
        return name

    @property
    def held(self) -> bool:
        return self._pausing or self._is_suspended

    def hold(self) -> bool:
        with self._holding, suppress(DeviceError):
            if self._travelling:
                self._link.write(b"!")
                self._pausing, self._releasing = True, False
        return self._pausing

    def release(self) -> None:
        with self._holding, suppress(DeviceError):
            if self._pausing:
                self._pausing, self._releasing, self._is_suspended = False, True, False
                self._link.write(b"~")

    def _greeting(self) -> str | None:
        deadline = time.monotonic() + self._silence_s
        while line := self._link.receive(deadline - time.monotonic()):
            if found := _GREETING.search(line):
                return found[0]
        return None

    def _check_settings(self) -> None:
        """A port of GRBL may list only some of them."""
        settings = self._settings
        if not int(settings.get(_HOMING, 1)) & 1:
            raise DeviceError("the controller has homing switched off; set $22=1")
        if settings.get(_INCHES):
            raise DeviceError("the controller reports in inches; set $13=0")
        if self._pump_axis == "Z" and settings.get(_SOFT_LIMITS):
            raise DeviceError("the controller's soft limits would stop a pump on Z; set $20=0")
        for axis in self._axes:
            if steps := settings.get(_STEPS_PER_MM + _AXES.index(axis)):
                self._resolution_mm[axis] = 1 / steps + 0.002

    def _home(self) -> Position:
        self._insist("$H", HOMING_S)
        self._insist("G21 G90 G94", self._patience_s())
        return self._at_rest(self._patience_s(), lambda _: True)

    def _run(self, line: str, start: Position, goal: Position, patience_s: float) -> Position:
        def on_course(found: Position) -> bool:
            return self._is_between(found, start, goal)

        with self._holding:
            self._travelling = start[self._pump_axis] == goal[self._pump_axis]
        try:
            # G53 leaves out any work offset that the board has stored. G4 waits for the queue.
            for command in (f"G53 {line}", "G4 P0.01"):
                self._link.send(command)
                self._await(patience_s, on_course, for_ok=True)
            return self._at_rest(patience_s, on_course)
        finally:
            with self._holding:
                self._travelling = False

    def _insist(self, line: str, patience_s: float) -> None:
        """For a line that leaves no trace but its `ok`, and does no harm if it is repeated."""
        for _ in range(3):
            self._link.send(line)
            if self._await(patience_s, None, for_ok=True) is None:
                return
        raise DeviceError(f"the controller does not acknowledge {line}")

    def _at_rest(self, patience_s: float, on_course: Callable[[Position], bool] | None) -> Position:
        self._link.write(b"?")
        found = self._await(patience_s, on_course, for_ok=False)
        assert found is not None
        return found

    def _await(
        self, patience_s: float, on_course: Callable[[Position], bool] | None, *, for_ok: bool
    ) -> Position | None:
        """None for an `ok`, or the position at rest. Without `on_course`, an alarm is rest too."""
        deadline, lost_at = time.monotonic() + patience_s, None
        while time.monotonic() < deadline:
            line = self._link.receive(min(_POLL_S, self._silence_s))
            if line is None:
                self._link.write(b"?")
            elif line == "ok" and for_ok:
                return None
            elif status := self._read(line):
                state, found = status
                if self._follow_hold(state):
                    deadline = time.monotonic() + patience_s
                if on_course and state.startswith("Alarm"):
                    raise DeviceError("the controller is locked by an alarm")
                if on_course and not on_course(found):
                    raise self._abandon("the printer left its course, as after a garbled line")
                if not state.startswith(("Idle", "Alarm")):
                    lost_at = None
                elif not for_ok or (lost_at and time.monotonic() > lost_at):
                    return found
                else:
                    # This report could have been made just before the line ran.
                    lost_at = lost_at or time.monotonic() + self._silence_s
        raise self._abandon("the controller has stopped answering")

    def _follow_hold(self, state: str) -> bool:
        """Whether it is suspended. GRBL drops a release that comes while it still slows down."""
        with self._holding:
            if self._releasing and state.startswith("Hold"):
                self._link.write(b"~")
                self._releasing = state != "Hold:0"
            else:
                self._releasing, self._is_suspended = False, state.startswith(("Hold", "Door"))
        return state.startswith(("Hold", "Door"))

    def _read(self, line: str) -> tuple[str, Position] | None:
        """The state and machine position, if the line is a status report."""
        if line.startswith(("error:", "ALARM:")) and line != _HOMING_REQUIRED:
            meaning = _MEANINGS.get(line, "see GRBL's list of codes")
            raise self._abandon(f"the controller reports {line} ({meaning})")
        if _GREETING.search(line):
            raise DeviceError("the controller has restarted")
        if setting := _SETTING.fullmatch(line):
            self._settings[int(setting[1])] = float(setting[2])
        if not (status := _STATUS.fullmatch(line)):
            return None
        if offset := _OFFSET.search(line):
            self._offset_mm = [float(mm) for mm in offset[1].split(",")]
        values = [float(mm) for mm in status[3].split(",")]
        if status[2] == "W":
            if self._offset_mm is None:
                return None
            values = [work + mm for work, mm in zip(values, self._offset_mm, strict=False)]
        found = dict(zip(_AXES, values, strict=False))
        if absent := sorted(set(self._axes) - found.keys()):
            raise self._abandon(
                f"the controller has no {absent[0]} axis; on a board with three, drive the pump "
                "as Z and fix the head's height"
            )
        return status[1], {axis: found[axis] for axis in self._axes}
