"""A pseudo-terminal with any simulated firmware behind it, and the faults of a serial line."""

import fcntl
import os
import re
import select
import struct
import termios
import tty
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from threading import RLock, Thread
from typing import Self

from cellwarden.assay import Strict


class Fault(Strict):
    kind: str
    """The line's own are unplug, unplug-after, noise, lost-line, lost-ok and mute, which lasts
    until the port is opened again. Any other is the firmware's."""
    after_lines: int = 0
    """How many lines pass unharmed first."""
    matching: str = ""
    """A regular expression. Only lines that hold it are counted and struck."""


class Firmware(ABC):
    def __init__(self) -> None:
        self.said: list[str] = []
        """The lines that it has yet to send."""

    @abstractmethod
    def opened(self) -> None:
        """The host has opened the port."""

    @abstractmethod
    def receive(self, data: bytes) -> None: ...

    @abstractmethod
    def tick(self) -> float | None:
        """Catch up with the time, and give the real seconds until there is more to do."""

    @abstractmethod
    def suffer(self, fault: str, line: bytes) -> None:
        """Receive a line as one of its own faults strikes."""


class Terminal:
    """Serves on its own thread. `port` is a link, which like a USB port's name outlasts a fault."""

    def __init__(self, port: Path, firmware: Firmware) -> None:
        self.port, self._firmware = port, firmware
        self.lock = RLock()
        """Held while the firmware runs."""
        self.lines = 0
        """How many have come from the host."""
        self._faults: list[Fault] = []
        self._mute = self._lose_ok = False
        self._thread = Thread(target=self._serve, name="terminal", daemon=True)

    def __enter__(self) -> Self:
        self._plug()
        self._ended, self._end = os.pipe()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._end)
        self._thread.join()
        self.port.unlink(missing_ok=True)
        for descriptor in (self._ended, self._board, self._host):
            os.close(descriptor)

    def inject(self, fault: Fault) -> None:
        with self.lock:
            self._faults.append(fault)

    def _plug(self) -> None:
        self._board, self._host = os.openpty()
        tty.setraw(self._host)
        os.set_blocking(self._board, False)
        # A pseudo-terminal has no DTR. But pyserial flushes a port as it opens it, and packet mode
        # reports that.
        fcntl.ioctl(self._board, termios.TIOCPKT, struct.pack("i", 1))
        draft = self.port.with_name(f".{self.port.name}")
        draft.unlink(missing_ok=True)
        draft.symlink_to(os.ttyname(self._host))
        draft.replace(self.port)

    def _replug(self) -> None:
        old = self._board, self._host
        self._plug()
        self._firmware.said.clear()
        for descriptor in old:
            os.close(descriptor)

    def _serve(self) -> None:
        wait_s = None
        while self._ended not in select.select([self._board, self._ended], [], [], wait_s)[0]:
            with self.lock:
                self._firmware.tick()
                with suppress(BlockingIOError):
                    self._take(os.read(self._board, 4096))
                wait_s = self._firmware.tick()
                self._speak()

    def _take(self, packet: bytes) -> None:
        if packet[0] & termios.TIOCPKT_FLUSHREAD:
            # This news overtakes whatever the last host wrote, which a board would have had first.
            with suppress(BlockingIOError):
                self._firmware.receive(os.read(self._board, 4096)[1:])
                self._firmware.tick()
            self._mute = False
            self._firmware.said.clear()
            self._firmware.opened()
        for piece in packet[1:].splitlines(keepends=True):
            match self._fault_for(piece):
                case None:
                    self._firmware.receive(piece)
                case "unplug" | "unplug-after" as kind:
                    self._firmware.receive(piece if kind == "unplug-after" else b"")
                    self._firmware.tick()
                    return self._replug()
                case "noise":
                    self._firmware.receive(_garbled(piece))
                case "lost-line":
                    pass
                case "lost-ok" | "mute" as kind:
                    self._lose_ok, self._mute = kind == "lost-ok", kind == "mute"
                    self._firmware.receive(piece)
                case kind:
                    self._firmware.suffer(kind, piece)
        return None

    def _fault_for(self, piece: bytes) -> str | None:
        if not piece.endswith(b"\n"):
            return None
        self.lines += 1
        for index, fault in enumerate(self._faults):
            if re.search(fault.matching.encode(), piece):
                if not fault.after_lines:
                    return self._faults.pop(index).kind
                self._faults[index] = fault.model_copy(
                    update={"after_lines": fault.after_lines - 1}
                )
        return None

    def _speak(self) -> None:
        said = self._firmware.said
        if self._lose_ok and "ok" in said:
            self._lose_ok = False
            said.remove("ok")
        if said and not self._mute:
            with suppress(BlockingIOError):
                os.write(self._board, "".join(f"{line}\r\n" for line in said).encode())
        said.clear()


def _garbled(line: bytes) -> bytes:
    """One bit is flipped: in the digit before the first decimal point, or else the last digit."""
    found = re.search(rb"\d(?=\.)|\d(?=\D*$)", line)
    place = found.start() if found else 0
    return line[:place] + bytes([line[place] ^ 1]) + line[place + 1 :]
