"""The spheroid assay's side of training."""

import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cellwarden.assay import Refusal, Summary
from cellwarden.errors import InputError
from cellwarden.learning.contract import Example, Progress
from cellwarden.learning.model import Model
from cellwarden.learning.side import Analyse, Learning
from cellwarden.spheroids.options import Options, Simulation
from cellwarden.spheroids.paper.options import Study
from cellwarden.spheroids.viability import cohorts, labelled
from cellwarden.spheroids.viability.card import SpheroidCard
from cellwarden.spheroids.viability.gathering import gather
from cellwarden.spheroids.viability.options import METHODS, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SpheroidLearning(Learning[Example]):
    cohorts = cohorts.COHORTS
    methods = METHODS

    def check_installed(self) -> None:
        importlib.import_module("cellwarden.spheroids.viability.training")

    def check_labels(self, labels: Sequence[str]) -> None:
        """A sample may be a pool or a table, so its label does not tell how much it teaches."""
        if not labels:
            raise InputError("there is no labelled sample to learn from")

    def read(self, folder: Path, options: Options, analyse: Analyse) -> Iterator[Example | Refusal]:
        return labelled.read(folder, options, analyse)

    def train(
        self, examples: Sequence[Example], settings: Settings, progress: Progress, logs: Path
    ) -> Model:
        from cellwarden.spheroids.viability.training import train

        lessons = gather(
            examples,
            alive_above_percent=settings.alive_above_percent,
            label_column=settings.label_column,
        )
        return train(lessons, settings, progress, logs)

    def figures(self, card: SpheroidCard) -> dict[str, Figure]:
        from cellwarden.learning.confusion import draw
        from cellwarden.spheroids.viability.figures import agreement

        figures = {"confusion": draw(card.score, card.classes, simulated=card.simulated)}
        return figures | ({"viability": agreement(card)} if card.score.viability else {})

    def write_cohort(
        self, name: str, folder: Path, settings: Simulation
    ) -> Iterator[tuple[Path, Path]]:
        return cohorts.write_cohort(name, folder, settings)

    def study(
        self, examples: Sequence[Example], out: Path, settings: Study, progress: Progress
    ) -> Summary:
        from cellwarden.spheroids.paper.study import run_study

        return run_study(gather(examples), out, settings, progress)


LEARNING = SpheroidLearning()
