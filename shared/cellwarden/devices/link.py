"""A serial port that carries lines of ASCII, for any instrument."""

import time
from contextlib import suppress
from threading import Lock

import serial

from cellwarden.devices.errors import DeviceError

_POLL_S, _WRITE_S = 0.02, 2
_LONGEST_LINE = 4096


class LineLink:
    """One thread reads. Any thread may write, or cut the link."""

    def __init__(self, port: str, baud: int) -> None:
        """Opening raises DTR, which resets most boards."""
        self._name, self._unread, self._writing = port, b"", Lock()
        self._cut: str | None = None
        try:
            self._port = serial.Serial(
                port, baud, timeout=_POLL_S, write_timeout=_WRITE_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise DeviceError(
                f"{port} cannot be opened; check its cable, and that no other program uses it "
                f"({error})"
            ) from error

    def send(self, line: str) -> None:
        """With a line feed alone, since GRBL takes a carriage return for another line."""
        self.write(f"{line}\n".encode("ascii"))

    def write(self, data: bytes) -> None:
        with self._writing:
            if self._cut:
                raise DeviceError(self._cut)
            try:
                self._port.write(data)
            except OSError as error:
                raise self._lost() from error

    def receive(self, timeout_s: float) -> str | None:
        """The next line that is not empty, or None if none is complete in time."""
        deadline = time.monotonic() + timeout_s
        while not self._cut:
            line, ended, rest = self._unread.partition(b"\n")
            if ended:
                self._unread = rest
                if text := line.decode("ascii", "replace").strip():
                    return text
                continue
            if time.monotonic() > deadline:
                return None
            try:
                first = self._port.read(1)
                self._unread = (
                    line[-_LONGEST_LINE:] + first + self._port.read(self._port.in_waiting)
                )
            except OSError as error:
                raise self._lost() from error
        raise DeviceError(self._cut)

    def cut(self, last_words: bytes, cause: str) -> None:
        """Nothing is written after these bytes, and the reader gets `cause` as its error."""
        with self._writing:
            if not self._cut:
                self._cut = cause
                with suppress(OSError):
                    self._port.write(last_words)

    def close(self) -> None:
        with self._writing, suppress(OSError):
            self._cut = self._cut or f"{self._name} is closed"
            self._port.close()

    def _lost(self) -> DeviceError:
        return DeviceError(self._cut or f"the connection to {self._name} was lost")
