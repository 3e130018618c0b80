"""Decides when the files in a watched folder are a complete measurement, and spools them.

Stillness only says when to look; the content decides. What seems unfinished is looked at again,
ever more rarely, and is sent as it is once it has been still for longer than any writer pauses.
"""

import logging
import posixpath
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cellwarden.assay import Assay, Refusal, Source, Strict
from cellwarden.errors import InputError
from cellwarden.platform.errors import OutageError
from cellwarden_services.gateways import inspection, metrics
from cellwarden_services.gateways.copies import Copy
from cellwarden_services.gateways.journal import Taken
from cellwarden_services.gateways.settings import Watching
from cellwarden_services.gateways.spool import Spool
from cellwarden_services.gateways.tree import Stamp, Tree

log = logging.getLogger(__name__)
REMARK = " (may be unfinished)"
_STARTED = "started"


@dataclass
class _Wait:
    """A file that has not been dealt with as it now is."""

    still_since_s: float
    due_s: float
    content: str | None = None
    """Of its measurement, when that was last read."""


@dataclass(frozen=True)
class _Found:
    source: Source
    name: str
    files: list[str]
    refused: str | None


class Watcher:
    """Only ever reads the folder. It may be killed at any moment."""

    def __init__(
        self,
        assay: Assay[Any, Any],
        options: Strict,
        settings: Watching,
        spool: Spool,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._assay, self._options, self._settings = assay, options, settings
        self._spool, self._journal, self._clock = spool, spool.journal, clock
        self._tree = Tree(settings.watch_folder)
        self._waiting: dict[str, _Wait] = {}
        self._troubles: list[OutageError] = []
        metrics.WAITING.set_function(self._waiting.__len__)

    def poll(self, stopping: Callable[[], bool] = lambda: False) -> None:
        """Take what is complete. Raises `OutageError` if the folder is away or the disk full."""
        self._notice(self._tree.poll())
        if self._tree.problem:
            raise OutageError(f"{self._tree.root}: {self._tree.problem}")
        if not self._journal.count(_STARTED):
            if self._settings.skip_existing:
                self._journal.see(self._tree.files)
                self._waiting.clear()
            self._journal.set_count(_STARTED, 1)
        metrics.LAST_POLL.set_to_current_time()
        self._look(self._due(self._waiting))
        places: dict[str, list[str]] = {}
        for name in self._due(self._waiting):
            # The watched folder itself is never one measurement, and may be too large to search.
            places.setdefault(posixpath.dirname(name) or name, []).append(name)
        self._troubles.clear()
        for place, names in places.items():
            if not stopping() and self._due(names):
                self._examine(place, names, stopping)
        if self._troubles:
            raise self._troubles[0]

    def _notice(self, changed: Iterable[str]) -> None:
        now_s, files = self._clock(), self._tree.files
        present = []
        for name in changed:
            self._waiting.pop(name, None)
            if name in files and not self._journal.has_seen(name, files[name]):
                present.append(name)
        for name in sorted(present, key=lambda name: files[name].modified_ns):
            if files[name].problem or not self._assay.passes_over(self._tree.root / name):
                self._waiting[name] = _Wait(now_s, now_s + self._settings.settle_s)

    def _look(self, names: Iterable[str]) -> bool:
        """Whether any has changed."""
        self._notice(changed := self._tree.look(names))
        return bool(changed)

    def _is_unchanged(self, name: str) -> bool:
        """Whether a measurement still lies where it was taken, as it was."""
        self._look([name, *self._tree.under(name)])
        files = self._tree.under(name)
        return bool(files) and self._waiting.keys().isdisjoint(files)

    def _due(self, names: Iterable[str]) -> list[str]:
        now_s = self._clock()
        return [n for n in names if n in self._waiting and self._waiting[n].due_s <= now_s]

    def _examine(self, place: str, names: list[str], stopping: Callable[[], bool]) -> None:
        found = list(self._find(place))
        # One file may hold several measurements, and is not dealt with until they all are.
        claims = Counter(name for one in found for name in one.files)
        strays = [name for name in names if name not in claims]
        for one in found:
            if stopping():
                return
            stamps = {n: self._tree.files[n] for n in one.files if n in self._waiting}
            if not stamps or self._settle(one):
                claims.subtract(one.files)
                self._journal.see(done := {n: s for n, s in stamps.items() if not claims[n]})
                for name in done:
                    self._waiting.pop(name, None)
        for name in self._due(strays):
            cause = self._tree.files[name].problem or "it belongs to no measurement"
            self._miss(name, [name], cause)

    def _find(self, place: str) -> Iterator[_Found]:
        """What the assay finds among the files that are waiting, with those that they belong to."""
        tree = self._tree
        if place in tree.files and tree.files[place].problem:
            return
        try:
            items = list(self._assay.find(tree.root / place, self._options))
        except Exception as error:
            log.exception("the search of %s failed", place)
            items = [Refusal(str(tree.root / place), f"its search failed with {error!r}")]
        for item in items:
            if isinstance(item, Source):
                source, refused = item, None
                name, *files = map(self._name_of, (item.path, *item.files))
            else:
                source, refused = Source(Path(item.source), ()), item.cause
                files = sorted(tree.under(name := self._name_of(source.path)))
            if any(file in self._waiting for file in files):
                self._look([name, *files])
                files = [f for f in files if f in tree.files and not tree.files[f].problem]
                source = replace(source, files=tuple(tree.root / file for file in files))
                yield _Found(source, name, files, refused)

    def _name_of(self, path: Path) -> str:
        return path.as_posix().removeprefix(self._tree.root.as_posix()).lstrip("/")

    def _settle(self, found: _Found) -> bool:
        """Whether a measurement has now been dealt with."""
        waits = [self._waiting[name] for name in found.files if name in self._waiting]
        latest = max(waits, key=lambda wait: wait.still_since_s)
        if latest.due_s > self._clock():
            for wait in waits:
                wait.due_s = latest.due_s
            return False
        size_bytes = sum(self._tree.files.get(name, Stamp()).size_bytes for name in found.files)
        try:
            with self._spool.draft(found.source, size_bytes) as copy:
                if self._look([found.name, *found.files]):
                    return False
                if latest.content not in (None, copy.content):
                    # A writer that holds a file open on a share may move none of its times.
                    latest.still_since_s = self._clock()
                latest.content = copy.content
                return self._judge(found, copy)
        except InputError as error:
            if not self._look(found.files):
                self._miss(found.name, found.files, str(error))
        except (OutageError, OSError) as error:
            self._troubles.append(OutageError(f"{found.name} cannot be spooled: {error}"))
        return False

    def _judge(self, found: _Found, copy: Copy) -> bool:
        name, journal = found.name, self._journal
        if original := inspection.original_of(copy, name, journal, self._is_unchanged):
            journal.take(original._replace(name=name), copy.endings)
            log.info("%s was taken before, as %s", name, original.name)
            metrics.REPEATED.inc()
            return True
        defect = found.refused or inspection.defect_of(copy, self._assay, self._options, journal)
        preallocates = self._settings.preallocates
        doubt = defect or inspection.suspicion_of(copy, name, journal, preallocates=preallocates)
        if doubt and self._postpone(found.files):
            log.info("waiting for %s: %s", name, doubt)
            return False
        # A defect shows as a failure in the facility, but a suspicion would not show at all.
        remark = REMARK if doubt and not defect else ""
        taken = Taken(copy.content, name, complete=not doubt)
        self._spool.add(copy, taken, found.source.name + remark, self._options)
        if doubt:
            log.warning("took %s as it is: %s", name, doubt)
        else:
            log.info("took %s", name)
        (metrics.DOUBTFUL if doubt else metrics.COMPLETE).inc()
        return True

    def _miss(self, name: str, files: list[str], cause: str) -> None:
        """Files that cannot be taken keep waiting: a lock's end changes none of their times."""
        if not self._postpone(files):
            stamp = max(self._tree.files.get(file, Stamp())[:2] for file in files)
            if self._spool.add_notice(name, cause, stamp):
                log.warning("cannot take %s: %s", name, cause)
                metrics.UNREADABLE.inc()

    def _postpone(self, files: list[str]) -> bool:
        """Set the next look, and say whether there is patience left."""
        waits = [self._waiting[name] for name in files if name in self._waiting]
        now_s, settings = self._clock(), self._settings
        still_s = now_s - max(wait.still_since_s for wait in waits)
        left_s = settings.patience_s - still_s
        pause_s = min(
            max(settings.settle_s, still_s), left_s if left_s > 0 else settings.patience_s
        )
        for wait in waits:
            wait.due_s = now_s + pause_s
        return left_s > 0
