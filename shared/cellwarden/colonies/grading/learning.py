"""The colony assay's side of training."""

import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from cellwarden.assay import Analysis, Refusal, Summary
from cellwarden.colonies import views
from cellwarden.colonies.grading import cohorts, labelled
from cellwarden.colonies.grading.card import ColonyCard
from cellwarden.colonies.grading.gathering import check_grades, gather
from cellwarden.colonies.grading.marks import Detectors
from cellwarden.colonies.grading.options import METHODS, Settings
from cellwarden.colonies.grading.tiles import name_of, places_in
from cellwarden.colonies.options import Options, Simulation
from cellwarden.colonies.paper.options import Study
from cellwarden.colonies.terms import GRADES
from cellwarden.images.display import encoded
from cellwarden.learning.agreement import Agreement
from cellwarden.learning.contract import Example, Progress
from cellwarden.learning.from_grades import FromGrades, Graded, Tile, TilePicture
from cellwarden.learning.model import Model
from cellwarden.learning.side import Analyse

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Taught = Detectors | Graded | Example
_SIGNS = (
    "Small, tightly packed cells with prominent nucleoli.",
    "Bright cracks open between the cells.",
    "Large, dark nuclei of differentiating cells.",
)


class ColonyLearning(FromGrades[Detectors]):
    cohorts = cohorts.COHORTS
    methods = METHODS
    grades = MappingProxyType(dict(zip(GRADES, _SIGNS, strict=True)))

    def check_installed(self) -> None:
        importlib.import_module("cellwarden.colonies.grading.training")

    def check_labels(self, labels: Sequence[str]) -> None:
        check_grades(labels)

    def read(self, folder: Path, options: Options, analyse: Analyse) -> Iterator[Taught | Refusal]:
        return labelled.read(folder, options, analyse)

    def train(
        self, examples: Sequence[Taught], settings: Settings, progress: Progress, logs: Path
    ) -> Model:
        from cellwarden.colonies.grading.training import train

        detectors = next((own for own in examples if isinstance(own, Detectors)), None)
        images = _images(examples)
        lessons = gather(images, settings.seed) if images or not detectors else None
        return train(lessons, detectors, settings, progress)

    def figures(self, card: ColonyCard) -> dict[str, Figure]:
        from cellwarden.learning.confusion import draw

        score = card.grades
        return {"confusion": draw(score, card.classes, simulated=card.simulated)} if score else {}

    def write_cohort(
        self, name: str, folder: Path, settings: Simulation
    ) -> Iterator[tuple[Path, Path]]:
        return cohorts.write_cohort(name, folder, settings)

    def study(
        self, examples: Sequence[Taught], out: Path, settings: Study, progress: Progress
    ) -> Summary:
        from cellwarden.colonies.paper.study import run_study

        return run_study(gather(_images(examples), settings.seed), out, settings, progress)

    def tiles(self, analysis: Analysis[Any]) -> Sequence[Tile]:
        return [Tile(name_of(*place), *place) for place in places_in(analysis.arrays)]

    def picture(self, analysis: Analysis[Any], tile: Tile) -> TilePicture:
        grey, (x, y, width, height) = views.tile_picture(analysis, tile.row, tile.column)
        down, across = grey.shape
        box = x / across, y / down, width / across, height / down
        return TilePicture(encoded(grey, 92).tobytes(), box)

    def agreement(self, card: ColonyCard) -> Agreement | None:
        return card.grades.graders if card.grades else None


def _images(examples: Sequence[Taught]) -> list[Graded | Example]:
    return [own for own in examples if not isinstance(own, Detectors)]


LEARNING = ColonyLearning()
