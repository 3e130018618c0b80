"""A printer's folder: how the machine is built, and what its calibrations found."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from cellwarden.assay import Strict
from cellwarden.devices.pump import PumpCalibration
from cellwarden.errors import InputError
from cellwarden.screens.storing import read_json, write_json

SETUP_FILE, CALIBRATION_FILE = "printer.json", "calibration.json"


class Setup(Strict):
    """Positions are the nozzle's, in the controller's machine coordinates once it is homed."""

    port: str = Field(description="The controller's serial port.")
    firmware: Literal["grbl", "marlin"] = Field(description="grbl stands for grblHAL too.")
    x_min_mm: float = Field(description="The soft limits: no move goes beyond these four.")
    x_max_mm: float
    y_min_mm: float
    y_max_mm: float
    lid_x_mm: float = Field(description="Over the middle of the lid's holder.")
    lid_y_mm: float
    waste_x_mm: float = Field(description="Over the waste beaker, where the head also waits.")
    waste_y_mm: float
    camera_x_mm: float = Field(description="From the nozzle to the camera's axis, within 3 mm.")
    camera_y_mm: float
    travel_z_mm: float | None = Field(
        None, description="Clear of the lid's rim and the beaker. Focus the camera at this height."
    )
    dispense_z_mm: float | None = Field(
        None, description="About 7 mm above the lid. Leave both out if the height is fixed."
    )
    pump_axis: Literal["A", "B", "C", "Z"] = Field("A", description="For GRBL; Marlin uses E.")
    baud: int = Field(115200, gt=0)
    camera: str = Field("0", description="Its number, device or address, as OpenCV takes it.")
    camera_width_px: int | None = Field(None, gt=0, description="The camera's own if left out.")
    camera_height_px: int | None = Field(None, gt=0)
    buffered_frames: int = Field(4, ge=0, le=300, description="Old frames that its driver keeps.")
    dark_field: bool = Field(False, description="A drop's rim is brighter than the lid around it.")
    rough_um_per_px: PositiveFloat = Field(4, description="Within a third, for calibrating.")
    rough_ul_per_mm: PositiveFloat = Field(10, description="The pump's, for calibrating.")
    tube_ul: float = Field(60, gt=0, le=5000, description="From the reservoir to the nozzle's tip.")
    travel_mm_per_min: float = Field(3000, ge=60, le=30_000)
    dispense_ul_per_s: float = Field(30, ge=0.1, le=1000)
    settle_s: float = Field(0.1, ge=0, le=10, description="For the head to stop shaking.")
    silence_s: float = Field(3, gt=0, le=60, description="After which a reply counts as lost.")

    @model_validator(mode="after")
    def _is_a_machine(self) -> Self:
        for name, place in (("lid", self.lid_mm), ("waste beaker", self.waste_mm)):
            inside_x = self.x_min_mm <= place.real <= self.x_max_mm
            if not inside_x or not self.y_min_mm <= place.imag <= self.y_max_mm:
                raise ValueError(f"the {name} lies outside the soft limits")
        travel, dispense = self.travel_z_mm, self.dispense_z_mm
        if (travel is None) != (dispense is None):
            raise ValueError("give both the travel height and the dispensing height, or neither")
        if travel is not None and dispense is not None:
            if travel < dispense:
                raise ValueError("the travel height is below the dispensing height")
            if (self.firmware, self.pump_axis) == ("grbl", "Z"):
                raise ValueError("with the pump on Z the height is fixed; leave both heights out")
        if (self.camera_width_px is None) != (self.camera_height_px is None):
            raise ValueError("give both the camera's width and its height, or neither")
        return self

    @property
    def lid_mm(self) -> complex:
        return complex(self.lid_x_mm, self.lid_y_mm)

    @property
    def waste_mm(self) -> complex:
        return complex(self.waste_x_mm, self.waste_y_mm)


class CameraCalibration(Strict):
    um_per_px: PositiveFloat
    turn_deg: float
    """From the machine's X axis to the picture's rows, anticlockwise."""
    mirrored: bool
    x_mm: float
    y_mm: float
    """From the nozzle to the picture's middle."""
    width_px: int
    height_px: int


class Calibration(Strict):
    format_version: Literal[1] = 1
    pump: PumpCalibration | None = None
    camera: CameraCalibration | None = None


class _SetupFile(Strict):
    format_version: Literal[1] = 1
    setup: Setup


def write_setup(folder: Path, setup: Setup) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return write_json(folder / SETUP_FILE, _SetupFile(setup=setup))


def read_setup(folder: Path) -> Setup:
    if not (folder / SETUP_FILE).is_file():
        raise InputError("no printer is set up there; run `cellwarden printer setup`")
    return read_json(folder / SETUP_FILE, _SetupFile, "a printer's setup").setup


def read_calibration(folder: Path) -> Calibration:
    file = folder / CALIBRATION_FILE
    return read_json(file, Calibration, "a calibration") if file.exists() else Calibration()
