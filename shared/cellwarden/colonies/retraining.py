"""Retrains the detectors from a lab's marks: `images/` beside a folder for each detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.assay import Refusal, Source
from cellwarden.colonies.analysis import read
from cellwarden.colonies.detectors import KINDS, Kind
from cellwarden.colonies.detectors.svm import Svm
from cellwarden.colonies.frame import Frame
from cellwarden.colonies.survey import framed
from cellwarden.colonies.terms import COARSEST_UM_PER_PX
from cellwarden.colonies.training.examples import Examples, examples, fit_to
from cellwarden.errors import InputError
from cellwarden.images.dot_tables import TABLE_SUFFIXES, read_dot_table
from cellwarden.images.finding import SUFFIXES
from cellwarden.images.marked import Pairing, doubly_marked, pair_marks
from cellwarden.images.options import ImageOptions
from cellwarden.learning.contract import Progress

MARK_FOLDERS = tuple(kind.name for kind in KINDS)
_FEWEST_MARKED, _FOLDS, _FEWEST_PARTS = 20, 3, 3


@dataclass(frozen=True)
class Retrained:
    files: dict[str, bytes]
    scores: dict[str, float]
    """The F-measure of each detector's candidates on held-out marks, retrained and as shipped."""
    simulated: bool
    warnings: tuple[str, ...]


def find_marks(folder: Path) -> list[Pairing]:
    """Nothing unless the folder is laid out for marks; `InputError` if any of them is astray."""
    names = {entry.name.casefold() for entry in folder.iterdir() if entry.is_dir()}
    if "images" not in names or names.isdisjoint(MARK_FOLDERS):
        return []
    kinds = {name: SUFFIXES + TABLE_SUFFIXES * (name == "nucleoli") for name in MARK_FOLDERS}
    marked = []
    for found in pair_marks(folder, kinds):
        if isinstance(found, Refusal):
            raise InputError(str(found))
        if several := [own for own in found.marks.values() if own[1:]]:
            raise InputError(str(doubly_marked(found.image, several[0])))
        if found.marks:
            marked.append(found)
    return marked


def retrain(
    marked: Sequence[Pairing], options: ImageOptions, progress: Progress | None = None
) -> Retrained:
    """A detector with no marks stays as it is shipped."""
    tell = progress or (lambda *_: None)
    lessons: dict[Kind, list[Examples]] = {}
    simulated = True
    for number, one in enumerate(marked):
        tell(0.5 * number / len(marked), "Reading the marks")
        path = one.image
        try:
            picture, um_per_px = read(Source(path, (path,)), options)
            if um_per_px > COARSEST_UM_PER_PX:
                raise InputError(f"the detectors need {COARSEST_UM_PER_PX} µm a pixel or less")
            frame, simulated = framed(picture.pixels, um_per_px), simulated and picture.simulated
            for kind in (kind for kind in KINDS if kind.name in one.marks):
                [path] = one.marks[kind.name]
                lessons.setdefault(kind, []).append(_lesson(frame, kind, path))
        except InputError as error:
            raise InputError(f"{path.parent.name}/{path.name}: {error}") from error
    scores: dict[str, float] = {}
    files, warnings = {}, []
    for number, (kind, own) in enumerate(lessons.items()):
        tell(0.5 + 0.5 * number / len(lessons), f"Retraining: {kind.name}")
        if sum(lesson.answers.sum() for lesson in own) < _FEWEST_MARKED:
            raise InputError(f"{kind.name}/ marks too little to learn from; mark more images")
        if len(own) < _FEWEST_PARTS:
            own = [part for lesson in own for part in lesson.parts(_FEWEST_PARTS)]
            warnings.append(f"The score for {kind.name} is from other parts of the same images.")
        shipped = kind.svm({})
        folds = [
            fit_to([one for n, one in enumerate(own) if n % _FOLDS != fold], shipped)
            for fold in range(_FOLDS)
        ]
        before, after = _f_measure(own, [shipped]), _f_measure(own, folds)
        scores |= {f"F of {kind.name}": after, f"F of {kind.name}, as shipped": before}
        if after < before - 0.01:
            warnings.append(f"Retraining made {kind.name} worse; check that all are marked.")
        files[kind.file] = fit_to(own, shipped).json()
    return Retrained(files, scores, simulated, tuple(warnings))


def _lesson(frame: Frame, kind: Kind, path: Path) -> Examples:
    if kind.name != "nucleoli":
        painted = images.read_labels(path) > 0
        _require_shape(painted.shape, frame)
        return examples(frame, kind, painted)
    if path.suffix.casefold() in TABLE_SUFFIXES:
        dots, in_um = read_dot_table(path)
        # Fiji's table does not say when it is in µm.
        readings = [dots] * (not in_um) + [dots / frame.image.um_per_px]
    else:
        dots, shape = images.read_dots(path)
        _require_shape(shape, frame)
        readings = [dots]
    lesson = min((examples(frame, kind, own) for own in readings), key=lambda own: own.missed)
    if lesson.missed > 0.5 * len(dots) + 2:
        raise InputError(
            "most of the dots lie on nothing dark; give x and y in pixels from the top left"
        )
    return lesson


def _require_shape(shape: tuple[int, ...], frame: Frame) -> None:
    if shape != frame.image.pixels.shape:
        height, width = frame.image.pixels.shape
        raise InputError(
            f"the marks span {shape[1]} × {shape[0]} pixels but the image {width} × {height}; "
            "save them at the image's size"
        )


def _f_measure(lessons: Sequence[Examples], svms: Sequence[Svm]) -> float:
    """The SVMs take the lessons in turn."""
    guesses: Numbers = np.concatenate(
        [svms[n % len(svms)].margins(own.features) > 0 for n, own in enumerate(lessons)]
    )
    answers = np.concatenate([own.answers for own in lessons])
    marked = answers.sum() + sum(own.missed for own in lessons)
    return float(2 * (guesses & answers).sum() / (guesses.sum() + marked))
