"""Phase-contrast images of iPSC colonies, with their ground truth."""

from cellwarden.colonies.simulator.conditions import LINES, CellLine, Conditions, Microscope, drawn
from cellwarden.colonies.simulator.imaging import photograph
from cellwarden.colonies.simulator.scene import Scene, TrueTile

__all__ = [
    "LINES",
    "CellLine",
    "Conditions",
    "Microscope",
    "Scene",
    "TrueTile",
    "drawn",
    "photograph",
]
