"""The progress of many trainings as one."""

import time

from cellwarden.learning.contract import Progress

_SECONDS_TO_ESTIMATE = 5


class Clock:
    """Tells the time left, taking it to go with the sizes of the trainings still to do."""

    def __init__(self, total: int, progress: Progress) -> None:
        self.finished = 0
        self._total, self._progress = total, progress
        self._first: tuple[float, float] | None = None

    def tell(self, name: str, size: int, share: float, step: str) -> None:
        now, done = time.monotonic(), (self.finished + share * size) / self._total
        # Timing starts after the first batch, which pays for setting torch up.
        start, done_then = self._first = self._first or (now, done)
        if now - start > _SECONDS_TO_ESTIMATE and done > done_then:
            minutes = (now - start) * (1 - done) / (done - done_then) / 60
            left = f"{minutes / 60:.1f} h" if minutes > 90 else f"{max(minutes, 1):.0f} min"
            step = f"{step}; about {left} left"
        self._progress(done, f"{name}, {step}")
