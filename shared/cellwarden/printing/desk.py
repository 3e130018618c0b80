"""Where a run's thread and its operator meet: status, questions, pause and stop."""

import time
import uuid
from collections.abc import Callable
from threading import Condition
from typing import Any

from cellwarden.errors import InputError
from cellwarden.printing.dialogue import Question, State, Status

_WARNING_SHARE = 0.8
_REFRESH_S = 5


class Stopped(Exception):
    """The operator has ended the run."""

    def __init__(self, *, may_move: bool) -> None:
        self.may_move = may_move
        """Not if the machine stood waiting, since hands may then be inside it."""


class Desk:
    def __init__(
        self, status: Status, now_s: Callable[[], float], on_status: Callable[[Status], None]
    ) -> None:
        self._status, self._now_s, self._on_status = status, now_s, on_status
        self._changed = Condition()
        self._told = time.monotonic()
        self._paused = self._stopping = False
        self._answer: str | None = None
        self._out_since_s: float | None = None
        self.waits = 0
        """How often the machine has stood waiting, when the lid could have been touched."""

    def status(self) -> Status:
        with self._changed:
            status = self._status
            if status.out_s is None or status.ended:
                return status
            return status.model_copy(update={"out_s": status.out_s + time.monotonic() - self._told})

    def pause(self, hold: Callable[[], bool]) -> None:
        """`hold` says whether it has halted the machine on its way."""
        with self._changed:
            self._paused = True
            if self._status.state == "running" and not self._stopping and hold():
                self.waits += 1
                self._publish(state="paused")

    def resume(self, release: Callable[[], None]) -> None:
        with self._changed:
            self._paused = False
            if self._status.state == "paused" and not self._stopping:
                release()
                self._publish(state="running")

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()

    def answer(self, question_id: str, text: str) -> None:
        with self._changed:
            question = self._status.question
            if not question or question.id != question_id or self._stopping:
                raise InputError("that question is no longer open")
            self._answer = question.accept(text)
            self._publish(state="running", question=None)

    # The rest is for the run's own thread.

    def tell(self, **changes: Any) -> None:
        """Change these fields of the status, and read the evaporation clock."""
        if self._out_since_s is not None:
            changes["out_s"] = out_s = self._now_s() - self._out_since_s
            limit_s = self._status.out_limit_s or out_s
            if out_s > _WARNING_SHARE * limit_s:
                self.warn(f"The lid should be back in the incubator by {limit_s / 60:.0f} min.")
        self._publish(**changes)

    def warn(self, sentence: str) -> None:
        if sentence not in (warnings := self._status.warnings):
            self._publish(warnings=(*warnings, sentence))

    def lid_is_out(self, since_s: float | None) -> None:
        self._out_since_s = since_s
        self.tell(out_s=None)

    def checkpoint(self) -> None:
        """Comes before every move: waits out a pause, and raises `Stopped`."""
        with self._changed:
            waiting = self._status.state == "paused"
            if self._paused and not self._stopping:
                waiting = True
                self.waits += 1
                self.tell(state="paused")
                self._wait_until(lambda: not self._paused)
            if self._stopping:
                raise Stopped(may_move=not waiting)

    def ask(self, question: Question, at_once: str | None = None) -> str:
        with self._changed:
            self.checkpoint()
            self.waits += 1
            self._answer, question_id = None, uuid.uuid4().hex[:12]
            self.tell(state="asking", question=question.model_copy(update={"id": question_id}))
            if at_once and self._answer is None and not self._stopping:
                self.answer(question_id, at_once)
            self._wait_until(lambda: self._answer is not None)
            if self._answer is None:
                raise Stopped(may_move=False)
            return self._answer

    def allow_parking(self) -> None:
        with self._changed:
            self._stopping = self._paused = False

    def end(self, state: State, step: str) -> None:
        self._publish(state=state, step=step, question=None, out_s=self.status().out_s)

    def _wait_until(self, ready: Callable[[], bool]) -> None:
        while not self._changed.wait_for(lambda: ready() or self._stopping, _REFRESH_S):
            self.tell()

    def _publish(self, **changes: Any) -> None:
        with self._changed:
            self._status = self.status().model_copy(update=changes)
            self._told = time.monotonic()
            self._changed.notify_all()
            self._on_status(self._status)
