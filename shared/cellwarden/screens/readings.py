"""One lid's drops, each with its treatment and its response or the reason why it has none."""

from collections.abc import Mapping

from cellwarden.assay import Strict
from cellwarden.screens.lid import LidRecord
from cellwarden.screens.plan import Dose, Role


class Reading(Strict):
    drop: str
    role: Role
    doses: tuple[Dose, ...]
    response: float | None
    reason: str = ""
    """Why it has no response."""


class LidReadings(Strict):
    """All that `findings` needs of a lid, and small enough to keep in a result."""

    screen: str
    plan_id: str
    lid: int
    lids: int
    """How many the plan has."""
    response: str
    """What was measured, such as "viability" or "compactness"."""
    is_viability: bool
    """Whether a response of 0 means that all cells are dead."""
    readings: tuple[Reading, ...]


def lid_readings(
    record: LidRecord, responses: Mapping[str, float | str], response: str, *, is_viability: bool
) -> LidReadings:
    """`responses` has, by the drop's name, a number on any scale or the reason for having none.

    A drop that was not surely dosed is left out, whatever its response.
    """
    plan, fates = record.plan, {drop.name: drop.fate for drop in record.drops}
    readings = []
    for drop in sorted(plan.lid(record.lid).drops, key=lambda drop: (drop.row, drop.column)):
        if drop.solution is None:
            continue
        solution, fate = plan.solution(drop.solution), fates.get(drop.name, "not dosed")
        value = responses.get(drop.name, "no picture") if fate == "dosed" else fate
        readings.append(
            Reading(
                drop=drop.name,
                role=solution.role,
                doses=solution.doses,
                response=None if isinstance(value, str) else value,
                reason=value if isinstance(value, str) else "",
            )
        )
    return LidReadings(
        screen=plan.design.name,
        plan_id=plan.id,
        lid=record.lid,
        lids=len(plan.lids),
        response=response,
        is_viability=is_viability,
        readings=tuple(readings),
    )
