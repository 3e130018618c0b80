"""A printer's run in a terminal: its progress, its questions, Enter to pause and Ctrl-C to stop."""

import os
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cellwarden.errors import InputError
from cellwarden.printing.dialogue import Question, Status
from cellwarden_services.cli.printer import Printer

if TYPE_CHECKING:
    from cellwarden.printing import Run

_POLL_S = 0.05
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Conductor:
    def __init__(self, run: Run, *, attended: bool) -> None:
        self._run, self._attended, self._printer = run, attended, Printer()
        self._keys = attended and sys.stdin.isatty()
        self._typed, self._asked = b"", ""
        self._signals = self._heeded = self._warned = 0
        self._pausing = False

    def conduct(self) -> Status:
        """Start the run, and see it to its end."""
        if self._keys:
            self._say(
                "Enter pauses. Ctrl-C stops after the drop in hand, and a second one at once."
            )
        with self._catching_signals():
            self._run.start()
            while not (status := self._run.wait(_POLL_S)).ended:
                self._heed_signals()
                self._show(status)
                if self._attended and not self._signals and (status.question or self._keys):
                    self._listen(status)
        self._show(status)
        return status

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def count(*_: object) -> None:
            self._signals += 1

        before = {number: signal.signal(number, count) for number in _ENDINGS}
        try:
            yield
        except OSError:
            # The terminal has gone, and nobody can answer.
            self._run.stop()
            self._run.wait()
            raise
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _heed_signals(self) -> None:
        if self._heeded == self._signals:
            return
        self._heeded = self._signals
        if self._heeded == 1:
            self._run.stop()
            self._say("Stopping. Ctrl-C again is an emergency stop.")
        else:
            self._run.emergency_stop()

    def _show(self, status: Status) -> None:
        for warning in status.warnings[self._warned :]:
            self._say(f"! {warning}")
        self._warned = len(status.warnings)
        clock = ""
        if status.out_s is not None and status.out_limit_s:
            clock = f" (out for {status.out_s / 60:.0f} of {status.out_limit_s / 60:.0f} min)"
        if status.question:
            if self._attended and status.question.id != self._asked:
                self._asked = status.question.id
                self._say(status.question.text + clock)
                self._prompt(status.question)
        elif status.ended:
            self._overwrite("")
        else:
            count = f"{status.done}/{status.total} " if status.total else ""
            step = "Paused; Enter goes on" if status.state == "paused" else status.step
            self._overwrite(count + step + clock)

    def _prompt(self, question: Question) -> None:
        hint = f", simulated: {question.suggestion}" if len(question.choices) != 1 else ""
        offer = ("/".join(question.choices) or f"{question.unit}") + hint * bool(
            question.suggestion
        )
        print(f"[{offer}] ", end="" if self._keys else "\n", file=sys.stderr, flush=True)

    def _listen(self, status: Status) -> None:
        """Enter alone never answers, since it may have been meant as a pause."""
        if b"\n" not in self._typed and select.select([sys.stdin], [], [], 0)[0]:
            more = os.read(sys.stdin.fileno(), 4096)
            if not more and not self._typed:
                self._run.stop()
                self._attended = False
                return
            self._typed += more or b"\n"
        line, ended, rest = self._typed.partition(b"\n")
        if not ended:
            return
        self._typed = rest
        if status.question:
            try:
                self._run.answer(status.question.id, line.decode(errors="replace"))
            except InputError as error:
                self._say(f"Please {error}.")
                if self._keys:
                    self._prompt(status.question)
                else:
                    # A script that is out of step must not answer with its next line.
                    self._run.stop()
                    self._attended = False
        else:
            self._pausing = not self._pausing
            (self._run.pause if self._pausing else self._run.resume)()

    def _say(self, sentence: str) -> None:
        self._overwrite("")
        self._printer.remark(sentence)

    def _overwrite(self, text: str) -> None:
        if sys.stderr.isatty():
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            shown = "".join(filter(str.isprintable, text))[: width - 1]
            print(f"\r\x1b[K{shown}", end="", file=sys.stderr, flush=True)
