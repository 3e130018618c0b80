"""The card of a model that classifies finished analyses."""

from __future__ import annotations

from typing import Self

from pydantic import Field, JsonValue, model_validator

from cellwarden.assay import Strict, Summary
from cellwarden.learning.card import NETWORK, Card

GATE = "gate.onnx"


class Settings(Strict):
    """What a user may set when training."""

    method: str = Field(
        default="auto",
        description="auto compares the assay's quick candidates and keeps the best. "
        "Any other name trains that one method.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same model.")


class View(Strict):
    """A way of turning an analysis into a model's input; the assay knows it by name."""

    name: str
    parameters: dict[str, JsonValue] = Field(default_factory=dict)


class Score(Strict):
    """How well a method does on samples that it did not see."""

    accuracy: float
    """Of the most probable class, whether or not the sample would be called unknown."""
    accuracy_interval: tuple[float, float]
    balanced_accuracy: float
    log_loss: float
    refused: float
    """The share that would be called unknown."""
    confusion: tuple[tuple[int, ...], ...]
    """True class × predicted class, in the order of `classes`."""
    validation: str
    """How the samples were held out, in words."""
    independently_validated: bool

    @property
    def beats_guessing(self) -> bool:
        """Whether it is clearly better than always naming the largest class."""
        counts = [sum(row) for row in self.confusion]
        return self.accuracy_interval[0] * sum(counts) > max(counts)


class ClassifierCard(Card):
    files = (NETWORK, GATE)
    """From `view` to the classes' logits, and from `gate_view` to the distance from each class."""

    classes: tuple[str, ...]
    settings: Settings
    method: str
    """The candidate that was kept."""
    candidates: dict[str, float]
    """Each candidate's cross-validated accuracy, which is a little flattering to the winner."""
    score: Score
    view: View
    temperature: float = Field(gt=0, allow_inf_nan=False)
    """The logits are divided by this, which calibrates the probabilities."""
    gate_view: View
    gate_limit: float
    """A sample further than this from every class is unknown."""

    @model_validator(mode="after")
    def _names_each_class_once(self) -> Self:
        if not len(set(self.classes)) == len(self.classes) == len(self.score.confusion):
            raise ValueError("the classes are not those that were scored")
        return self

    def summary(self) -> Summary:
        """The held-out score, with the confusion matrix as its table."""
        score = self.score
        low, high = score.accuracy_interval
        headline = f"{score.accuracy:.0%} right (95%: {100 * low:.0f}–{100 * high:.0f}%)"
        if not score.independently_validated:
            headline += ", not independently validated"
        if self.simulated:
            headline += ", on simulated samples"
        facts = {
            "balanced accuracy": f"{score.balanced_accuracy:.0%}",
            "called unknown": f"{score.refused:.0%}",
            "samples": str(len(self.samples)),
            "method": self.method,
            "validation": score.validation,
            "protocol": self.protocol,
        }
        numbers = [str(number) for number in range(1, len(self.classes) + 1)]
        rows = [
            [f"{number} {name}", *(str(count or "·") for count in counts)]
            for number, name, counts in zip(numbers, self.classes, score.confusion, strict=True)
        ]
        return Summary(headline, facts, ["True class, and what it was called", *numbers], rows)
