"""Whatever writers, shares and kills do, each finished scan is spooled once, and nothing else."""

import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from cellwarden.platform.errors import OutageError
from tests.gateways.bench import PATIENCE_S, PLATE, SETTLE_S, Bench

NAMES = ["a.scan", "b.scan", "day/c.scan", "plate", "day/plate 2"]
STYLES = ["appending", "preallocating", "renaming", "backdating", "in place"]


def write(path, content, style):
    """A writer that stops at each `yield`, for as long as it likes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    target = path.with_name(f"{path.name}.part") if style == "renaming" else path
    keeps = style == "in place" and path.exists()
    with target.open("r+b" if keeps else "wb", buffering=0) as file:
        if style == "preallocating":
            file.write(bytes(len(content) - 3) + b"END")
            file.seek(0)
        yield
        file.write(content[:1000])
        yield
        file.write(content[1000:])
    if style == "backdating":
        os.utime(path, (0, 0))
    target.rename(path)


class History:
    def __init__(self, folder, seed):
        self.folder, self.rng, self.bench = folder, random.Random(seed), Bench(folder)
        # The watched folder is a link, as to a share, so writers go on while it is away.
        self.share = self.bench.watched.rename(folder / "share")
        self.bench.watched.symlink_to(self.share)
        (folder / "empty").mkdir()
        self.writers, self.finished, self.scans = {}, {}, set()

    def start(self):
        if (name := self.rng.choice(NAMES)) in self.writers:
            return
        parts = self.finished.get(name)
        # Nothing tells a half-replaced scan from a whole one unless the first has been seen.
        if parts and b"".join(parts) not in self.spooled():
            return
        if not parts or self.rng.random() < 0.7:
            count = len(PLATE) if "plate" in name else 1
            parts = [self.rng.randbytes(140_000) + b"END" for _ in range(count)]
        self.scans.add(b"".join(parts))
        self.finished.pop(name, None)
        self.writers[name] = (self.writing(name, parts, self.rng.choice(STYLES)), self.bench.now_s)

    def writing(self, name, parts, style):
        paths = [self.share / name / spot for spot in PLATE] if parts[1:] else [self.share / name]
        for path, part in zip(paths, parts, strict=True):
            yield from write(path, part, style)
        self.finished[name] = parts

    def go_on(self):
        for name in list(self.writers):
            self.advance(name, self.rng.randrange(3))

    def advance(self, name, steps):
        if any(next(self.writers[name][0], "done") for _ in range(steps)):
            del self.writers[name]

    def touch(self):
        top = self.share / self.rng.choice(NAMES)
        for path in [top, *top.glob("*")]:
            with suppress(FileNotFoundError):
                os.utime(path)

    def archive(self):
        if (name := self.rng.choice(NAMES)) in self.finished:
            moved = f"old/{Path(name).stem} {self.rng.randrange(10**9)}{Path(name).suffix}"
            (self.share / "old").mkdir(exist_ok=True)
            (self.share / name).rename(self.share / moved)
            self.finished[moved] = self.finished.pop(name)

    def mount(self, target=None):
        target = target or self.rng.choice(["share"] * 4 + ["empty", "nowhere"])
        self.bench.watched.unlink()
        self.bench.watched.symlink_to(self.folder / target)

    def wait(self, seconds=None):
        seconds = seconds or self.rng.choice([1, SETTLE_S, 10 * SETTLE_S])
        for name, (_, since_s) in list(self.writers.items()):
            if self.bench.now_s + seconds - since_s >= PATIENCE_S:
                self.advance(name, 99)
        before = self.listing()
        with suppress(OutageError):
            self.bench.wait(seconds)
        assert self.listing() == before

    def kill(self):
        """The next start finds the state as it was just before some statement of the journal."""
        frozen, countdown = self.folder / "frozen", iter(range(self.rng.randrange(40), -1, -1))

        def freeze(_):
            if next(countdown, None) == 0:
                shutil.copytree(self.bench.state, frozen)

        self.bench.spool.journal._database.set_trace_callback(freeze)
        self.wait(SETTLE_S)
        self.bench.spool.journal.close()
        if frozen.exists():
            shutil.rmtree(self.bench.state)
            frozen.rename(self.bench.state)
        self.bench.restart()

    def listing(self):
        return {path: path.stat().st_ctime_ns for path in self.share.rglob("*")}

    def spooled(self):
        return [content for _, content in self.bench.spooled()]


@pytest.mark.parametrize("seed", range(6))
def test_each_finished_scan_is_spooled_once_and_nothing_else(tmp_path, seed):
    history = History(tmp_path, seed)
    events = [history.start, history.go_on, history.wait] * 4
    events += [history.touch, history.archive, history.mount, history.kill]
    for event in history.rng.choices(events, k=120):
        event()
    for name in list(history.writers):
        history.advance(name, 99)
    history.mount("share")
    history.wait(SETTLE_S)

    spooled = history.spooled()
    assert len(history.scans.intersection(spooled)) == len(spooled) > 0
    assert [n for n, parts in history.finished.items() if b"".join(parts) not in spooled] == []
    assert len(list((history.bench.state / "spool").iterdir())) == len(spooled)
    shutil.rmtree(tmp_path)
