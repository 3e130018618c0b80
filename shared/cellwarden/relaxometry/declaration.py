"""The relaxometry assay, as the command line and the services see it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cellwarden import relaxometry
from cellwarden.assay import Analysis, Assay, Cell, Compared, Plot, Refusal, Source, Summary
from cellwarden.relaxometry import summary
from cellwarden.relaxometry.classification.paper.options import Study
from cellwarden.relaxometry.options import Options, Simulation
from cellwarden.relaxometry.result import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.learning.contract import Learning


class Relaxometry(Assay[Options, Fit]):
    name = "relaxometry"
    command = "fit"
    description = "Fit MR relaxometry measurements: the T1–T2 map and its peaks."
    worker = "fitter"
    options = Options
    result = Fit
    simulation = Simulation
    study = Study

    def find(self, path: Path) -> Iterator[Source | Refusal]:
        return relaxometry.find(path)

    def analyse(self, source: Source, options: Options) -> Analysis[Fit]:
        return relaxometry.fit(relaxometry.read(source, options), options)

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

    def learning(self) -> Learning:
        return relaxometry.LEARNING

    def simulate(self, folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
        path = folder / f"simulated-{settings.seed}-{index + 1:03}.npz"
        return path, relaxometry.simulate(settings, index).save(path)


ASSAY = Relaxometry()
