"""The head with its nozzle and camera. Places are complex numbers, in the machine's millimetres."""

import time
from collections.abc import Callable

from cellwarden.arrays import Numbers
from cellwarden.devices.camera import Camera
from cellwarden.devices.errors import DeviceError
from cellwarden.devices.motion import Controller
from cellwarden.devices.pump import Pump
from cellwarden.printing.setup import Calibration, CameraCalibration, Setup

_PURGE_UL = 100
"""A flush goes in steps of this, so that it can be paused."""


class Head:
    def __init__(
        self,
        controller: Controller,
        camera: Camera | None,
        setup: Setup,
        calibration: Calibration,
        checkpoint: Callable[[], None],
    ) -> None:
        self._controller, self._camera, self._setup = controller, camera, setup
        self._optics, self._checkpoint = calibration.camera, checkpoint
        ul_per_mm = calibration.pump.ul_per_mm if calibration.pump else setup.rough_ul_per_mm
        self.pump = Pump(controller, ul_per_mm)

    @property
    def optics(self) -> CameraCalibration:
        assert self._optics, "a run checks its calibrations before it starts"
        return self._optics

    def home(self) -> None:
        self._checkpoint()
        self._controller.home()

    def reaches(self, place: complex) -> bool:
        return self._controller.reaches({"X": place.real, "Y": place.imag})

    def sees(self, place: complex) -> bool:
        return self.reaches(place - complex(self.optics.x_mm, self.optics.y_mm))

    def travel(self, place: complex) -> None:
        """At the height that clears everything."""
        self._rise_or_sink(self._setup.travel_z_mm)
        self._move(X=place.real, Y=place.imag)

    def park(self) -> None:
        self.travel(self._setup.waste_mm)

    def aim(self, place: complex) -> None:
        """The nozzle stays low from one drop to the next, since the lid's rim is not between."""
        self._move(X=place.real, Y=place.imag)
        self._rise_or_sink(self._setup.dispense_z_mm)

    def dispense(self, volume_ul: float) -> None:
        """Neither a pause nor a stop cuts this short."""
        self.pump.dispense(volume_ul, self._setup.dispense_ul_per_s)

    def purge(self, volume_ul: float) -> None:
        self.park()
        steps = max(1, round(volume_ul / _PURGE_UL))
        for _ in range(steps):
            self._checkpoint()
            self.dispense(volume_ul / steps)

    def picture(self) -> Numbers:
        assert self._camera, "this task has not opened the camera"
        time.sleep(self._setup.settle_s)
        return self._camera.picture()

    def picture_of(self, place: complex) -> Numbers:
        self.travel(place - complex(self.optics.x_mm, self.optics.y_mm))
        return self.checked(self.picture())

    def checked(self, picture: Numbers) -> Numbers:
        height_px, width_px = picture.shape
        if (width_px, height_px) != (self.optics.width_px, self.optics.height_px):
            raise DeviceError(
                f"the camera gives {width_px}×{height_px} pixels, but was calibrated at "
                f"{self.optics.width_px}×{self.optics.height_px}; calibrate it again"
            )
        return picture

    def _rise_or_sink(self, z_mm: float | None) -> None:
        if z_mm is not None:
            self._move(Z=z_mm)

    def _move(self, **target_mm: float) -> None:
        if any(self._controller.position[axis] != mm for axis, mm in target_mm.items()):
            self._checkpoint()
            self._controller.move(target_mm, self._setup.travel_mm_per_min)
