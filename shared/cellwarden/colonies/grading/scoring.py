"""Scores the whole procedure, with its tuning and its choice of method, on held-out groups."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.colonies.grading.card import Grades, Method
from cellwarden.colonies.grading.fitting import better, fit_each
from cellwarden.colonies.grading.grader import Networks, pooled
from cellwarden.colonies.grading.lessons import TIED, Course, Lessons
from cellwarden.learning import evaluation
from cellwarden.learning.agreement import agreement
from cellwarden.learning.concordance import f_measures
from cellwarden.learning.contract import Progress

FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """Each sample's answer from a model that never saw its group."""

    logits: Floats
    """By whichever method its fold chose."""
    unlike: Numbers
    by_method: dict[Method, Floats]
    folds: int


def hold_out(
    lessons: Lessons, course: Course, method: str, progress: Progress, count: int = FOLDS
) -> HeldOut:
    """It tells `progress` of all but the last share, which is left for the final fit."""
    folds, owners = lessons.folds(count, course.seed), lessons.owners
    shape = len(lessons.samples), len(lessons.classes)
    logits, unlike = np.zeros(shape), np.zeros(shape[0], bool)
    by_method: dict[Method, Floats] = {}
    for number, (rows, held) in enumerate(folds):
        if np.unique(lessons.targets[rows]).size < 2:
            continue
        step = number / (len(folds) + 1), f"Validating on fold {number + 1} of {len(folds)}"
        taught, tested = (np.flatnonzero(np.isin(owners, side)) for side in (rows, held))
        candidates = fit_each(course[taught], method, partial(progress, *step))
        cuts = np.searchsorted(owners[tested], held[1:])
        for name, fitted in candidates.items():
            answers = Networks(fitted.fit, fitted.onnx).answer(course.tiles[tested])
            each = map(pooled, *(np.split(column, cuts) for column in answers), strict=True)
            own = by_method.setdefault(name, np.zeros(shape))
            own[held], unlike[held] = zip(*each, strict=True)
        logits[held] = by_method[better(candidates)][held]
    return HeldOut(logits, unlike, by_method, len(folds))


def score(lessons: Lessons, held_out: HeldOut) -> Grades:
    taught, samples = np.flatnonzero(lessons.targets != TIED), lessons.samples
    accuracy = evaluation.score(
        held_out.logits[taught],
        held_out.unlike[taught],
        lessons.targets[taught],
        lessons.grouping.groups[taught],
        validation=f"{held_out.folds} folds of {lessons.grouping.units}",
        independent=not lessons.grouping.warnings,
    )
    called = [lessons.classes[best] for best in held_out.logits.argmax(axis=1)]
    graders = agreement([sample.votes for sample in samples], called)
    return Grades(
        **dict(accuracy),
        f_measure=f_of(lessons, held_out.logits, taught),
        f_measure_by_line=f_by_line(lessons, held_out.logits, taught),
        candidates={
            name: float(np.mean(list(f_of(lessons, logits, taught).values())))
            for name, logits in held_out.by_method.items()
        },
        graders=graders if graders.shared else None,
    )


def f_of(lessons: Lessons, logits: Numbers, rows: Ints) -> dict[str, float]:
    """Each class's F-measure among some of the samples, none of them tied."""
    called = (lessons.classes[best] for best in logits[rows].argmax(axis=1))
    return f_measures(list(zip((lessons.samples[row].label for row in rows), called, strict=True)))


def f_by_line(lessons: Lessons, logits: Numbers, rows: Ints) -> dict[str, dict[str, float]]:
    lines = np.array([lessons.samples[row].line or "" for row in rows])
    names = filter(None, np.unique(lines).tolist())
    return {name: f_of(lessons, logits, rows[lines == name]) for name in names}
