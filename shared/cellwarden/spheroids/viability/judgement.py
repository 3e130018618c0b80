"""A model's answer for one spheroid."""

from typing import Literal

from cellwarden.assay import Cell, Strict
from cellwarden.learning.verdict import UNKNOWN

Doubt = Literal["unlike training", "between classes", "maybe between classes"]
UNLIKE: Doubt = "unlike training"
BETWEEN: Doubt = "between classes"
NEAR: Doubt = "maybe between classes"


class Judgement(Strict):
    label: str
    """A class, or "unknown"."""
    probabilities: dict[str, float]
    """Calibrated, and given that the spheroid belongs to one of the classes."""
    viability_percent: float | None = None
    """None if the labels said nothing of viability, or the spheroid is unlike those learned."""
    viability_interval_percent: tuple[float, float] | None = None
    """95%, for this one spheroid."""
    doubt: Doubt | None = None
    """Why the label is unknown; or, with a class, that the viability may be in no class."""
    warnings: tuple[str, ...] = ()

    @property
    def state(self) -> str:
        """For a legend: the class, "between classes" or "unknown"."""
        return BETWEEN if self.doubt == BETWEEN else self.label

    @property
    def viability(self) -> str:
        """For people to read; empty if there is no estimate."""
        if self.viability_percent is None or self.viability_interval_percent is None:
            return ""
        low, high = self.viability_interval_percent
        return f"{self.viability_percent:.0f}% ({low:.0f} to {high:.0f})"

    def cells(self) -> dict[str, Cell]:
        """For a spreadsheet."""
        low, high = self.viability_interval_percent or (None, None)
        return {
            "label": self.label,
            "probability": None if self.label == UNKNOWN else self.probabilities[self.label],
            "doubt": self.doubt,
            "viability_percent": self.viability_percent,
            "viability_low_percent": low,
            "viability_high_percent": high,
        }
