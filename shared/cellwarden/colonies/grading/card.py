"""The card of a model that grades colonies: a grader, retrained detectors, or both."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cellwarden.assay import Cell, Strict, Summary, Training
from cellwarden.colonies.grading.options import Settings
from cellwarden.colonies.options import Options
from cellwarden.learning.agreement import Agreement
from cellwarden.learning.card import NETWORK, Card, Measure, Score
from cellwarden.learning.classes import some_of
from cellwarden.learning.classifier_card import GATE, Accuracy

CODEBOOK = "codebook.onnx"
PROTOCOL = "phase contrast, in tiles of 50 µm"
"""Tiles are brought to one scale, so one model serves every pixel size."""
Method = Literal["paper", "texture"]


class Grades(Accuracy):
    """Of what was labelled: each tile that has its own grade, and each image labelled whole."""

    f_measure: dict[str, float]
    f_measure_by_line: dict[str, dict[str, float]]
    """Empty unless cell lines were given."""
    candidates: dict[str, float]
    """The mean F-measure that each method would have had alone, in the same folds."""
    graders: Agreement | None
    """None unless some tile had two grades."""

    @property
    def mean_f_measure(self) -> float:
        return fmean(self.f_measure.values())


class Fit(Strict):
    """What the training settled on."""

    method: Method
    c: float
    gamma: float | None
    """Of the SVM's kernel, on standardised features."""
    temperature: float = Field(gt=0)
    """Divides a tile's logits, which calibrates its probabilities."""
    image_temperature: float = Field(gt=0)
    """Divides the logarithms of an image's mean probabilities."""
    gate_limit: float
    """A tile further than this from every class is unknown."""

    def __str__(self) -> str:
        return f"{self.method}, C {self.c:.3g}" + (f", γ {self.gamma:.3g}" if self.gamma else "")


class ColonyCard(Card):
    settings: Settings
    score: Grades | Score
    """A bare `Score` if only the detectors were retrained."""
    classes: tuple[str, ...] = ()
    fit: Fit | None = None
    detector_files: tuple[Annotated[str, Field(pattern=r"^[\w-]+\.(onnx|json)$")], ...] = ()
    detector_scores: dict[str, float] = Field(default_factory=dict)
    """Of the retrained detectors, on held-out marks."""

    @model_validator(mode="after")
    def _names_each_class_once(self) -> Self:
        scored = len(self.grades.confusion) if self.grades else 0
        if not len(set(self.classes)) == len(self.classes) == scored:
            raise ValueError("the classes are not those that were scored")
        if bool(self.fit) != bool(scored) or not self.files:
            raise ValueError("the card describes no whole model")
        return self

    @property
    def grades(self) -> Grades | None:
        return self.score if isinstance(self.score, Grades) else None

    @property
    def files(self) -> tuple[str, ...]:
        if not self.fit:
            return self.detector_files
        return NETWORK, GATE, *[CODEBOOK] * (self.fit.method == "texture"), *self.detector_files

    @property
    def learned(self) -> str:
        parts = some_of(self.classes, 3), "retrained detectors" * bool(self.detector_files)
        return "; ".join(filter(None, parts))

    def measures(self) -> Sequence[Measure]:
        marks = [
            Measure(n, f"{x:.2f}", "on held-out marks") for n, x in self.detector_scores.items()
        ]
        if not (score := self.grades):
            return marks
        return (
            Measure("Accuracy", f"{score.accuracy:.0%}", f"95% interval {score.interval}"),
            Measure("F-measure", f"{score.mean_f_measure:.2f}", "the classes' mean"),
            Measure("Balanced accuracy", f"{score.balanced_accuracy:.0%}", "the classes' mean"),
            Measure("Called unknown", f"{score.refused:.0%}", "of samples of known classes"),
            *marks,
        )

    def summary(self) -> Summary:
        facts = {m.name: m.value for m in self.measures()} | {"validation": self.score.validation}
        if not (score := self.grades):
            return Summary(self.qualified("detectors retrained; it gives no grade"), facts, [], [])
        facts = {
            "method": str(self.fit),
            "F of each method": ", ".join(f"{n} {f:.2f}" for n, f in score.candidates.items()),
            "balanced accuracy": f"{score.balanced_accuracy:.0%}",
            "called unknown": f"{score.refused:.0%}",
            "validation": score.validation,
            **{name: f"{value:.2f}" for name, value in self.detector_scores.items()},
        }
        if score.graders:
            facts["graders"] = score.graders.summary().headline
            for own in score.graders.graders:
                if own.own and own.model:
                    facts[f"grader {own.grader}"] = (
                        f"F {own.own.mean_f_measure:.2f} against the others, "
                        f"where the model has {own.model.mean_f_measure:.2f}"
                    )
        columns, rows = score.table(self.classes)
        each = {"F": score.f_measure} | {f"F, {n}": f for n, f in score.f_measure_by_line.items()}
        for row, name in zip(rows, self.classes, strict=True):
            row += [f"{own[name]:.2f}" if name in own else "–" for own in each.values()]
        headline = (
            f"F {score.mean_f_measure:.2f}, {score.accuracy:.0%} right (95%: {score.interval})"
        )
        return Summary(self.qualified(headline), facts, [*columns, *each], rows)

    def record(self) -> dict[str, Cell]:
        if not (self.fit and (score := self.grades)):
            return dict(self.detector_scores)
        own: dict[str, Cell] = {"method": self.fit.method, "f_measure": score.mean_f_measure}
        return own | score.record(self.classes)

    def tables(self) -> Mapping[str, list[dict[str, Cell]]]:
        if not (score := self.grades):
            return {}
        lines = [(None, score.f_measure), *score.f_measure_by_line.items()]
        tables = {
            "confusion": score.rows(self.classes),
            "f-measures": [
                {"cell_line": line, "class": name, "f_measure": value}
                for line, own in lines
                for name, value in own.items()
            ],
        }
        return tables | ({"graders": score.graders.records()} if score.graders else {})


TRAINING = Training(
    data="A folder with a subfolder of images or tiles for each class, or with a labels.csv of "
    "file,label[,group][,line][,row,column][,grader]. Marks in it retrain the detectors.",
    options=Options,
    settings=Settings,
    card=ColonyCard,
    classifies=False,
    labels_images=True,
)
