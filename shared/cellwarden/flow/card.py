"""The card of a flow model, which holds fingerprints, a monitor, or both."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import model_validator

from cellwarden.assay import Analysis, Cell, Summary, Training
from cellwarden.flow.fingerprint.card import Fingerprints
from cellwarden.flow.monitor.card import FEWEST_REFERENCES, LIMIT, Monitor
from cellwarden.flow.options import Options, Range, Settings
from cellwarden.learning.card import NETWORK, Card, Measure, Score
from cellwarden.learning.classes import some_of
from cellwarden.learning.classifier_card import Accuracy

MONITOR = "monitor.onnx"
REFERENCE = "reference"
"""The label of the runs that teach the monitor."""
_SAME_OPTICS = 1.2
"""Pixel sizes within this factor are rescaled. Past it, the objective shows other detail."""


def protocol(um_per_px: float | None) -> str:
    return f"images at {um_per_px:.2g} µm a pixel" if um_per_px else "images with no pixel size"


def are_alike(first_um_per_px: float, second_um_per_px: float) -> bool:
    return 1 / _SAME_OPTICS <= first_um_per_px / second_um_per_px <= _SAME_OPTICS


class FlowCard(Card):
    settings: Settings
    score: Accuracy | Score
    """Of the fingerprints, for single particles."""
    classes: tuple[str, ...]
    um_per_px: float | None
    cell_range_um: Range | None
    """The size filter of the controls; None for labelled crops, which pass through none."""
    fingerprints: Fingerprints | None
    monitor: Monitor | None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        scored = len(self.score.confusion) if isinstance(self.score, Accuracy) else 0
        classes = self.fingerprints.classes if self.fingerprints else ()
        if not self.files or classes != self.classes or len(classes) != scored:
            raise ValueError("the classes are not those that were learned and scored")
        return self

    @property
    def files(self) -> tuple[str, ...]:
        return (NETWORK,) * bool(self.fingerprints) + (MONITOR,) * bool(self.monitor)

    def check_protocol(self, analysis: Analysis[Any]) -> None:
        self.check_scale(analysis.result.um_per_px)

    def check_scale(self, um_per_px: float | None) -> None:
        """Where either has no pixel size, the two are taken to be equal."""
        if um_per_px and self.um_per_px and not are_alike(um_per_px, self.um_per_px):
            raise self.unfit_for(protocol(um_per_px))

    @property
    def learned(self) -> str:
        return "; ".join(filter(None, (some_of(self.classes, 3), self._references)))

    @property
    def _references(self) -> str:
        count = len(self.monitor.references) if self.monitor else 0
        return f"{count} reference run{'s' * (count > 1)}" if count else ""

    def measures(self) -> Sequence[Measure]:
        found = []
        if isinstance(score := self.score, Accuracy):
            found += [
                Measure("Balanced accuracy", f"{score.balanced_accuracy:.1%}", "of particles"),
                Measure("Accuracy", f"{score.accuracy:.1%}", f"95% interval {score.interval}"),
                Measure("Fit no class", f"{score.refused:.1%}", "of particles of known classes"),
            ]
        if self.monitor:
            count = len(self.monitor.references)
            note = f"too few for limits, which need {FEWEST_REFERENCES}"
            note = note if count < FEWEST_REFERENCES else "set the control chart's limit"
            found.append(Measure("Reference runs", str(count), note))
        return found

    def summary(self) -> Summary:
        facts = {"validation": self.score.validation, "protocol": self.protocol}
        if self.cell_range_um:
            facts["cells"] = "{:g}–{:g} µm".format(*self.cell_range_um)
        if not isinstance(score := self.score, Accuracy):
            columns = ["Reference run", "Particles", f"Score (limit {LIMIT:g})"]
            rows = [
                [run.name, f"{run.particles:,}", "–" if run.score is None else f"{run.score:.2f}"]
                for run in (self.monitor.references if self.monitor else ())
            ]
            return Summary(self.qualified(f"a monitor of {self._references}"), facts, columns, rows)
        facts = {m.name.lower(): m.value for m in self.measures()[1:]} | facts
        headline = f"balanced accuracy {score.balanced_accuracy:.1%} for single particles"
        return Summary(self.qualified(headline), facts, *score.table(self.classes))

    def record(self) -> dict[str, Cell]:
        own = self.score.record(self.classes) if isinstance(self.score, Accuracy) else {}
        return own | {"references": len(self.monitor.references) if self.monitor else 0}

    def tables(self) -> Mapping[str, list[dict[str, Cell]]]:
        tables = {}
        if isinstance(self.score, Accuracy):
            tables["confusion"] = self.score.rows(self.classes)
        if self.monitor:
            tables["references"] = [run.model_dump() for run in self.monitor.references]
        return tables


TRAINING = Training(
    data="A folder or zip with a subfolder of runs or crops for each class, or with a labels.csv "
    f"of file,label[,group][,purity]. Runs labelled {REFERENCE} teach the monitor.",
    options=Options,
    settings=Settings,
    card=FlowCard,
    classifies=False,
    labels_images=True,
)
