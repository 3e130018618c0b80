"""One printer, held by one process: its folder, and the way to its port, camera and clock."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from threading import Lock
from typing import Self

from cellwarden.devices.camera import Camera, open_capture
from cellwarden.devices.grbl import Grbl
from cellwarden.devices.journal import claimed
from cellwarden.devices.link import LineLink
from cellwarden.devices.marlin import Marlin
from cellwarden.devices.motion import Controller
from cellwarden.errors import InputError
from cellwarden.printing.bench.client import BenchClient, SimulatedCapture, attached
from cellwarden.printing.bench.simulation import SIMULATION_FILE
from cellwarden.printing.setup import CALIBRATION_FILE, Calibration, read_calibration, read_setup
from cellwarden.screens.storing import write_json

_LAST_LID = "last-lid"
_HELD = "another program holds that printer; if it is the printer's gateway, stop that first"


class Station:
    """Entering it opens no port and moves nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.setup = folder, read_setup(folder)
        self.simulated = (folder / SIMULATION_FILE).exists()
        self.bench: BenchClient | None = None
        self.in_use = Lock()
        """Held by the run in hand."""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(claimed(self.folder / "lock", _HELD))
            self.calibration = read_calibration(self.folder)
            if self.simulated:
                self.bench = stack.enter_context(attached(self.folder))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def now_s(self) -> float:
        """Since 1970; a simulated bench runs ahead."""
        return self.bench.now_s() if self.bench else time.time()

    def keep(self, calibration: Calibration) -> None:
        write_json(self.folder / CALIBRATION_FILE, calibration)
        self.calibration = calibration

    def remember(self, lid_folder: Path) -> None:
        (draft := self.folder / f".{_LAST_LID}").write_bytes(bytes(lid_folder.resolve()))
        draft.replace(self.folder / _LAST_LID)

    def last_lid(self) -> Path:
        """The folder of the last stage that was run, from a terminal or by the gateway."""
        if not (file := self.folder / _LAST_LID).exists():
            raise InputError("no lid has been on that printer")
        return Path(os.fsdecode(file.read_bytes()))

    def open_controller(self, stack: ExitStack) -> Controller:
        setup = self.setup
        link = LineLink(str(self.folder / setup.port if self.simulated else setup.port), setup.baud)
        stack.callback(link.close)
        limits_mm = {"X": (setup.x_min_mm, setup.x_max_mm), "Y": (setup.y_min_mm, setup.y_max_mm)}
        if setup.dispense_z_mm is not None and setup.travel_z_mm is not None:
            limits_mm["Z"] = (setup.dispense_z_mm, setup.travel_z_mm)
        if setup.firmware == "marlin":
            return Marlin(link, limits_mm, "E", setup.silence_s)
        return Grbl(link, limits_mm, setup.pump_axis, setup.silence_s)

    def open_camera(self, stack: ExitStack) -> Camera:
        setup = self.setup
        width_px, height_px = setup.camera_width_px, setup.camera_height_px
        size_px = (width_px, height_px) if width_px and height_px else None
        capture = (
            SimulatedCapture(self.bench) if self.bench else open_capture(setup.camera, size_px)
        )
        camera = Camera(capture, setup.buffered_frames)
        stack.callback(camera.close)
        return camera
