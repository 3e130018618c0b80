"""The flow imaging assay, as the command line and the services see it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden import flow
from cellwarden.assay import (
    Analysis,
    Assay,
    Cell,
    Compared,
    Demonstration,
    Gallery,
    Plot,
    Refusal,
    Source,
    Summary,
    Together,
)
from cellwarden.errors import InputError
from cellwarden.flow import card, readers, summary
from cellwarden.flow.options import Options, Settings, Simulation
from cellwarden.flow.result import Flow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model
    from cellwarden.learning.side import Learning
    from cellwarden.learning.verdict import Verdict

_OF_A_REPORT = ("arrays.npz", "results.jsonl", "card.json")


class FlowImaging(Assay[Options, Flow]):
    name = "flow"
    command = "flow"
    description = (
        "Measure flow imaging runs: sizes, concentration, and with a model shares and drift."
    )
    worker = "segmenter"
    options = Options
    result = Flow
    simulation = Simulation
    study = Settings
    training = card.TRAINING
    takes_cytometry = True
    demonstration = Demonstration(
        samples=[{"mix": "live 85%, dead 10%, apoptotic 5%", "seed": 1}, {"foreign": "fibre 5%"}],
        settings={"effort": 0.1},
    )

    def find(self, path: Path, options: Options) -> Iterator[Source | Refusal]:
        """The figures of a report or a model that lies among the runs are no particles."""
        is_any = False
        for found in readers.find_runs(path, options):
            if isinstance(found, Refusal) or not _is_a_report(found):
                is_any = True
                yield found
        if not is_any:
            yield Refusal(str(path), "the folder holds a report or a model, and no run")

    def passes_over(self, file: Path) -> bool:
        return readers.passes_over(file)

    def check(self, source: Source, options: Options) -> None:
        readers.check_run(source, options)
        if source.path.is_dir() and not any(f.suffix.casefold() == ".lst" for f in source.files):
            raise InputError("nothing in a folder of images shows that the run has ended")

    def analyse(
        self,
        source: Source,
        options: Options,
        model: Model | None = None,
        progress: Progress | None = None,
    ) -> Analysis[Flow]:
        return flow.analyse(source, options, model, progress)

    def label_images(
        self, sources: Sequence[Source], options: Options, model: Model, *, allow_simulated: bool
    ) -> Iterator[tuple[str, Verdict] | Refusal]:
        return flow.label_images(sources, options, model, allow_simulated=allow_simulated)

    def protocol(self, analysis: Analysis[Flow]) -> str:
        return card.protocol(analysis.result.um_per_px)

    def summarise(self, result: Flow) -> Summary:
        return summary.summarise(result)

    def records(self, result: Flow) -> list[dict[str, Cell]]:
        return summary.records(result)

    def figures(self, analysis: Analysis[Flow]) -> dict[str, Figure]:
        return flow.draw(analysis)

    def galleries(self, analysis: Analysis[Flow]) -> dict[str, Gallery]:
        return flow.galleries(analysis)

    def export(self, analysis: Analysis[Flow], folder: Path) -> None:
        flow.export(analysis, folder)

    def plots(self, analysis: Analysis[Flow]) -> Sequence[Plot]:
        return flow.plot(analysis)

    def together(self, samples: Sequence[Compared[Flow]]) -> Together:
        return flow.together(samples)

    def learning(self) -> Learning[Any]:
        return flow.LEARNING

    def simulate(self, folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
        return flow.write_simulated(folder, index, settings)


def _is_a_report(source: Source) -> bool:
    only_figures = all(file.suffix == ".png" for file in source.files[:10])
    return only_figures and any((source.path / name).exists() for name in _OF_A_REPORT)


ASSAY = FlowImaging()
