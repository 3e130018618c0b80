"""Flow imaging's side of training: from controls and references to one model."""

import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden import __version__
from cellwarden.assay import Refusal, Summary
from cellwarden.flow import labelled, simulated
from cellwarden.flow.card import MONITOR, FlowCard, protocol
from cellwarden.flow.declaration import ASSAY
from cellwarden.flow.labelled import Taught
from cellwarden.flow.lessons import Lessons
from cellwarden.flow.options import Options, Settings
from cellwarden.learning.card import NETWORK, Score
from cellwarden.learning.classifier_card import Accuracy
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model, digests
from cellwarden.learning.side import Analyse, Learning
from cellwarden.report.still import still

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MONITORS_SHARE = 0.25
"""Of the time, in a model that has both parts."""


class FlowLearning(Learning[Taught]):
    cohorts = simulated.COHORTS

    def check_installed(self) -> None:
        for part in ("fingerprint", "monitor"):
            importlib.import_module(f"cellwarden.flow.{part}.training")

    def check_labels(self, labels: Sequence[str]) -> None:
        labelled.check_labels(labels)

    def read(self, folder: Path, options: Options, analyse: Analyse) -> Iterator[Taught | Refusal]:
        return labelled.read(folder, options, analyse)

    def train(
        self, examples: Sequence[Taught], settings: Settings, progress: Progress, logs: Path
    ) -> Model:
        from cellwarden.flow.fingerprint.training import train as train_fingerprints
        from cellwarden.flow.monitor.training import train as train_monitor

        lessons = Lessons.of(examples)
        first = (_MONITORS_SHARE if lessons.controls else 1) * bool(lessons.references)
        given: dict[str, Any] = {"seed": settings.seed, "effort": settings.effort}
        onnx, warnings, monitor, trained = {}, list(lessons.warnings), None, None
        if lessons.references:
            tell = part_of(progress, 0, first)
            monitor, onnx[MONITOR] = train_monitor(
                lessons.references, progress=tell, logs=logs / "monitor", **given
            )
            warnings += monitor.warnings
        if lessons.controls:
            tell = part_of(progress, first, 1)
            trained = train_fingerprints(lessons.controls, progress=tell, logs=logs, **given)
            onnx[NETWORK] = trained.onnx
            warnings += trained.warnings
        of_monitor = Score(
            validation="each reference against the others", independently_validated=True
        )
        card = FlowCard(
            code_version=__version__,
            assay=ASSAY.name,
            protocol=protocol(lessons.um_per_px),
            simulated=lessons.simulated,
            settings=settings,
            score=trained.score if trained else of_monitor,
            warnings=tuple(warnings),
            samples=lessons.members,
            sha256=digests(onnx),
            classes=trained.fingerprints.classes if trained else (),
            um_per_px=lessons.um_per_px,
            cell_range_um=lessons.cell_range_um,
            fingerprints=trained.fingerprints if trained else None,
            monitor=monitor,
        )
        return Model(card, onnx)

    def figures(self, card: FlowCard) -> dict[str, Figure]:
        from cellwarden.flow.plots.model import plots
        from cellwarden.learning.confusion import draw

        figures = {name: still(plot) for name, plot in plots(card).items()}
        if isinstance(card.score, Accuracy):
            figures["confusion"] = draw(card.score, card.classes, simulated=card.simulated)
        return figures

    def write_cohort(self, name: str, folder: Path, settings: Any) -> Iterator[tuple[Path, Path]]:
        return simulated.write_cohort(name, folder, settings)

    def study(
        self, examples: Sequence[Taught], out: Path, settings: Settings, progress: Progress
    ) -> Summary:
        from cellwarden.flow.study import run_study

        return run_study(examples, out, settings, progress)


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share, step: progress(start + share * (stop - start), step)


LEARNING = FlowLearning()
