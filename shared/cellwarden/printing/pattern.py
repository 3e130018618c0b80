"""Every drop that is seeded on one lid: the plan's, and a code that tells it from any other lid."""

import random
from dataclasses import dataclass

from cellwarden.screens.geometry import MOST_CODE_DROPS
from cellwarden.screens.layout import winding
from cellwarden.screens.plan import Drop, Plan

type Site = tuple[int, int]
"""Row and column, as the plan counts them."""
_CODE_SITES, _RINGS = 28, 3


@dataclass(frozen=True)
class Pattern:
    pitch_mm: float
    middle: tuple[float, float]
    """The row and column of the lid's centre."""
    drops: tuple[Drop, ...]
    """In the order of a short path."""
    code_sites: tuple[Site, ...]
    """Where a lid of this plan can have a drop of its code."""


def code_sites(plan: Plan, number: int) -> tuple[Site, ...]:
    """The free sites nearest to the grid."""
    if not plan.design.marker:
        return ()
    taken = {(drop.row, drop.column) for drop in plan.lid(number).drops}
    reach_mm = plan.lid_radius_mm - plan.drop_radius_mm
    free = [
        (row, column)
        for row in range(1 - _RINGS, plan.rows + _RINGS + 1)
        for column in range(1 - _RINGS, plan.columns + _RINGS + 1)
        if not (1 <= row <= plan.rows and 1 <= column <= plan.columns)
        and (row, column) not in taken
        and abs(_place_mm(plan, (row, column))) <= reach_mm
    ]
    return tuple(sorted(free, key=lambda site: abs(_place_mm(plan, site)))[:_CODE_SITES])


def new_code(plan: Plan, number: int, lid_id: str) -> tuple[Site, ...]:
    sites = code_sites(plan, number)
    return tuple(random.Random(lid_id).sample(sites, min(MOST_CODE_DROPS, len(sites) // 2)))


def pattern_of(plan: Plan, number: int, code: tuple[Site, ...]) -> Pattern:
    drops = list(plan.lid(number).drops)
    for index, (row, column) in enumerate(code, 1):
        place = _place_mm(plan, (row, column))
        drops.append(
            Drop(
                name=f"code{index}",
                row=row,
                column=column,
                x_mm=place.real,
                y_mm=place.imag,
                solution=None,
            )
        )
    drops.sort(key=lambda drop: winding((drop.row, drop.column)))
    middle = ((plan.rows + 1) / 2, (plan.columns + 1) / 2)
    return Pattern(plan.pitch_mm, middle, tuple(drops), code_sites(plan, number))


def place_mm(drop: Drop) -> complex:
    """From the lid's centre."""
    return complex(drop.x_mm, drop.y_mm)


def _place_mm(plan: Plan, site: Site) -> complex:
    return plan.pitch_mm * complex(site[1] - (plan.columns + 1) / 2, (plan.rows + 1) / 2 - site[0])
