"""Bright-field flow images of unstained Jurkat-like cells, with the true kind of each particle."""

from cellwarden.flow.simulator.conditions import Conditions, usual_conditions, usual_mix
from cellwarden.flow.simulator.drawing import particles
from cellwarden.flow.simulator.kinds import CELLS, FOREIGN, KINDS
from cellwarden.flow.simulator.optics import UM_PER_PX
from cellwarden.flow.simulator.writing import write_run

__all__ = [
    "CELLS",
    "FOREIGN",
    "KINDS",
    "UM_PER_PX",
    "Conditions",
    "particles",
    "usual_conditions",
    "usual_mix",
    "write_run",
]
