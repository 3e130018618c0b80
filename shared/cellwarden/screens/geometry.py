"""Where drops can lie on a lid."""

import math
from dataclasses import dataclass

from cellwarden.errors import InputError
from cellwarden.screens.design import Design

LARGEST_DROP_UL = 35
"""Larger drops run when the lid is turned over."""
MOST_CODE_DROPS = 10
"""With the markers, the printer seeds up to so many more, which tell one lid from another."""
_RADIUS_MM = {10: 41.0, 15: 66.0}
"""Drops hang inside the dish, whose wall is about 86 or 136 mm across, and keep 2 mm from it."""
_USUAL_SIDE = {10: 8, 15: 10}
_USUAL_PITCH_MM, _GAP_MM = 9.0, 1.0
_CONTACT_ANGLE = math.radians(70)
"""Assumed for medium with serum on untreated polystyrene."""
_MARKER = (-1, 0, 2)
"""Places along one side, from its middle. Any one of them shows which side that is."""

Place = tuple[int, int]
"""Row and column, from 1."""


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    pitch_mm: float
    lid_radius_mm: float
    drop_radius_mm: float
    markers: tuple[Place, ...]

    def position_mm(self, row: int, column: int) -> tuple[float, float]:
        x, y = column - (self.columns + 1) / 2, (self.rows + 1) / 2 - row
        return round(x * self.pitch_mm, 3), round(y * self.pitch_mm, 3)

    def places(self, count: int) -> list[Place]:
        """The first `count`, row by row."""
        return [(n // self.columns + 1, n % self.columns + 1) for n in range(count)]


def footprint_radius_mm(volume_ul: float) -> float:
    """Of a spherical cap."""
    cos, sin = math.cos(_CONTACT_ANGLE), math.sin(_CONTACT_ANGLE)
    return math.cbrt(3 * volume_ul * sin**3 / (math.pi * (1 - cos) ** 2 * (2 + cos)))


def grid_of(design: Design) -> Grid:
    """Refuses drops that are too large, that would touch, or that would lie off the lid."""
    volume_ul = design.drop_ul + design.dose_ul
    if volume_ul > LARGEST_DROP_UL + 1e-9:
        raise InputError(
            f"a drop of {design.drop_ul:g} µl and its dose of {design.dose_ul:g} µl make "
            f"{volume_ul:g} µl, and a drop over {LARGEST_DROP_UL} µl runs when the lid is turned"
        )
    rows, columns = (side or _USUAL_SIDE[design.lid_cm] for side in (design.rows, design.columns))
    radius_mm, lid_mm = footprint_radius_mm(volume_ul), _RADIUS_MM[design.lid_cm]
    markers = _markers(rows, columns) if design.marker else ()
    reach = max(
        math.hypot(row - (rows + 1) / 2, column - (columns + 1) / 2)
        for row, column in ((1, 1), *markers)
    )
    least_mm = math.ceil(20 * radius_mm + 10 * _GAP_MM - 0.5) / 10
    most_mm = math.floor(10 * (lid_mm - radius_mm) / max(reach, 0.5)) / 10
    pitch_mm = design.pitch_mm or max(min(_USUAL_PITCH_MM, most_mm), least_mm)
    if pitch_mm < least_mm:
        raise InputError(
            f"drops of {volume_ul:g} µl are {2 * radius_mm:.1f} mm wide and could touch at a pitch "
            f"of {pitch_mm:g} mm; it must be at least {least_mm:g} mm"
        )
    if (over_mm := reach * pitch_mm + radius_mm - lid_mm) > 0:
        remedy = (
            f"a pitch of at most {most_mm:g} mm"
            if most_mm >= least_mm
            else "fewer rows or columns" + ", or a 15 cm lid" * (design.lid_cm == 10)
        )
        raise InputError(
            f"the outer drops of a {rows}×{columns} grid at a pitch of {pitch_mm:g} mm lie "
            f"{over_mm:.1f} mm off the usable part of a {design.lid_cm} cm lid; choose {remedy}"
        )
    return Grid(rows, columns, pitch_mm, lid_mm, round(radius_mm, 2), markers)


def _markers(rows: int, columns: int) -> tuple[Place, ...]:
    """Beside a longer side, where the round lid has room."""
    if columns >= rows:
        return tuple((0, columns // 2 + step) for step in _MARKER)
    return tuple((rows // 2 + step, 0) for step in _MARKER)
