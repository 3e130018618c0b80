import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cellwarden.platform.errors import OutageError, SetupError
from cellwarden_services.gateways.tree import Tree
from tests.gateways.bench import PATIENCE_S, PLATE, SETTLE_S, Bench, Toy


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_file_is_read_only_once_it_is_still(bench):
    bench.write("a.scan", b"1 END")
    bench.wait(SETTLE_S - 1)
    bench.write("a.scan", b"1 END 2 END")
    bench.wait(SETTLE_S - 1)
    assert bench.spooled() == []
    bench.wait(1)
    assert bench.spooled() == [("a", b"1 END 2 END")]


def test_a_file_that_stays_broken_is_sent_once_and_again_when_it_is_completed(bench):
    bench.write("a.scan", b"half")
    bench.wait(PATIENCE_S - 1)
    assert bench.spooled() == []
    bench.wait(1)
    bench.write("a.scan", b"half")
    bench.wait(2 * PATIENCE_S)
    bench.write("a.scan", b"half and END")
    bench.wait()
    assert bench.spooled() == [("a", b"half"), ("a", b"half and END")]


def test_each_of_two_empty_files_is_reported(bench):
    for name in ("a.scan", "b.scan"):
        path = bench.write(name, b"")
        bench.wait(PATIENCE_S)
        path.unlink()
    assert bench.names() == ["a", "b"]


def test_a_renamed_or_rotated_scan_is_not_new_but_a_copy_with_its_own_name_is(bench):
    path = bench.write("a.scan", b"first END")
    bench.wait()
    path.rename(bench.watched / "b.scan")
    bench.wait()
    (bench.watched / "b.scan").rename(bench.watched / "b old.scan")
    bench.write("b.scan", b"second END")
    bench.write("backup/b.scan", b"second END")
    bench.wait()
    assert bench.spooled() == [("a", b"first END"), ("b", b"second END")]
    bench.write("control.scan", b"second END")
    bench.wait()
    assert bench.names() == ["a", "b", "control"]


def test_a_busy_folder_does_not_hold_up_its_finished_scans(bench):
    for number in range(5):
        bench.write(f"day/{number}.scan", b"%d END" % number)
        bench.wait(SETTLE_S / 2)
    assert bench.names() == ["0", "1", "2", "3"]


def test_one_spot_scanned_again_makes_a_new_measurement_that_says_so(bench):
    for spot in PLATE:
        bench.write(f"plate/{spot}", f"{spot} END".encode())
    bench.wait()
    bench.write("plate/2.scan", b"again END")
    bench.wait()
    assert bench.names() == ["plate"]
    bench.wait(PATIENCE_S)
    assert bench.names() == ["plate", "plate (may be unfinished)"]


def test_temporary_names_and_notes_are_never_taken(bench):
    for name in (".a.scan", "~a.scan", "a.tmp.scan", "a.scan.part", "x.tmp/a.scan", "notes.txt"):
        bench.write(name, b"END")
    bench.wait(2 * PATIENCE_S)
    assert bench.spooled() == []


def test_any_name_is_taken(bench):
    bench.write(os.fsdecode(b"M\xfcller.scan"), b"1 END")
    bench.write("Probe ä/=1+1 #2.scan", b"2 END")
    bench.wait()
    bench.restart()
    bench.wait()
    assert sorted(bench.names()) == ["=1+1 #2", "M\\xfcller"]


def test_a_link_is_reported_once_and_not_followed(bench, tmp_path):
    (tmp_path / "private").write_bytes(b"private END")
    (bench.watched / "a.scan").symlink_to(tmp_path / "private")
    for _ in range(2):
        bench.wait(PATIENCE_S)
        bench.restart()
    ((name, content),) = bench.spooled()
    assert name.startswith("a.scan was not sent: it is a link")
    assert b"private" not in content


def test_a_locked_file_is_reported_and_taken_once_it_is_free(bench, monkeypatch):
    locked, real = bench.write("a.scan", b"END"), Path.open

    def refusing(path, *arguments, **keywords):
        if path == locked:
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refusing)
        bench.wait(PATIENCE_S)
        bench.wait(PATIENCE_S)
    bench.wait(PATIENCE_S)
    assert bench.names() == ["a.scan was not sent: it cannot be read (permission denied)", "a"]


def test_a_file_that_kills_its_reader_is_sent_unread(tmp_path):
    class Fragile(Toy):
        def check(self, source, _options):
            raise SystemExit

    bench = Bench(tmp_path, Fragile())
    bench.write("a.scan", b"END")
    for _ in range(3):
        with pytest.raises(SystemExit):
            bench.wait()
        bench.restart()
    bench.wait(PATIENCE_S)
    assert bench.names() == ["a"]


def test_with_a_full_disk_files_wait_in_their_folder(tmp_path):
    bench = Bench(tmp_path, keep_free_bytes=2 * shutil.disk_usage(tmp_path).total)
    bench.write("a.scan", b"END")
    with pytest.raises(OutageError, match="too full"):
        bench.wait()
    bench.keep_free_bytes = 0
    bench.restart()
    bench.wait()
    assert bench.names() == ["a"]


def test_only_what_was_there_at_the_first_start_is_skipped(tmp_path):
    bench = Bench(tmp_path, skip_existing=True)
    bench.write("old.scan", b"old END")
    bench.wait()
    bench.restart()
    bench.write("during downtime.scan", b"new END")
    bench.wait()
    assert bench.names() == ["during downtime"]


def test_a_journal_in_use_or_of_a_newer_format_is_refused(bench, tmp_path):
    bench.restart()
    with pytest.raises(SetupError, match="Another gateway"):
        Bench(tmp_path)
    bench.spool.journal.close()
    with closing(sqlite3.connect(bench.state / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(SetupError, match="newer format"):
        bench.restart()


def test_a_poll_looks_at_few_old_files_yet_every_change_is_found(tmp_path, monkeypatch):
    for number in range(4000):
        (tmp_path / f"{number}.scan").touch()
    tree, looked, lstat = Tree(tmp_path), [], os.lstat
    assert len(tree.poll()) == 4000
    monkeypatch.setattr(os, "lstat", lambda path: looked.append(path) or lstat(path))
    (tmp_path / "new.scan").touch()
    assert tree.poll() == {"new.scan"}
    assert len(looked) < 700
    (tmp_path / "7.scan").write_bytes(b"overwritten")
    assert set().union(*(tree.poll() for _ in range(18))) == {"7.scan"}
