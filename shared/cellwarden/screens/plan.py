"""A screen worked out: where each drop lies, what it gets, and how each solution is made.

Positions are in mm from the lid's centre, as the lid lies on the printer with its drops up: x to
the right and y away from the operator. Row A is the farthest, and column 1 is on the left.
"""

import hashlib
from typing import Literal

from cellwarden.assay import Strict
from cellwarden.errors import InputError
from cellwarden.screens.design import Design

Role = Literal["vehicle", "single", "combination", "positive"]


class Dose(Strict):
    drug: str
    final: float
    """The concentration in the drop."""
    unit: str


class Portion(Strict):
    """One pipetting step."""

    source: str
    volume_ul: float


class Tube(Strict):
    """A dilution of a stock in its own solvent, from which solutions are made."""

    name: str
    drug: str
    concentration: float
    unit: str
    recipe: tuple[Portion, ...]


class Solution(Strict):
    """What the reservoir is loaded with: its doses, `Plan.strength` times as concentrated."""

    number: int
    """From 1, in dosing order. It is written on the tube."""
    name: str
    role: Role
    doses: tuple[Dose, ...]
    volume_ul: float
    """For all the lids, with the dead volume of each loading."""
    recipe: tuple[Portion, ...]


class Drop(Strict):
    name: str
    """Such as B7, or marker1."""
    row: int
    column: int
    """From 1. A marker lies in row or column 0."""
    x_mm: float
    y_mm: float
    solution: int | None
    """Its number. A marker has none: it is seeded, but neither dosed nor photographed."""


class Loading(Strict):
    """One filling of the reservoir, and the drops that it doses."""

    solution: int
    drops: tuple[str, ...]
    """In the order of a short path."""
    load_ul: float
    wash: bool
    """Whether the solution before holds more of some drug, so that one flush is not enough."""
    prompt: str
    """What to ask of the operator first."""


class Lid(Strict):
    number: int
    drops: tuple[Drop, ...]
    """Every drop that is seeded, in the order of a short path."""
    loadings: tuple[Loading, ...]
    """In dosing order. The first is loaded before the lid leaves the incubator."""
    seeding_s: float
    dosing_s: float
    photographing_s: float
    """How long the lid is expected to be out at each stage."""


class Plan(Strict):
    format_version: Literal[1] = 1
    design: Design
    rows: int
    columns: int
    pitch_mm: float
    lid_radius_mm: float
    """No part of a drop lies farther from the centre."""
    drop_radius_mm: float
    """Of a dosed drop's footprint."""
    replicates: int
    strength: float
    """How many times as concentrated a solution is as the drop that it doses."""
    solvent_percent: dict[str, float]
    """In every dosed drop, the controls included, by the solvent's name."""
    suspension_ul: float
    """The cell suspension to prepare."""
    longest_out_s: float
    """The longest that a lid may be out of the incubator at one stage."""
    stocks: tuple[Tube, ...]
    """What is needed from the freezer."""
    tubes: tuple[Tube, ...]
    solutions: tuple[Solution, ...]
    lids: tuple[Lid, ...]
    warnings: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """Equal for equal plans, so that a screen's lids can be told from another's."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def lid(self, number: int) -> Lid:
        if not 1 <= number <= len(self.lids):
            raise InputError(f"the plan has no lid {number}; its last is lid {len(self.lids)}")
        return self.lids[number - 1]

    def solution(self, number: int) -> Solution:
        return self.solutions[number - 1]
