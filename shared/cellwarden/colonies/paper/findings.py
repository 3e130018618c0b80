"""The paper's tables, from a lab's own graded tiles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from statistics import fmean

import numpy as np
from scipy.stats import tukey_hsd

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Cell
from cellwarden.colonies.grading import svm
from cellwarden.colonies.grading.lessons import TIED, Course, Lessons
from cellwarden.colonies.grading.scoring import f_by_line, f_of, hold_out
from cellwarden.colonies.grading.tiles import FEATURES
from cellwarden.learning.agreement import agreement
from cellwarden.learning.concordance import f_measures
from cellwarden.learning.contract import Progress

LOG_C, LOG_GAMMA = np.arange(-1, 2.6, 0.5).tolist(), np.arange(-2.5, 1.1, 0.5).tolist()


@dataclass(frozen=True)
class Row:
    """One line of the paper's tables 2 to 5."""

    table: int
    graded_by: str
    line: str
    f_measure: Mapping[str, float]


@dataclass(frozen=True)
class Grid:
    """The grid search."""

    f_measures: Floats
    """`LOG_C` × `LOG_GAMMA`."""
    best: svm.Setting
    row: Row


def of_graders(lessons: Lessons) -> list[Row]:
    """Table 2 has each grader against the others, and table 3 their mean in each cell line."""

    def each(line: str | None) -> dict[str, dict[str, float]]:
        votes = [sample.votes for sample in lessons.samples if line in (None, sample.line)]
        return {s.grader: s.own.f_measure for s in agreement(votes).graders if s.own}

    rows = [Row(2, f"grader {name}", "", own) for name, own in each(None).items()]
    for line in sorted({sample.line for sample in lessons.samples if sample.line}):
        scores = each(line).values()
        known = {name: [own[name] for own in scores if name in own] for name in lessons.classes}
        if scores:
            rows.append(
                Row(3, "the graders' mean", line, {n: fmean(f) for n, f in known.items() if f})
            )
    return rows


def marked_features(lessons: Lessons) -> Numbers:
    """Tiles × features as people measured them; NaN where nobody did."""
    each = [sample.marked or [np.nan] * len(FEATURES) for sample in lessons.samples]
    return np.array(each, float)[lessons.owners]


def search_grid(lessons: Lessons, course: Course) -> Grid:
    """Table 4: three folds, on people's own measurements if every class has some."""
    marked, usable, source = marked_features(lessons), course.targets != TIED, "detected"
    if set(course.targets[usable & np.isfinite(marked[:, 0])]) == set(course.targets[usable]):
        usable, source = usable & np.isfinite(marked[:, 0]), "marked"
        course = replace(course, tiles=replace(course.tiles, features=marked))
    course = course[np.flatnonzero(usable)]
    course = course[course.some(svm.SEARCHED_TILES)]
    trials = svm.try_out(course, product(LOG_C, LOG_GAMMA))
    best, names = svm.best_of(trials), np.array(lessons.classes)
    sides = names[course.targets].tolist(), names[trials[best].logits.argmax(axis=1)].tolist()
    row = Row(4, f"SVM on {source} features", "", f_measures(list(zip(*sides, strict=True))))
    surface = np.reshape([trial.f_measure for trial in trials.values()], (len(LOG_C), -1))
    return Grid(surface, best, row)


def of_models(lessons: Lessons, course: Course, progress: Progress) -> list[Row]:
    """Table 5: each third of the groups tests both candidates, as the rest have taught them."""
    taught, rows = np.flatnonzero(lessons.targets != TIED), []
    for method, logits in hold_out(lessons, course, "auto", progress, 3).by_method.items():
        each = {"": f_of(lessons, logits, taught)} | f_by_line(lessons, logits, taught)
        rows += [Row(5, f"{method} model", line, scores) for line, scores in each.items()]
    return rows


def differences(lessons: Lessons, course: Course) -> list[dict[str, Cell]]:
    """Tukey's test for each feature and pair of classes.

    An image's tiles are not independent, so each image gives its mean in each class.
    """
    images = np.unique([s.image for s in lessons.samples], return_inverse=True)[1][lessons.owners]
    means = [
        np.array([course.tiles.features[own & (images == n)].mean(0) for n in set(images[own])])
        for own in course.targets == np.arange(len(lessons.classes))[:, None]
    ]
    rows: list[dict[str, Cell]] = []
    for column, feature in enumerate(FEATURES):
        values = [own[:, column] for own in means]
        if min(map(len, values)) > 1 and any(map(np.ptp, values)):
            test = tukey_hsd(*values)
            rows += [
                {"feature": feature, "class": lessons.classes[i], "against": lessons.classes[j]}
                | {"difference": float(test.statistic[i, j]), "p": float(test.pvalue[i, j])}
                for i, j in combinations(range(len(values)), 2)
            ]
    return rows
