"""What GRBL and Marlin have in common: homing, soft limits, and moves that are checked.

Every target is absolute, the pump's too, so a line that runs twice does nothing more. A move counts
as made only when the controller reports that it stands at the target: an `ok` means only "queued",
and can be lost, late, or the answer to a garbled line.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from cellwarden.devices.errors import DeviceError, NotRunError
from cellwarden.devices.link import LineLink

type Position = Mapping[str, float]
"""In mm, by the axis's letter."""
HOMING_S = 120
_TRIES, _SILENCES = 3, 10
_LONGEST_STROKE_MM = 100
"""Marlin drops an extrusion of over 200 mm."""


def number(value: float) -> str:
    """Never with an exponent or a comma."""
    if not math.isfinite(value):
        raise ValueError(f"{value} cannot be written in G-code")
    return f"{value:z.3f}"


class Controller(ABC):
    """One thread drives it. `hold`, `release` and `emergency_stop` are for any other."""

    emergency_bytes: ClassVar[bytes]

    def __init__(
        self,
        link: LineLink,
        limits_mm: Mapping[str, tuple[float, float]],
        pump_axis: str,
        silence_s: float,
    ) -> None:
        """After `silence_s` without a word, a reply is taken to be lost."""
        self._link, self._limits_mm, self._silence_s = link, limits_mm, silence_s
        self._pump_axis, self._axes = pump_axis, (*limits_mm, pump_axis)
        self._resolution_mm = dict.fromkeys(self._axes, 0.011)
        self._position: Position | None = None

    @abstractmethod
    def connect(self) -> str:
        """Wait for the board to start, and give the firmware's name. Nothing moves."""

    def home(self) -> None:
        self._position = None
        self._position = self._home()

    @property
    def position(self) -> Position:
        if self._position is None:
            raise NotRunError("the printer has not been homed")
        return self._position

    def reaches(self, target: Position) -> bool:
        return all(self._limits_mm[a][0] <= mm <= self._limits_mm[a][1] for a, mm in target.items())

    def move(self, target: Position, mm_per_min: float) -> None:
        """Returns once the head stands there."""
        if not self.reaches(target):
            raise NotRunError(f"{_words(target)} lies outside the printer's soft limits")
        self._go(target, mm_per_min)

    def check_stroke(self, travel_mm: float) -> None:
        axis = self._pump_axis
        if travel_mm < 5 * self._resolution_mm[axis]:
            raise NotRunError(
                f"a stroke of {travel_mm:.3f} mm is too short for the controller to confirm; "
                f"lower its steps per mm for {axis}, and calibrate the pump again"
            )

    def turn_pump(self, travel_mm: float, mm_per_min: float) -> None:
        self.check_stroke(travel_mm)
        axis, strokes = self._pump_axis, math.ceil(travel_mm / _LONGEST_STROKE_MM)
        for made in range(strokes):
            try:
                self._go({axis: self.position[axis] + travel_mm / strokes}, mm_per_min)
            except NotRunError as error:
                if made:
                    raise DeviceError(str(error)) from error
                raise

    @property
    def held(self) -> bool:
        """Whether it stands in the middle of a move, which it has yet to finish."""
        return False

    def hold(self) -> bool:
        """Halt the head on its way until `release`, if that can be done. The pump is never held."""
        return False

    def release(self) -> None:
        return

    def emergency_stop(self) -> None:
        """Halt every motor at once. Only a new connection moves them again."""
        self._link.cut(self.emergency_bytes, "the emergency stop was pressed")

    def _go(self, target: Position, mm_per_min: float) -> None:
        start, self._position = self.position, None
        goal = {**start, **target}
        expected_s = 60 * math.dist(start.values(), goal.values()) / mm_per_min
        for _ in range(_TRIES):
            found = self._run(
                f"G1 {_words(target)} F{number(mm_per_min)}",
                start,
                goal,
                self._patience_s(expected_s),
            )
            if self._is_between(found, goal, goal):
                self._position = goal
                return
            if not self._is_between(found, start, start):
                break
        raise DeviceError(f"the printer went to {_words(found)}, and not to {_words(goal)}")

    def _is_between(self, found: Position, start: Position, goal: Position) -> bool:
        return all(
            min(start[a], goal[a]) - slack <= found[a] <= max(start[a], goal[a]) + slack
            for a, slack in self._resolution_mm.items()
        )

    def _patience_s(self, expected_s: float = 0) -> float:
        # The firmware's own speed limits and ramps can make a move much slower than asked.
        return 4 * expected_s + _SILENCES * self._silence_s

    def _abandon(self, cause: str) -> DeviceError:
        """The machine may still be moving, so it is halted."""
        self._link.cut(self.emergency_bytes, cause)
        return DeviceError(cause)

    @abstractmethod
    def _home(self) -> Position:
        """Where it then stands."""

    @abstractmethod
    def _run(self, line: str, start: Position, goal: Position, patience_s: float) -> Position:
        """Send a move, wait until nothing moves, and give the position that is reported."""


def _words(position: Position) -> str:
    return " ".join(axis + number(mm) for axis, mm in position.items())
