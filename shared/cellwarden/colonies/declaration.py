"""The colony assay, as the command line and the services see it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden import colonies
from cellwarden.assay import (
    Analysis,
    Assay,
    Cell,
    Compared,
    Demonstration,
    Part,
    Plot,
    Refusal,
    Source,
    Summary,
    Together,
)
from cellwarden.colonies import grading, sources, summary
from cellwarden.colonies.grading import card
from cellwarden.colonies.options import Options, Simulation
from cellwarden.colonies.paper.options import Study
from cellwarden.colonies.result import Colonies
from cellwarden.images.finding import SUFFIXES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model
    from cellwarden.learning.side import Learning
    from cellwarden.learning.verdict import Verdict


class ColonyGrading(Assay[Options, Colonies]):
    name = "colonies"
    command = "colonies"
    description = "Measure iPSC colonies in phase contrast, and with a model grade each region."
    worker = "segmenter"
    options = Options
    result = Colonies
    simulation = Simulation
    study = Study
    training = card.TRAINING
    demonstration = Demonstration(samples=[{"days": 4}] * 4)

    def find(self, path: Path, options: Options) -> Iterator[Source | Refusal]:
        return sources.find(path)

    def passes_over(self, file: Path) -> bool:
        is_image = file.suffix.casefold() in SUFFIXES and not file.name.startswith(".")
        return not is_image or sources.is_output(file)

    def check(self, source: Source, options: Options) -> None:
        colonies.read(source, options)

    def analyse(
        self,
        source: Source,
        options: Options,
        model: Model | None = None,
        progress: Progress | None = None,
    ) -> Analysis[Colonies]:
        return colonies.analyse(source, options, model, progress)

    def label_images(
        self, sources: Sequence[Source], options: Options, model: Model, *, allow_simulated: bool
    ) -> Iterator[tuple[str, Verdict] | Refusal]:
        return grading.label_images(sources, options, model, allow_simulated=allow_simulated)

    def protocol(self, analysis: Analysis[Colonies]) -> str:
        return card.PROTOCOL

    def summarise(self, result: Colonies) -> Summary:
        return summary.summarise(result)

    def records(self, result: Colonies) -> list[dict[str, Cell]]:
        return summary.records(result)

    def figures(self, analysis: Analysis[Colonies]) -> dict[str, Figure]:
        return colonies.draw(analysis)

    def export(self, analysis: Analysis[Colonies], folder: Path) -> None:
        colonies.export(analysis, folder)

    def plots(self, analysis: Analysis[Colonies]) -> Sequence[Plot]:
        return colonies.plot(analysis)

    def together(self, samples: Sequence[Compared[Colonies]]) -> Together:
        return colonies.together(samples)

    def part(self, result: Colonies) -> Part | None:
        return None if result.day is None else Part(result.culture or "", f"day {result.day:g}")

    def series(self, result: Colonies) -> str | None:
        return result.culture

    def learning(self) -> Learning[Any]:
        return grading.LEARNING

    def simulate(self, folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
        return colonies.write_simulated(folder, index, settings)


ASSAY = ColonyGrading()
