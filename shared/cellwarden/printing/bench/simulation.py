"""What can be set about a simulated bench, and how its machine is built."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from cellwarden.assay import Strict
from cellwarden.devices.pump import PumpCalibration
from cellwarden.errors import InputError
from cellwarden.printing.setup import (
    CALIBRATION_FILE,
    SETUP_FILE,
    Calibration,
    CameraCalibration,
    Setup,
    write_setup,
)
from cellwarden.screens.storing import read_json, write_json

SIMULATION_FILE, PORT = "simulation.json", "port"
TRAVEL_MM = {"X": 300, "Y": 220, "Z": 40}
UL_PER_MM, TUBE_UL = 10.6, 60
"""The pump really gives more than the 10 µl/mm that its setup guesses."""
CAMERA = CameraCalibration(
    um_per_px=4, turn_deg=1.5, mirrored=False, x_mm=24.3, y_mm=-1.6, width_px=400, height_px=320
)


class PlantedCurve(Strict):
    """The share of the live cells that outlast a day at each dose."""

    ec50: PositiveFloat
    hill: PositiveFloat = 1.5
    floor: float = Field(0.05, ge=0, le=1)

    def survival(self, dose: float) -> float:
        return self.floor + (1 - self.floor) / (1 + (dose / self.ec50) ** self.hill)


class Placement(Strict):
    """How the next lid will be laid in the holder."""

    x_mm: float = 0
    y_mm: float = 0
    turn_deg: float = 0
    lost: tuple[tuple[float, float], ...] = ()
    """Where on the lid drops run off as it is turned."""
    lid_id: str | None = None
    """Another lid than the one that is asked for."""


class Simulation(Strict):
    format_version: Literal[1] = 1
    firmware: Literal["grbl", "grblhal", "marlin"] = "grblhal"
    """GRBL has three axes, so its pump is on Z and its head has one height."""
    speed: PositiveFloat | None = None
    """How many times as fast as a real machine it moves. With none, moves take no time."""
    resets_on_open: bool = True
    seed: int = Field(0, ge=0)
    curves: dict[str, PlantedCurve] = Field(default_factory=dict)
    """By drug. Any other has its EC50 amid its doses, and the positive control kills."""
    shift_mm: float = Field(5, ge=0)
    turn_deg: float = Field(10, ge=0)
    """The most that a lid is off when it is put back."""
    lost_share: float = Field(0.02, ge=0, le=1)
    """Of the drops, in each incubation."""
    camera: CameraCalibration = CAMERA
    """Spheroids have their cells and texture only at 400×320 pixels of 4 µm."""
    silence_s: PositiveFloat = 2


def machine(simulation: Simulation) -> Setup:
    """GRBL homes to the far end of each axis and calls that 0, while Marlin counts up from 0."""
    marlin, fixed = simulation.firmware == "marlin", simulation.firmware == "grbl"
    x, y, z = (0, 0, 0) if marlin else (-mm for mm in TRAVEL_MM.values())
    return Setup(
        port=PORT,
        firmware="marlin" if marlin else "grbl",
        pump_axis="Z" if fixed else "A",
        x_min_mm=x + 1,
        x_max_mm=x + TRAVEL_MM["X"] - 1,
        y_min_mm=y + 1,
        y_max_mm=y + TRAVEL_MM["Y"] - 1,
        lid_x_mm=x + 130,
        lid_y_mm=y + 110,
        waste_x_mm=x + 260,
        waste_y_mm=y + 180,
        travel_z_mm=None if fixed else z + 20,
        dispense_z_mm=None if fixed else z + 7,
        camera="simulated",
        camera_x_mm=round(simulation.camera.x_mm / 5) * 5,
        camera_y_mm=round(simulation.camera.y_mm / 5) * 5,
        rough_um_per_px=1.15 * simulation.camera.um_per_px,
        tube_ul=TUBE_UL,
        settle_s=0,
        silence_s=simulation.silence_s,
    )


def set_up_simulated(folder: Path, simulation: Simulation | None = None) -> None:
    """It comes calibrated. With no `simulation`, a folder keeps the one that it has."""
    if (folder / SIMULATION_FILE).exists():
        simulation = simulation or read_simulation(folder)
    elif (folder / SETUP_FILE).exists():
        raise InputError("a real printer is set up there; choose another folder to simulate one")
    simulation = simulation or Simulation()
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / SIMULATION_FILE, simulation)
    write_setup(folder, machine(simulation))
    if not (folder / CALIBRATION_FILE).exists():
        pump = PumpCalibration(ul_per_mm=UL_PER_MM, deviation=0)
        write_json(folder / CALIBRATION_FILE, Calibration(pump=pump, camera=simulation.camera))


def read_simulation(folder: Path) -> Simulation:
    return read_json(folder / SIMULATION_FILE, Simulation, "a simulated bench's settings")
