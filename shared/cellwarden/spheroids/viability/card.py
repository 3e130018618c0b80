"""The card of a model that judges spheroids."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cellwarden.assay import Analysis, Cell, Strict, Summary, Training
from cellwarden.learning.card import NETWORK, Card, Measure
from cellwarden.learning.classes import some_of
from cellwarden.learning.classifier_card import GATE, Accuracy
from cellwarden.spheroids.options import Options
from cellwarden.spheroids.viability.bands import Band, in_words
from cellwarden.spheroids.viability.options import Settings

PAPER_NETWORK = "paper.onnx"
TABLES = "tables of features"
"""The protocol of a table, whatever its columns."""
_SAME_OPTICS = 1.2
"""Pixel sizes within this factor count as one. Past it, texture shows at another scale."""


def protocol(um_per_px: float | None) -> str:
    return f"pictures at {um_per_px:.2g} µm a pixel" if um_per_px else "pictures with no pixel size"


def are_alike(first_um_per_px: float | None, second_um_per_px: float | None) -> bool:
    """Where either is not known, the two are taken to be equal."""
    if not (first_um_per_px and second_um_per_px):
        return True
    return 1 / _SAME_OPTICS <= first_um_per_px / second_um_per_px <= _SAME_OPTICS


class Estimates(Strict):
    """How near the held-out viabilities came to the measured ones."""

    error_percent: float
    """The mean absolute error, in percentage points."""
    coverage: float
    """The share of 95% intervals that hold the measured value."""
    pairs_percent: tuple[tuple[float, float], ...]
    """Measured and estimated, for a few hundred of the spheroids."""


class Grades(Accuracy):
    precision: dict[str, float]
    """0 for a class that was never called."""
    recall: dict[str, float]
    f1: dict[str, float]
    group_accuracy: dict[str, float]
    """Of each group that was held out."""
    viability: Estimates | None
    """None unless the labels had viabilities as numbers."""


class SpheroidCard(Card):
    settings: Settings
    score: Grades
    classes: tuple[str, ...]
    bands_percent: dict[str, Band]
    """The viabilities that each class stands for; empty if that is not known."""
    estimates_viability: bool
    learned_from: Literal["pictures", "tables"]
    um_per_px: float | None
    features: tuple[str, ...]
    """What the model is given, in order: a picture's features, or a table's columns."""
    parameters: int = Field(ge=1)
    paper_temperature: float | None = Field(default=None, gt=0)
    """Divides the logits of the paper's network, if that gives the classes."""

    @model_validator(mode="after")
    def _names_each_class_once(self) -> Self:
        self.score.check_classes(self.classes)
        return self

    @property
    def files(self) -> tuple[str, ...]:
        return (NETWORK, GATE) + (PAPER_NETWORK,) * bool(self.paper_temperature)

    def check_protocol(self, analysis: Analysis[Any]) -> None:
        if not are_alike(um_per_px := analysis.result.um_per_px, self.um_per_px):
            raise self.unfit_for(protocol(um_per_px))

    @property
    def learned(self) -> str:
        return some_of(self.classes, 3)

    def measures(self) -> Sequence[Measure]:
        score = self.score
        found = [
            Measure("Accuracy", f"{score.accuracy:.1%}", f"95% interval {score.interval}"),
            Measure("Balanced accuracy", f"{score.balanced_accuracy:.1%}", "the classes' mean"),
            Measure("Called unknown", f"{score.refused:.0%}", "of spheroids of known classes"),
        ]
        if own := score.viability:
            note = f"{own.coverage:.0%} of 95% intervals hold the measured value"
            found.append(Measure("Viability error", f"{own.error_percent:.1f} points", note))
        return found

    def summary(self) -> Summary:
        score = self.score
        facts = {measure.name.lower(): measure.value for measure in self.measures()[1:]} | {
            "method": f"{self.settings.method}, {self.parameters:,} parameters",
            "validation": score.validation,
            "protocol": self.protocol,
        }
        columns, rows = score.table(self.classes)
        for row, name in zip(rows, self.classes, strict=True):
            if name in self.bands_percent:
                row[0] += f" ({in_words(self.bands_percent[name])})"
            row += [f"{own[name]:.2f}" for own in (score.precision, score.recall, score.f1)]
        headline = self.qualified(f"{score.accuracy:.1%} right (95%: {score.interval})")
        return Summary(headline, facts, [*columns, "Precision", "Recall", "F1"], rows)

    def record(self) -> dict[str, Cell]:
        error = self.score.viability.error_percent if self.score.viability else None
        return self.score.record(self.classes) | {"viability_error_percent": error}

    def tables(self) -> Mapping[str, list[dict[str, Cell]]]:
        score = self.score
        return {
            "confusion": score.rows(self.classes),
            "classes": [
                {"class": n, "precision": score.precision[n], "recall": score.recall[n], "f1": f1}
                for n, f1 in score.f1.items()
            ],
        }


TRAINING = Training(
    data="A folder with a subfolder of pictures for each class, or with a labels.csv of "
    "file,label[,group][,viability]; or a table of features, or a folder of such tables.",
    options=Options,
    settings=Settings,
    card=SpheroidCard,
    classifies=False,
    labels_images=True,
)
