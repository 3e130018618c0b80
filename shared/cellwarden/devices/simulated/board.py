"""What the simulated motion controllers share: a small receive buffer, read a line at a time."""

import re
from abc import abstractmethod

from cellwarden.devices.simulated.planner import Planner
from cellwarden.devices.simulated.terminal import Firmware

_BUFFER_BYTES = 128
_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))?")


class Board(Firmware):
    """Its faults are reset and limit, which each strike halfway through the line's move."""

    def __init__(self, planner: Planner, *, resets_on_open: bool) -> None:
        super().__init__()
        self._planner, self._resets_on_open = planner, resets_on_open
        self._unread = b""
        self._waiting = False
        """Whether an `ok` is held back until the queue is empty."""
        self._boot()

    def opened(self) -> None:
        if self._resets_on_open:
            self._restart()

    def receive(self, data: bytes) -> None:
        self._unread = (self._unread + data)[:_BUFFER_BYTES]
        self._work()

    def tick(self) -> float | None:
        while True:
            wait_s = self._planner.tick()
            if not self._waiting or self._planner.busy or self._planner.held:
                return wait_s
            self._waiting = False
            self.said.append("ok")
            self._work()

    def suffer(self, fault: str, line: bytes) -> None:
        self.receive(line)
        self._planner.halt(after_share=0.5)
        {"reset": self._restart, "limit": self._hit_limit}[fault]()

    def _work(self) -> None:
        while not self._waiting and (end := re.search(rb"[\r\n]", self._unread)):
            line, self._unread = self._unread[: end.start()], self._unread[end.end() :]
            self._obey(line.decode("ascii", "replace"))

    def _abort(self) -> None:
        self._planner.halt()
        self._unread, self._waiting = b"", False

    def _restart(self) -> None:
        self._abort()
        self._planner.rename(dict.fromkeys(self._planner.position, 0))
        self._boot()

    @abstractmethod
    def _boot(self) -> None: ...

    @abstractmethod
    def _obey(self, line: str) -> None: ...

    @abstractmethod
    def _hit_limit(self) -> None: ...


def words(line: str) -> list[tuple[str, float | None]] | None:
    """Each letter with its number, or None if the line is not made of such."""
    text = line.replace(" ", "")
    if _WORD.sub("", text):
        return None
    return [(letter, float(value) if value else None) for letter, value in _WORD.findall(text)]
