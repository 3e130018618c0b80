"""The relaxometry assay, as the command line and the services see it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cellwarden import relaxometry
from cellwarden.assay import (
    Analysis,
    Assay,
    Cell,
    Compared,
    Plot,
    Refusal,
    Source,
    Summary,
    Training,
)
from cellwarden.learning.classifier_card import ClassifierCard, Settings
from cellwarden.relaxometry import summary
from cellwarden.relaxometry.classification.paper.options import Study
from cellwarden.relaxometry.options import Options, Simulation
from cellwarden.relaxometry.result import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.learning.contract import Progress
    from cellwarden.learning.from_labels import FromLabels
    from cellwarden.learning.model import Model


class Relaxometry(Assay[Options, Fit]):
    name = "relaxometry"
    command = "fit"
    description = "Fit MR relaxometry measurements: the T1–T2 map and its peaks."
    worker = "fitter"
    options = Options
    result = Fit
    simulation = Simulation
    study = Study
    training = Training(
        data="A folder with a subfolder for each class, or a labels.csv of file,label[,group].",
        options=Options,
        settings=Settings,
        card=ClassifierCard,
        classifies=True,
    )

    def find(self, path: Path, options: Options) -> Iterator[Source | Refusal]:
        return relaxometry.find(path)

    def analyse(
        self,
        source: Source,
        options: Options,
        model: Model | None = None,
        progress: Progress | None = None,
    ) -> Analysis[Fit]:
        return relaxometry.fit(relaxometry.read(source, options), options)

    def protocol(self, analysis: Analysis[Fit]) -> str:
        """T2 depends on the echo spacing. Other timings only change how well a peak is known."""
        if (spacing_s := analysis.result.echo_spacing_s) is None:
            return "T1 recovery"
        # Rounding twice keeps a spacing such as 1.25 ms from falling either way.
        spacing_ms = float(f"{float(f'{spacing_s * 1e3:.4g}'):.2g}")
        kind = "T1–T2" if "ti_s" in analysis.arrays else "T2 decay"
        return f"{kind} with echoes {spacing_ms:g} ms apart"

    def summarise(self, result: Fit) -> Summary:
        return summary.summarise(result)

    def records(self, result: Fit) -> list[dict[str, Cell]]:
        return summary.records(result)

    def figures(self, analysis: Analysis[Fit]) -> dict[str, Figure]:
        return relaxometry.draw(analysis)

    def plots(self, analysis: Analysis[Fit]) -> Sequence[Plot]:
        return [relaxometry.plot(analysis)]

    def compare(self, samples: Sequence[Compared[Fit]]) -> Sequence[Plot]:
        return relaxometry.compare(samples)

    def learning(self) -> FromLabels:
        return relaxometry.LEARNING

    def simulate(self, folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
        path = folder / f"simulated-{settings.seed}-{index + 1:03}.npz"
        return path, relaxometry.simulate(settings, index).save(path)


ASSAY = Relaxometry()
