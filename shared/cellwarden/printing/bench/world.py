"""Everything on the bench that is so whatever the software believes: the ground truth."""

import cmath
import math
from dataclasses import dataclass, field
from typing import Literal

from cellwarden.printing.bench.simulation import TUBE_UL, PlantedCurve
from cellwarden.screens.geometry import footprint_radius_mm

type Mixture = dict[str, float]
"""The concentration of each drug, and of `CELLS` in suspensions."""
CELLS = " cells"
"""No drug's name begins with a space."""
UNTREATED_VIABILITY = 0.9
_TUBE_PARTS, _RESIDUE_UL, _SIP_UL = 6, 1.5, 5


def mixed(first: Mixture, first_ul: float, second: Mixture, second_ul: float) -> Mixture:
    total_ul = first_ul + second_ul
    blend = {
        name: (first.get(name, 0) * first_ul + second.get(name, 0) * second_ul) / total_ul
        for name in first | second
    }
    return {name: value for name, value in blend.items() if value > 1e-15}


@dataclass
class Puddle:
    x_mm: float
    y_mm: float
    """From the lid's centre."""
    volume_ul: float = 0
    added_ul: float = 0
    """What it was given after its first incubation."""
    aimed_mm: tuple[float, float] = (0, 0)
    """Where on the lid the nozzle last stood to pump into it."""
    contents: Mixture = field(default_factory=dict)
    viability: float | None = None
    """Of its spheroid, if it has formed one."""
    lost: bool = False
    spread: float = 1
    """Its radius, over that of an ideal drop."""

    @property
    def place_mm(self) -> complex:
        return complex(self.x_mm, self.y_mm)

    @property
    def radius_mm(self) -> float:
        return self.spread * footprint_radius_mm(self.volume_ul)


@dataclass
class Dish:
    """A lid, and how it last lay on the printer."""

    radius_mm: float
    line: str
    curves: dict[str, PlantedCurve]
    number: int = 0
    drops: list[Puddle] = field(default_factory=list)
    incubated: bool = False
    x_mm: float = 0
    y_mm: float = 0
    """From the holder's middle."""
    turn_deg: float = 0

    def on_holder_mm(self, place_mm: complex) -> complex:
        turn = cmath.rect(1, math.radians(self.turn_deg))
        return complex(self.x_mm, self.y_mm) + turn * place_mm

    def on_lid_mm(self, place_mm: complex) -> complex:
        turn = cmath.rect(1, math.radians(self.turn_deg))
        return (place_mm - complex(self.x_mm, self.y_mm)) / turn

    def at(self, x_mm: float, y_mm: float) -> Puddle | None:
        """The drop that covers this place on the lid."""
        place = complex(x_mm, y_mm)
        near = (drop for drop in self.drops if abs(drop.x_mm - x_mm) < 5 and not drop.lost)
        return next((drop for drop in near if abs(drop.place_mm - place) < drop.radius_mm), None)

    def incubate(self) -> None:
        """Drugs act independently, as Bliss has it."""
        self.incubated = True
        for drop in self.drops:
            if drop.contents.get(CELLS, 0) > 0.1:
                drop.viability = UNTREATED_VIABILITY * math.prod(
                    curve.survival(drop.contents.get(drug, 0))
                    for drug, curve in self.curves.items()
                )


@dataclass
class Plumbing:
    """One reservoir and one tube. The tube is a row of stirred parts, so liquids smear in it."""

    liquid: str = ""
    volume_ul: float = 0
    reservoir: Mixture = field(default_factory=dict)
    tube: list[Mixture] = field(default_factory=lambda: [{} for _ in range(_TUBE_PARTS)])

    def refill(self, liquid: str, contents: Mixture, volume_ul: float) -> None:
        """A film of the last liquid stays behind."""
        self.reservoir = mixed(self.reservoir, _RESIDUE_UL, contents, volume_ul)
        self.liquid, self.volume_ul = liquid, volume_ul

    def pump(self, volume_ul: float) -> tuple[float, Mixture]:
        """What leaves the nozzle, which is less once the reservoir is dry."""
        volume_ul = min(volume_ul, self.volume_ul)
        self.volume_ul -= volume_ul
        sips, part_ul = math.ceil(volume_ul / _SIP_UL), TUBE_UL / _TUBE_PARTS
        out: Mixture = {}
        for done in range(sips):
            sip_ul = volume_ul / sips
            out = mixed(out, done, self.tube[-1], 1)
            self.tube = [
                mixed(part, part_ul - sip_ul, before, sip_ul)
                for part, before in zip(self.tube, [self.reservoir, *self.tube], strict=False)
            ]
        return volume_ul, out


@dataclass
class World:
    format_version: Literal[1] = 1
    ahead_s: float = 0
    """Of the real clock."""
    head_mm: dict[str, float] = field(default_factory=dict)
    plumbing: Plumbing = field(default_factory=Plumbing)
    dishes: dict[str, Dish] = field(default_factory=dict)
    on_holder: str | None = None
    collected_ul: float = 0
    """At the waste's place, since the balance was tared."""
    mishaps: list[str] = field(default_factory=list)
    """Collisions, spills and air."""
    draws: int = 0
    """How often chance has been consulted."""
