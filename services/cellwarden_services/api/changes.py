"""Wakes the requests that wait for a measurement or a machine when there is news of it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock


class Changes:
    """A bridge from any thread to the web server's event loop."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._watchers: dict[asyncio.Event, tuple[str, asyncio.AbstractEventLoop]] = {}

    @contextmanager
    def watch(self, subject_id: str) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        with self._lock:
            self._watchers[changed] = (subject_id, asyncio.get_running_loop())
        try:
            yield changed
        finally:
            with self._lock:
                del self._watchers[changed]

    def announce(self, subject_id: str) -> None:
        with self._lock:
            for changed, (watched, loop) in self._watchers.items():
                if watched == subject_id:
                    loop.call_soon_threadsafe(changed.set)
