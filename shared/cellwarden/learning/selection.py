"""Compares candidates by cross-validation, and fits the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.learning.contract import Candidate, Fitted, Lesson
from cellwarden.learning.evaluation import calibrate, losses
from cellwarden.learning.gate import Gate, fit_gate
from cellwarden.learning.splits import Split, grouped_folds

_FEW_SAMPLES = 100
_LEAST_EVIDENCE = 2.0
"""In log loss over all samples. A handful of samples favours some entrant by less, by chance."""


@dataclass(frozen=True)
class Entrant:
    """A candidate, with all the samples in its view and in its gate's."""

    candidate: Candidate
    lesson: Lesson
    gate_lesson: Lesson


@dataclass(frozen=True)
class Learned:
    entrant: Entrant
    fitted: Fitted
    temperature: float
    gate: Gate
    accuracies: dict[str, float]

    def predict(self, rows: Ints) -> tuple[Numbers, Numbers]:
        """The calibrated logits, and whether each sample is unknown."""
        logits = self.fitted.logits(self.entrant.lesson.inputs[rows]) / self.temperature
        distances = self.gate.clouds.distances(self.entrant.gate_lesson.inputs[rows])
        return logits, distances.min(axis=1) > self.gate.limit


def folds_of(lesson: Lesson) -> list[Split]:
    """Few samples cannot spare a fifth, so they get more folds. A lone group is taken apart."""
    count = 10 if len(lesson.targets) <= _FEW_SAMPLES else 5
    groups = lesson.groups if np.ptp(lesson.groups) else np.arange(len(lesson.groups))
    return grouped_folds(lesson.targets, groups, count, lesson.seed)


def learn_best(entrants: Sequence[Entrant], rows: Ints, tick: Callable[[], None]) -> Learned:
    """Learn from `rows` alone. A later entrant must win by a standard error of the log loss."""
    trials = []
    for entrant in entrants:
        tick()
        trials.append(_cross_validate(entrant, rows))
    best = min(trials, key=lambda trial: trial.losses.sum())

    def is_as_good(trial: _Trial) -> bool:
        worse_by = trial.losses - best.losses
        # Among classes that all entrants tell apart, a hair's breadth is no reason to switch.
        allowed = max(worse_by.std() / np.sqrt(len(rows)), 0.01, _LEAST_EVIDENCE / len(rows))
        return bool(worse_by.mean() <= allowed)

    winner = next(filter(is_as_good, trials))
    entrant = winner.entrant
    accuracies = {trial.entrant.candidate.name: trial.accuracy for trial in trials}
    fitted = entrant.candidate.fit(entrant.lesson.subset(rows))
    return Learned(entrant, fitted, winner.temperature, _gate(entrant, rows), accuracies)


def learn_once(entrant: Entrant, split: Split) -> Learned:
    """Fit a slow candidate to one side of a split; its temperature is still 1."""
    train, _ = split
    fitted = entrant.candidate.fit(entrant.lesson.subset(train))
    return Learned(entrant, fitted, 1.0, _gate(entrant, train), {})


@dataclass(frozen=True)
class _Trial:
    entrant: Entrant
    temperature: float
    losses: Floats
    accuracy: float


def _cross_validate(entrant: Entrant, rows: Ints) -> _Trial:
    lesson = replace(entrant.lesson.subset(rows), logs=None)
    logits = np.zeros((len(rows), lesson.class_count))
    for train, test in folds_of(lesson):
        # With nothing to tell apart, the held-out samples stay undecided.
        if np.unique(lesson.targets[train]).size > 1:
            logits[test] = entrant.candidate.fit(lesson.subset(train)).logits(lesson.inputs[test])
    temperature = calibrate(logits, lesson.targets)
    accuracy = float(np.mean(logits.argmax(axis=1) == lesson.targets))
    return _Trial(entrant, temperature, losses(logits / temperature, lesson.targets), accuracy)


def _gate(entrant: Entrant, rows: Ints) -> Gate:
    lesson = entrant.gate_lesson.subset(rows)
    return fit_gate(lesson, folds_of(lesson))
