"""Marlin, with numbered lines and checksums.

After a silence the driver sends the next line and never the same again. If only the `ok` was lost
that is right, and if the line was lost, Marlin asks for it by its number.
"""

import re
import time
from collections.abc import Sequence
from functools import reduce
from operator import xor

from cellwarden.devices.errors import DeviceError, NotRunError
from cellwarden.devices.motion import HOMING_S, Controller, Position, number

_MM = r"(-?\d+\.\d+)"
_REPORT = re.compile(rf"X:{_MM} ?Y:{_MM} ?Z:{_MM}(?: [ABCUVW]:\S+)* ?E:{_MM}")
_RESEND = re.compile(r"Resend: ?(\d+)")
_PREPARATION = (
    "G21",
    "G90",
    "M82",  # After G90, which clears the extruder's own mode.
    "M302 P1",  # The pump has no hot end.
    "M200 D0",  # A volumetric mode or a flow override would scale each dose.
    "M221 S100",
    "M220 S100",
    "M84 S0",  # Idle motors would let go, and the position with them, during a changeover.
    "M154 S0",  # A position that is reported unasked is the queue's, and not the head's.
    "G92 E0",
)


def numbered(count: int, command: str) -> str:
    line = f"N{count} {command}"
    return f"{line}*{reduce(xor, line.encode('ascii'))}"


class Marlin(Controller):
    emergency_bytes = b"\nM112\n"
    _last_number = 0

    def connect(self) -> str:
        # A board with its own USB does not restart as the port opens, and says nothing.
        deadline = time.monotonic() + self._silence_s
        while (line := self._link.receive(deadline - time.monotonic())) and line[-5:] != "start":
            pass
        for _ in range(4):
            self._link.send(numbered(0, "M110 N0"))
            if self._is_accepted():
                self._exchange(_PREPARATION, self._patience_s())
                return "Marlin"
        raise DeviceError(
            "no Marlin controller answers; check the port, baud rate and firmware, and after an "
            "emergency stop switch the board off and on"
        )

    def _is_accepted(self) -> bool:
        deadline, refused = time.monotonic() + self._silence_s, False
        while line := self._link.receive(deadline - time.monotonic()):
            refused |= line.startswith("Resend") or "Unknown command" in line
            if line.startswith("ok"):
                return not refused
        return False

    def _home(self) -> Position:
        if "Z" not in self._axes:
            return self._exchange(["G28 X Y"], HOMING_S)
        # Most boards home X and Y first, and a run that was cut off has left the nozzle in a lid.
        # R lifts it to that height, which after a restart is counted from where it stands.
        lowest_mm, highest_mm = self._limits_mm["Z"]
        return self._exchange([f"G28 R{number(highest_mm - min(lowest_mm, 0))}"], HOMING_S)

    def _run(self, line: str, start: Position, goal: Position, patience_s: float) -> Position:
        return self._exchange([line], patience_s)

    def _exchange(self, commands: Sequence[str], patience_s: float) -> Position:
        """Have each command run once, and give the position when nothing moves any more."""
        lines, first = [*commands, "M400"], self._last_number + 1
        deadline = time.monotonic() + patience_s
        turn, in_step = 0, True
        while time.monotonic() < deadline:
            if turn == len(lines):
                lines.append("M114")
            self._link.send(numbered(first + turn, lines[turn]))
            answered, wanted, found = self._reply(deadline, self._silence_s)
            in_step &= answered and (lines[turn] != "M114" or found is not None)
            if found and wanted is None and lines[turn] == "M114":
                self._last_number = first + turn
                # Replies that were only late must not be taken for the next command's.
                while not in_step and self._reply(deadline, self._silence_s / 4)[0]:
                    pass
                return found
            # The `ok` after a request to resend does not mean that the line ran.
            turn = turn + 1 if wanted is None else wanted - first
            if not 0 <= turn <= len(lines):
                raise self._abandon("the controller has lost count of the lines, as on a restart")
        raise self._abandon("the controller has stopped answering")

    def _reply(self, deadline: float, silence_s: float) -> tuple[bool, int | None, Position | None]:
        """Whether `ok` came, the line that is asked for again, and any position."""
        wanted, found = None, None
        heard = time.monotonic()
        while line := self._link.receive(min(heard + silence_s, deadline) - time.monotonic()):
            self._check(line)
            if line.startswith("ok"):
                return True, wanted, found
            if "busy:" in line:
                heard = time.monotonic()
            elif resend := _RESEND.match(line):
                wanted = int(resend[1])
            elif report := _REPORT.match(line):
                every = dict(zip("XYZE", map(float, report.groups()), strict=True))
                found = {axis: every[axis] for axis in self._axes}
        return False, wanted, found

    def _check(self, line: str) -> None:
        if "extrusion prevented" in line:
            # Marlin then reports the position as if the pump had turned.
            raise NotRunError(f"the controller did not turn the pump ({line[5:].strip()})")
        if line == "start":
            raise DeviceError("the controller has restarted")
        if "endstops hit" in line:
            raise self._abandon("a limit switch was hit")
        if line.startswith("Error:") and "Last Line" not in line:
            raise self._abandon(f"the controller reports: {line[6:].strip()}")
