"""A pump on one of a controller's axes, and its calibration by weighing water."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat, PositiveFloat

from cellwarden.assay import Strict
from cellwarden.errors import InputError

if TYPE_CHECKING:
    from cellwarden.devices.motion import Controller

UL_PER_MG = 1.003
"""Of water weighed in air at about 22 °C."""
_MOST_DEVIATION = 0.03


class PumpCalibration(Strict):
    ul_per_mm: PositiveFloat
    deviation: NonNegativeFloat
    """Of the weighing that agrees least, as a share."""


@dataclass(frozen=True)
class Weighing:
    travel_mm: float
    mass_mg: float


def calibrate(weighings: Sequence[Weighing]) -> PumpCalibration:
    ul_per_mm = UL_PER_MG * sum(w.mass_mg for w in weighings) / sum(w.travel_mm for w in weighings)
    deviation = max(abs(UL_PER_MG * w.mass_mg / w.travel_mm / ul_per_mm - 1) for w in weighings)
    if deviation > _MOST_DEVIATION:
        raise InputError(
            f"a weighing is {deviation:.1%} from the mean, and at most {_MOST_DEVIATION:.0%} will "
            "do; look for air in the tube, a leak or a mistyped mass"
        )
    return PumpCalibration(ul_per_mm=ul_per_mm, deviation=deviation)


@dataclass(frozen=True)
class Pump:
    controller: Controller
    ul_per_mm: float

    def dispense(self, volume_ul: float, ul_per_s: float) -> None:
        """Returns once it has all been pumped."""
        self.controller.turn_pump(volume_ul / self.ul_per_mm, 60 * ul_per_s / self.ul_per_mm)
