"""The spheroid assay, as the command line and the services see it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden import spheroids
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
from cellwarden.spheroids import viability
from cellwarden.spheroids.options import Options, Simulation
from cellwarden.spheroids.paper.options import Study
from cellwarden.spheroids.result import Spheroids
from cellwarden.spheroids.viability import card

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model
    from cellwarden.learning.side import Learning
    from cellwarden.learning.verdict import Verdict


class SpheroidScreening(Assay[Options, Spheroids]):
    name = "spheroids"
    command = "spheroids"
    description = "Measure spheroids: their shape, with a model their state, and a lid's EC50s."
    worker = "segmenter"
    telltale_file = "lid.json"
    options = Options
    result = Spheroids
    simulation = Simulation
    study = Study
    training = card.TRAINING
    demonstration = Demonstration(samples=[{"lid": "synergy", "ec50": 2, "synergy": 0.8}])

    def find(self, path: Path, options: Options) -> Iterator[Source | Refusal]:
        return spheroids.find(path)

    def passes_over(self, file: Path) -> bool:
        return file.name.endswith(".truth.json")

    def check(self, source: Source, options: Options) -> None:
        spheroids.check(source, options)

    def analyse(
        self,
        source: Source,
        options: Options,
        model: Model | None = None,
        progress: Progress | None = None,
    ) -> Analysis[Spheroids]:
        return spheroids.analyse(source, options, model, progress)

    def label_images(
        self, sources: Sequence[Source], options: Options, model: Model, *, allow_simulated: bool
    ) -> Iterator[tuple[str, Verdict] | Refusal]:
        return viability.label_images(sources, options, model, allow_simulated=allow_simulated)

    def protocol(self, analysis: Analysis[Spheroids]) -> str:
        result = analysis.result
        return card.TABLES if result.kind == "table" else card.protocol(result.um_per_px)

    def summarise(self, result: Spheroids) -> Summary:
        return spheroids.summarise(result)

    def records(self, result: Spheroids) -> list[dict[str, Cell]]:
        return spheroids.records(result)

    def figures(self, analysis: Analysis[Spheroids]) -> dict[str, Figure]:
        return spheroids.draw(analysis)

    def export(self, analysis: Analysis[Spheroids], folder: Path) -> None:
        spheroids.export(analysis, folder)

    def plots(self, analysis: Analysis[Spheroids]) -> Sequence[Plot]:
        return spheroids.plot(analysis)

    def together(self, samples: Sequence[Compared[Spheroids]]) -> Together:
        return spheroids.together(samples)

    def part(self, result: Spheroids) -> Part | None:
        own = result.lid and result.lid.readings
        return Part(own.plan_id, f"lid {own.lid}") if own else None

    def learning(self) -> Learning[Any]:
        return viability.LEARNING

    def simulate(self, folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
        return spheroids.write_simulated(folder, index, settings)


ASSAY = SpheroidScreening()
