"""Relaxometry's side of training and classifying."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Summary
from cellwarden.errors import InputError
from cellwarden.learning.classifier_card import View
from cellwarden.learning.contract import Candidate, Example, Progress
from cellwarden.learning.from_labels import FromLabels
from cellwarden.relaxometry.classification import cohorts, paper, views
from cellwarden.relaxometry.declaration import ASSAY
from cellwarden.relaxometry.options import Simulation
from cellwarden.relaxometry.result import Fit


class RelaxometryLearning(FromLabels):
    assay = ASSAY
    methods = ("auto", *paper.METHODS)
    cohorts = cohorts.COHORTS

    def candidates(self, examples: Sequence[Example], method: str) -> Sequence[Candidate]:
        # Only training needs the packages that this imports.
        from cellwarden.relaxometry.classification.candidates import candidates

        return candidates(examples, method)

    def encode(self, view: View, analysis: Analysis[Fit]) -> Numbers:
        if views.knows(view):
            return views.encode(view, analysis)
        if view.name in paper.VIEWS:
            return paper.encode(view, analysis)
        raise InputError("the model is from a newer Cellwarden")

    def write_cohort(
        self, name: str, folder: Path, settings: Simulation
    ) -> Iterator[tuple[Path, Path]]:
        return cohorts.write_cohort(name, folder, settings)

    def study(
        self, examples: Sequence[Example], out: Path, settings: Any, progress: Progress
    ) -> Summary:
        return paper.run_study(examples, out, settings, progress)


LEARNING = RelaxometryLearning()
