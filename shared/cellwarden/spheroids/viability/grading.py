"""Scores a model's answers for spheroids that it did not learn from."""

import numpy as np

from cellwarden.learning import evaluation
from cellwarden.spheroids.viability.card import Estimates, Grades
from cellwarden.spheroids.viability.head import Answers
from cellwarden.spheroids.viability.lessons import Lessons

_MOST_PAIRS = 400


def grade(held: Lessons, answers: Answers, validation: str, *, independent: bool) -> Grades:
    """A spheroid between the classes counts only toward the error of viability."""
    known = held.targets >= 0
    targets, classed = held.targets[known], answers[known]
    accuracy = evaluation.score(
        *(classed.logits, classed.unlike | classed.in_a_gap, targets, held.groups[known]),
        validation=validation,
        independent=independent,
    )
    counts = np.array(accuracy.confusion)
    hits, true, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    precision, recall, f1 = (
        dict(zip(held.classes, (hits / np.maximum(total, 1)).tolist(), strict=True))
        for total in (called, true, (called + true) / 2)
    )
    right = classed.logits.argmax(axis=1) == targets
    groups = np.array([member.group or "" for member in held.members])[known]
    return Grades(
        **accuracy.model_dump(),
        precision=precision,
        recall=recall,
        f1=f1,
        group_accuracy={name: right[groups == name].mean() for name in sorted(set(groups) - {""})},
        viability=_estimates(held, answers),
    )


def _estimates(held: Lessons, answers: Answers) -> Estimates | None:
    has = ~np.isnan(held.measured_percent + answers.viabilities[:, 0])
    if not has.any():
        return None
    measured, (estimates, low, high) = held.measured_percent[has], answers.viabilities[has].T
    held_in = (low <= measured.clip(0)) & (measured <= high)
    pairs = np.column_stack([measured, estimates])[:: len(measured) // _MOST_PAIRS + 1]
    return Estimates(
        error_percent=np.abs(estimates - measured).mean(),
        coverage=held_in.mean(),
        pairs_percent=pairs.round(1).tolist(),
    )
