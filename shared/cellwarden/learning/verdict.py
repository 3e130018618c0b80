"""A model's answer for one sample."""

from cellwarden.assay import Cell, Result, Summary

UNKNOWN = "unknown"
CLOSE_CALL = 0.8


class Verdict(Result):
    label: str
    """A class, or "unknown" for a sample unlike any."""
    probabilities: dict[str, float]
    """Calibrated, and given that the sample belongs to one of the classes."""
    simulated_model: bool
    """Whether the model was trained on simulated samples alone."""

    @property
    def is_clear(self) -> bool:
        """Neither unknown nor a close call."""
        return self.probabilities.get(self.label, 0) >= CLOSE_CALL

    def summary(self) -> Summary:
        ranked = sorted(self.probabilities.items(), key=lambda item: -item[1])
        if self.label == UNKNOWN:
            return Summary(UNKNOWN, {}, [], [])
        rows = [[name, percent(p)] for name, p in ranked if p >= 0.01 or name == self.label]
        headline = f"{self.label} ({percent(self.probabilities[self.label])})"
        return Summary(headline, {}, ["Class", "Probability"], rows)

    def record(self) -> dict[str, Cell]:
        """The verdict as spreadsheet cells."""
        return {
            "label": self.label,
            "probability": self.probabilities.get(self.label),
            **{f"probability of {name}": p for name, p in self.probabilities.items()},
            "verdict_warnings": " ".join(self.warnings),
        }


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model can know."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"
