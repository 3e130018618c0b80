"""The queue of moves behind a simulated motion controller, on an accelerated clock."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cellwarden.devices.motion import Position

type Mechanics = Callable[[Position, Position, float], None]
"""Is told each stretch that the motors really make: from where, to where, and in how many s."""
_ACCELERATION_MM_PER_S2 = 200
_HOMING_MM_PER_MIN = 1500


@dataclass
class _Move:
    target: Position
    left_s: float


class Planner:
    def __init__(
        self, position: Position, home: Position, mechanics: Mechanics, speed: float | None
    ) -> None:
        """`home` is where the switches are. With no `speed`, a move takes no real time."""
        self._motors, self._home = dict(position), home
        self._mechanics, self._speed = mechanics, speed
        self._origin = dict(position)
        self._queue: deque[_Move] = deque()
        self._ticked = time.monotonic()
        self.held = False

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    @property
    def position(self) -> Position:
        """As the firmware believes it."""
        return {axis: mm - self._origin[axis] for axis, mm in self._motors.items()}

    @property
    def planned(self) -> Position:
        return {axis: mm - self._origin[axis] for axis, mm in self._last().items()}

    def add(self, target: Position, mm_per_min: float) -> None:
        last = self._last()
        goal = {**last, **{axis: mm + self._origin[axis] for axis, mm in target.items()}}
        length_mm, mm_per_s = math.dist(last.values(), goal.values()), mm_per_min / 60
        peak = min(mm_per_s, math.sqrt(length_mm * _ACCELERATION_MM_PER_S2))
        if length_mm:
            self._queue.append(_Move(goal, length_mm / peak + peak / _ACCELERATION_MM_PER_S2))

    def home(self, axes: Iterable[str]) -> None:
        """In that order."""
        for axis in filter(self._home.__contains__, axes):
            self._origin[axis] = 0
            self.add({axis: self._home[axis]}, _HOMING_MM_PER_MIN)

    def rename(self, position: Position) -> None:
        """Take the end of the queue to be here."""
        self._origin |= {axis: self._last()[axis] - mm for axis, mm in position.items()}

    def halt(self, after_share: float = 0) -> None:
        """Forget the queue, after that much of the move in hand."""
        if self._queue and after_share:
            self._advance(after_share * self._queue[0].left_s)
        self._queue.clear()
        self.held = False

    def tick(self) -> float | None:
        """Gives the real seconds until the move in hand ends."""
        now = time.monotonic()
        passed_s = (now - self._ticked) * self._speed if self._speed else math.inf
        self._ticked = now
        while self._queue and passed_s > 0 and not self.held:
            passed_s -= self._advance(passed_s)
        if self._queue and self._speed and not self.held:
            return self._queue[0].left_s / self._speed
        return None

    def _last(self) -> Position:
        return self._queue[-1].target if self._queue else self._motors

    def _advance(self, most_s: float) -> float:
        move, start = self._queue[0], self._motors
        spent_s = min(most_s, move.left_s)
        if spent_s == move.left_s:
            self._motors = dict(self._queue.popleft().target)
        else:
            share = spent_s / move.left_s
            self._motors = {a: mm + share * (move.target[a] - mm) for a, mm in start.items()}
            move.left_s -= spent_s
        self._mechanics(start, self._motors, spent_s)
        return spent_s
