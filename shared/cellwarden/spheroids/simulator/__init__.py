"""Pictures of spheroids in hanging drops, with their ground truth."""

from cellwarden.spheroids.simulator.conditions import (
    LINES,
    UM_PER_PX,
    Conditions,
    own_viability,
    usual_conditions,
)
from cellwarden.spheroids.simulator.drop import Drop, draw_drop

__all__ = [
    "LINES",
    "UM_PER_PX",
    "Conditions",
    "Drop",
    "draw_drop",
    "own_viability",
    "usual_conditions",
]
