"""The counting assay, as the command line and the services see it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden import counting
from cellwarden.assay import (
    Analysis,
    Assay,
    Cell,
    Compared,
    Demonstration,
    Plot,
    Refusal,
    Source,
    Summary,
)
from cellwarden.counting import sources, summary
from cellwarden.counting.card import TRAINING
from cellwarden.counting.options import Options, Simulation
from cellwarden.counting.paper.options import Study
from cellwarden.counting.result import Count
from cellwarden.images.finding import SUFFIXES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model
    from cellwarden.learning.side import Learning

PROTOCOL = "fluorescent cells"
"""The counter finds the cell size itself, so one model serves every image and chip."""


class Counting(Assay[Options, Count]):
    name = "counting"
    command = "count"
    description = "Count fluorescent cells in images, or on every spot of a chip."
    worker = "segmenter"
    options = Options
    result = Count
    simulation = Simulation
    study = Study
    training = TRAINING
    demonstration = Demonstration([{"chip": "4x6", "cells": 60}], {"chip": "4x6", "target": 60})

    def find(self, path: Path, options: Options) -> Iterator[Source | Refusal]:
        return sources.find(path, options)

    def passes_over(self, file: Path) -> bool:
        is_image = file.suffix.casefold() in SUFFIXES and not file.name.startswith(".")
        return not is_image or sources.is_output(file)

    def check(self, source: Source, options: Options) -> None:
        counting.check_readable(source, options)

    def analyse(
        self,
        source: Source,
        options: Options,
        model: Model | None = None,
        progress: Progress | None = None,
    ) -> Analysis[Count]:
        return counting.analyse(source, options, model, progress)

    def protocol(self, analysis: Analysis[Count]) -> str:
        return PROTOCOL

    def summarise(self, result: Count) -> Summary:
        return summary.summarise(result)

    def records(self, result: Count) -> list[dict[str, Cell]]:
        return summary.records(result)

    def figures(self, analysis: Analysis[Count]) -> dict[str, Figure]:
        return counting.draw(analysis)

    def export(self, analysis: Analysis[Count], folder: Path) -> None:
        counting.export(analysis, folder)

    def plots(self, analysis: Analysis[Count]) -> Sequence[Plot]:
        return counting.plot(analysis)

    def compare(self, samples: Sequence[Compared[Count]]) -> Sequence[Plot]:
        return counting.compare(samples)

    def learning(self) -> Learning[Any]:
        return counting.LEARNING

    def simulate(self, folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
        return counting.write_simulated(folder, index, settings)


ASSAY = Counting()
