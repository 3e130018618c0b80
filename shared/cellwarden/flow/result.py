"""What the analysis of a run reports. Shares are fractions, and every interval is 95%."""

from datetime import datetime
from typing import Any

from pydantic import Field

from cellwarden.assay import Result, Strict
from cellwarden.flow.monitor.card import Drift
from cellwarden.flow.options import Range

_LEFT_OUT_IF_NONE: Any = Field(default=None, exclude_if=lambda value: value is None)


class Concentration(Strict):
    per_ml: float
    interval: Range
    """Of counting, and for a class of its share too. The volume is taken to be exact."""


class Flow(Result):
    particles: int
    """All that were read, before the size filter."""
    cells: int
    """Those that the filter let through."""
    debris: int
    aggregates: int
    cell_range_um: Range | None
    """None if nothing was filtered."""
    fractions: dict[str, float] | None = _LEFT_OUT_IF_NONE
    """Of the recognised cells."""
    intervals: dict[str, Range] | None = _LEFT_OUT_IF_NONE
    unrecognised: int | None = _LEFT_OUT_IF_NONE
    """Of the cells, those that fit none of the model's classes."""
    drift: Drift | None = _LEFT_OUT_IF_NONE
    particle_concentration: Concentration | None
    cell_concentration: Concentration | None
    class_concentrations: dict[str, Concentration] | None = _LEFT_OUT_IF_NONE
    median_diameter_um: float | None
    """Of the cells."""
    um_per_px: float | None
    volume_ml: float | None
    acquired: datetime | None
    """By the instrument's clock."""
    model: str | None
    """The start of the SHA-256 of the model's first ONNX file."""
    simulated_model: bool

    @property
    def is_only_debris(self) -> bool:
        """Whether the cells are so few and so small that they are just the largest debris."""
        if not (self.cell_range_um and self.median_diameter_um):
            return False
        is_small = self.median_diameter_um < 1.25 * self.cell_range_um[0]
        return is_small and self.cells < 0.1 * self.debris
