"""What lies in a watched folder, kept up to date at a cost that does not grow with its history.

It polls, because a network share sends no events that can be relied on. Each poll looks at what
changed last and at a slice of the rest, and lists only the folders that have changed or whose turn
it is. No file's time is compared with this machine's clock.
"""

import heapq
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

ROOT = ""
_LATEST, _FOLDERS_A_POLL, _ENTRIES_A_POLL = 50, 100, 500
_IGNORED = re.compile(
    r"[.~].*|.*~|.*\.(tmp|temp|part|partial|filepart|crdownload)(\.[a-z]{1,4})?"
    r"|lost\+found|System Volume Information|\$RECYCLE\.BIN|[#@](recycle|snapshot|eaDir)",
    re.I | re.S,
)
"""Names that a file has only on its way to another, and what a share keeps for itself."""


class Stamp(NamedTuple):
    """Differs whenever a file has been written to."""

    size_bytes: int = 0
    modified_ns: int = 0
    changed_ns: int = 0
    """Moves even when a copy keeps the size and sets the old time of modification again."""
    problem: str | None = None
    """Why this is neither a file that can be read nor a folder that can be listed."""


@dataclass
class _Folder:
    stamp: Stamp | None = None
    children: set[str] = field(default_factory=set)


class _Round:
    """Goes through a changing collection a slice at a time, again and again."""

    def __init__(self, members: Callable[[], list[str]], size: int) -> None:
        self._members, self._size = members, size
        self._left: list[str] = []

    def next(self) -> list[str]:
        self._left = self._left or self._members()
        turn = self._left[-self._size :]
        del self._left[-self._size :]
        return turn


class Tree:
    """Knows files by their names below `root`, with "/" between folders."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[str, Stamp] = {}
        self.problem: str | None = None
        """Why `root` itself could not be listed. It then counts as empty."""
        self._folders: dict[str, _Folder] = {}
        self._latest: set[str] = set()
        self._folder_round = _Round(lambda: [*self._folders], _FOLDERS_A_POLL)
        self._full_round = _Round(lambda: [*self._folders, *self.files], _ENTRIES_A_POLL)

    def poll(self) -> set[str]:
        """Files that have come, changed or gone. Each is found within one round."""
        above = {folder for name in self._latest for folder in _folders_of(name)}
        changed = self.look({ROOT, *above, *self._latest, *self._folder_round.next()})
        for name in self._full_round.next():
            # Some shares do not move a folder's times when its entries change.
            changed.update(self._look(name, relist=True))
        if changed:
            present = (name for name in self._latest | changed if name in self.files)
            newest = heapq.nlargest(_LATEST, present, lambda name: self.files[name].changed_ns)
            self._latest = set(newest)
        return changed

    def look(self, names: Iterable[str]) -> set[str]:
        """Like `poll`, for these entries alone."""
        return {file for name in names for file in self._look(name, relist=False)}

    def under(self, name: str) -> list[str]:
        """The file of this name, or every file below the folder."""
        if name in self._folders:
            return [file for child in self._folders[name].children for file in self.under(child)]
        return [name] if name in self.files else []

    def _look(self, name: str, *, relist: bool) -> list[str]:
        parent = self._folders.get(posixpath.dirname(name))
        if name != ROOT and (parent is None or _IGNORED.fullmatch(posixpath.basename(name))):
            return []
        path = f"{self.root}/{name}"
        stamp = listed = None
        try:
            status = os.lstat(path)
            stamp = Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if stat.S_ISDIR(status.st_mode):
                if not relist and self._folders.get(name, _Folder()).stamp == stamp:
                    return []
                listed = os.listdir(path)  # noqa: PTH208 - a Path each would treble the time
            elif not stat.S_ISREG(status.st_mode):
                # Whoever can write to the share could point a link at this machine's secrets.
                stamp = Stamp(problem="it is a link or a device, which the gateway does not follow")
        except FileNotFoundError, NotADirectoryError:
            stamp = None
        except OSError as error:
            stamp = Stamp(problem=unreadable(error))
        if name == ROOT:
            problem = (stamp and stamp.problem) or "there is no such folder"
            self.problem = problem if listed is None else None
        if listed is not None:
            changed = self._list(name, stamp, listed)
        elif stamp is None or name == ROOT:
            return self._forget(name)
        elif self.files.get(name) == stamp:
            return []
        else:
            changed = [*self._forget(name), name]
            self.files[name] = stamp
        if parent and name != ROOT:
            parent.children.add(name)
        return changed

    def _list(self, name: str, stamp: Stamp | None, listed: list[str]) -> list[str]:
        changed = self._forget(name) if name in self.files else []
        folder = self._folders.setdefault(name, _Folder())
        folder.stamp = stamp
        start = name and f"{name}/"
        present = {start + entry for entry in listed}
        return [*changed, *self.look(present ^ folder.children)]

    def _forget(self, name: str) -> list[str]:
        if parent := self._folders.get(posixpath.dirname(name)):
            parent.children.discard(name)
        if folder := self._folders.pop(name, None):
            return [file for child in folder.children for file in self._forget(child)]
        return [name] if self.files.pop(name, None) else []


def _folders_of(name: str) -> Iterator[str]:
    while name := posixpath.dirname(name):
        yield name


def unreadable(error: OSError) -> str:
    return f"it cannot be read ({str(error.strerror or error).lower()})"
