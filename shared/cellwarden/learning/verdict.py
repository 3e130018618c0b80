"""A model's answer for one sample."""

from cellwarden.assay import Cell, Result, Summary

UNKNOWN = "unknown"


class Verdict(Result):
    label: str
    """A class, or "unknown" for a sample unlike any."""
    probabilities: dict[str, float]
    """Calibrated, and given that the sample belongs to one of the classes."""
    simulated_model: bool
    """Whether the model was trained on simulated samples alone."""

    def summary(self) -> Summary:
        ranked = sorted(self.probabilities.items(), key=lambda item: -item[1])
        if self.label == UNKNOWN:
            return Summary(UNKNOWN, {}, [], [])
        rows = [[name, _percent(p)] for name, p in ranked if p >= 0.01 or name == self.label]
        headline = f"{self.label} ({_percent(self.probabilities[self.label])})"
        return Summary(headline, {}, ["Class", "Probability"], rows)

    def record(self) -> dict[str, Cell]:
        """The verdict as spreadsheet cells."""
        return {
            "label": self.label,
            "probability": self.probabilities.get(self.label),
            **{f"probability of {name}": p for name, p in self.probabilities.items()},
            "verdict_warnings": " ".join(self.warnings),
        }


def _percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"
