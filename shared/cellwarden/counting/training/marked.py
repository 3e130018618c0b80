"""An image in which every cell has been marked."""

from dataclasses import dataclass

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells


@dataclass(frozen=True)
class Marked:
    name: str
    group: str | None
    """Images that share one are never split between training and test."""
    pixels: Numbers
    marks: Cells | Numbers
    """Outlines, or only dots: cells × (x, y)."""
    simulated: bool = False
