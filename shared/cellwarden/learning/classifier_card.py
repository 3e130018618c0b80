"""The card of a model that classifies finished analyses."""

from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import Field, JsonValue, model_validator

from cellwarden.assay import Cell, Strict, Summary
from cellwarden.learning.card import NETWORK, SEED, Card, Measure, Score
from cellwarden.learning.classes import some_of

GATE = "gate.onnx"


class Settings(Strict):
    """What a user may set when training."""

    method: str = Field(
        default="auto",
        description="auto compares the quick candidates in seconds, and keeps the best. "
        "Any other name trains that one method.",
    )
    seed: int = SEED


class View(Strict):
    """A way of turning an analysis into a model's input; the assay knows it by name."""

    name: str
    parameters: dict[str, JsonValue] = Field(default_factory=dict)


class Accuracy(Score):
    accuracy: float
    """Of the most probable class, whether or not the sample would be called unknown."""
    accuracy_interval: tuple[float, float]
    balanced_accuracy: float
    log_loss: float
    refused: float
    """The share that would be called unknown."""
    confusion: tuple[tuple[int, ...], ...]
    """True class × predicted class, in the order of `classes`."""

    @property
    def beats_guessing(self) -> bool:
        """Whether it is clearly better than always naming the largest class."""
        counts = [sum(row) for row in self.confusion]
        return self.accuracy_interval[0] * sum(counts) > max(counts)

    @property
    def interval(self) -> str:
        low, high = self.accuracy_interval
        return f"{100 * low:.0f}–{high:.0%}"

    def record(self, classes: Sequence[str]) -> dict[str, Cell]:
        return {
            "classes": "; ".join(classes),
            "accuracy": self.accuracy,
            "accuracy_low": self.accuracy_interval[0],
            "accuracy_high": self.accuracy_interval[1],
            "balanced_accuracy": self.balanced_accuracy,
        }

    def rows(self, classes: Sequence[str]) -> list[dict[str, Cell]]:
        """The confusion matrix as a spreadsheet."""
        called = [f"called {name}" for name in classes]
        rows = zip(classes, self.confusion, strict=True)
        return [{"true class": name, **dict(zip(called, row, strict=True))} for name, row in rows]

    def check_classes(self, classes: Sequence[str]) -> None:
        if not len(set(classes)) == len(classes) == len(self.confusion):
            raise ValueError("the classes are not those that were scored")

    def table(self, classes: Sequence[str]) -> tuple[list[str], list[list[str]]]:
        """The confusion matrix as the columns and rows of a `Summary`."""
        numbers = [str(number) for number in range(1, len(classes) + 1)]
        rows = [
            [f"{number} {name}", *(str(count or "·") for count in counts)]
            for number, name, counts in zip(numbers, classes, self.confusion, strict=True)
        ]
        return ["True class, and what it was called", *numbers], rows


class ClassifierCard(Card):
    classes: tuple[str, ...]
    settings: Settings
    method: str
    """The candidate that was kept."""
    candidates: dict[str, float]
    """Each candidate's cross-validated accuracy, which is a little flattering to the winner."""
    score: Accuracy
    view: View
    temperature: float = Field(gt=0, allow_inf_nan=False)
    """The logits are divided by this, which calibrates the probabilities."""
    gate_view: View
    gate_limit: float
    """A sample further than this from every class is unknown."""

    @model_validator(mode="after")
    def _names_each_class_once(self) -> Self:
        self.score.check_classes(self.classes)
        return self

    @property
    def files(self) -> tuple[str, ...]:
        """From `view` to the logits, and from `gate_view` to the distance from each class."""
        return NETWORK, GATE

    @property
    def learned(self) -> str:
        return some_of(self.classes, 3)

    def measures(self) -> Sequence[Measure]:
        score = self.score
        return (
            Measure("Accuracy", f"{score.accuracy:.0%}", f"95% interval {score.interval}"),
            Measure("Balanced accuracy", f"{score.balanced_accuracy:.0%}", "the classes' mean"),
            Measure("Called unknown", f"{score.refused:.0%}", "of samples of known classes"),
        )

    def record(self) -> dict[str, Cell]:
        return {"method": self.method, **self.score.record(self.classes)}

    def tables(self) -> Mapping[str, list[dict[str, Cell]]]:
        return {"confusion": self.score.rows(self.classes)}

    def summary(self) -> Summary:
        score = self.score
        headline = self.qualified(f"{score.accuracy:.0%} right (95%: {score.interval})")
        facts = {
            "balanced accuracy": f"{score.balanced_accuracy:.0%}",
            "called unknown": f"{score.refused:.0%}",
            "samples": str(len(self.samples)),
            "method": self.method,
            "validation": score.validation,
            "protocol": self.protocol,
        }
        return Summary(headline, facts, *score.table(self.classes))
