"""Models that classify finished analyses, and learn from labelled ones."""

import importlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden import learning
from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Assay, Refusal, Strict
from cellwarden.learning.classifier_card import ClassifierCard, Settings, View
from cellwarden.learning.contract import Candidate, Example, Progress
from cellwarden.learning.model import Model
from cellwarden.learning.side import Analyse, Learning

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FromLabels(Learning[Example]):
    assay: Assay[Any, Any]

    @abstractmethod
    def candidates(self, examples: Sequence[Example], method: str) -> Sequence[Candidate]:
        """What "auto" compares, simplest first, or the named method; `InputError` if none."""

    @abstractmethod
    def encode(self, view: View, analysis: Analysis[Any]) -> Numbers:
        """One sample's input. Raises `UnlikeAnyError`, or `InputError` if the protocol is unfit."""

    @staticmethod
    def of(assay: Assay[Any, Any]) -> FromLabels:
        side = assay.learning()
        assert isinstance(side, FromLabels)
        return side

    def check_installed(self) -> None:
        importlib.import_module("cellwarden.learning.training")

    def read(self, folder: Path, options: Strict, analyse: Analyse) -> Iterator[Example | Refusal]:
        """Labels that cannot be learned are refused before anything is analysed."""
        found = learning.find_labelled(self.assay, folder, options)
        yield from (item for item in found if isinstance(item, Refusal))
        if not (labelled := [item for item in found if not isinstance(item, Refusal)]):
            return
        learning.check_labels([item.label for item in labelled])
        for item, outcome in zip(labelled, analyse([i.source for i in labelled]), strict=True):
            if isinstance(outcome, Refusal):
                yield outcome
            else:
                name = str(item.source).removeprefix(f"{folder}/")
                yield Example(name, item.label, item.group, outcome)

    def train(
        self, examples: Sequence[Example], settings: Settings, progress: Progress, logs: Path
    ) -> Model:
        return learning.train(self.assay, examples, settings, progress=progress, logs=logs)

    def figures(self, card: ClassifierCard) -> dict[str, Figure]:
        from cellwarden.learning.confusion import draw

        return {"confusion": draw(card.score, card.classes, simulated=card.simulated)}
