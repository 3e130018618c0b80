from collections import deque

import cv2
import numpy as np
import pytest

from cellwarden.assay import Strict
from cellwarden.devices.camera import Camera, open_capture
from cellwarden.devices.errors import DeviceError
from cellwarden.devices.journal import Journal
from cellwarden.devices.pump import Weighing, calibrate
from cellwarden.errors import InputError


class Entry(Strict):
    text: str


def written(path, *texts, version=1):
    journal = Journal(path, Entry, version)
    with journal.writing():
        for text in texts:
            journal.append(Entry(text=text))
    return journal


def test_a_journal_cut_at_any_byte_keeps_each_whole_entry_and_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    path, texts = tmp_path / "journal", ["µl\n", "two"]
    written(path, *texts)
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        kept = texts[: max(whole[:length].count(b"\n") - 1, 0)]
        assert [entry.text for entry in written(path, "next").read()] == [*kept, "next"]


def test_a_damaged_or_newer_journal_is_refused(tmp_path):
    journal = written(tmp_path / "a", "one", "two")
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes().replace(b"two", b"twp"))
    with pytest.raises(InputError, match="line 3 of a is damaged"):
        journal.read()
    written(tmp_path / "b", "one", version=2)
    with pytest.raises(InputError, match="newer format"):
        Journal(tmp_path / "b", Entry, 1).read()


def test_a_journal_has_one_writer(tmp_path):
    with written(tmp_path / "a").writing(), pytest.raises(InputError, match="another run"):
        written(tmp_path / "a", "one")


def test_the_pump_is_calibrated_by_the_density_of_water():
    # A millilitre of water weighs 997 mg on a balance in air.
    assert calibrate([Weighing(100, 997), Weighing(50, 498.5)]).ul_per_mm == pytest.approx(10, 1e-4)
    with pytest.raises(InputError, match="mistyped"):
        calibrate([Weighing(30, 300), Weighing(30, 301), Weighing(30, 30)])


class QueuedCapture:
    """Like Video4Linux: a buffer that is handed back is filled with what is in view then."""

    def __init__(self):
        self.in_view, self.buffers = 0, deque([0] * 4)

    def grab(self):
        self.held = self.buffers.popleft()
        self.buffers.append(self.in_view)
        return True

    def retrieve(self):
        return True, np.full((2, 2, 3), self.held, np.uint8)


def test_a_picture_shows_the_present_place_and_not_a_buffered_one():
    camera = Camera(capture := QueuedCapture(), buffered_frames=4)
    for capture.in_view in (10, 20, 30):
        assert camera.picture()[0, 0] == capture.in_view


def test_opencv_itself_is_read_until_its_frames_end(tmp_path):
    film = cv2.VideoWriter(tmp_path / "film.avi", cv2.VideoWriter.fourcc(*"MJPG"), 30, (64, 48))
    for grey in range(0, 160, 20):
        film.write(np.full((48, 64, 3), grey, np.uint8))
    film.release()
    camera = Camera(open_capture(str(tmp_path / "film.avi")), buffered_frames=4)
    assert camera.picture() == pytest.approx(np.full((48, 64), 100), abs=4)
    with pytest.raises(DeviceError, match="no picture"):
        camera.picture()
    with pytest.raises(DeviceError, match="cannot be opened"):
        open_capture(str(tmp_path / "absent.avi"))
