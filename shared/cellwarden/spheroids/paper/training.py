"""The paper's procedure: a network for each fold, of which the best meets the test set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.errors import InputError
from cellwarden.learning.clock import Clock
from cellwarden.learning.contract import Progress
from cellwarden.learning.evaluation import calibrate
from cellwarden.learning.networks import Epoch
from cellwarden.learning.runtime import Session
from cellwarden.spheroids.paper import frames, network, splits
from cellwarden.spheroids.paper.options import Study
from cellwarden.spheroids.viability.card import PAPER_NETWORK, Grades
from cellwarden.spheroids.viability.fitting import fit
from cellwarden.spheroids.viability.grading import grade
from cellwarden.spheroids.viability.head import Head
from cellwarden.spheroids.viability.lessons import Lessons


@dataclass(frozen=True)
class Fold:
    onnx: bytes
    curve: Sequence[Epoch]
    temperature: float
    """From the fold's validation set."""
    score: Grades
    """On the test set."""


@dataclass(frozen=True)
class Outcome:
    default: dict[str, bytes]
    """The default model of the same four fifths, which also gives the viability and the gate."""
    default_score: Grades
    folds: Sequence[Fold]

    @property
    def best(self) -> Fold:
        """By its validation set, never by the test."""
        return max(self.folds, key=lambda fold: fold.curve[-1].validation["accuracy"])

    @property
    def onnx(self) -> dict[str, bytes]:
        return {**self.default, PAPER_NETWORK: self.best.onnx}


def train(
    lessons: Lessons,
    settings: Study,
    progress: Progress,
    logs: Path | None = None,
    so_far: Callable[[Outcome], object] = lambda _: None,
) -> Outcome:
    """`so_far` is told after every fold."""
    if lessons.is_table:
        raise InputError("the paper's network learns from pictures, and not from a table")
    split = splits.split(lessons.targets, lessons.groups, settings.seed)
    if len(split.rest) < splits.FEWEST:
        raise InputError("there are too few pictures for a test set and five folds")
    test, folds = lessons[split.test], split.folds[: settings.folds]
    pools = np.isin(lessons.groups, lessons.groups[split.test])
    default = fit(lessons[np.flatnonzero(~pools)], settings.seed, partial(progress, 0, "Preparing"))
    answers = Head(default).answer(test.values)
    scored = partial(
        grade,
        test,
        validation=f"{len(split.test)} spheroids held out from {lessons.grouping.units}",
        independent=not lessons.grouping.warnings,
    )
    outcome, clock = Outcome(default, scored(answers), ()), Clock(len(folds), progress)
    for number, (rows, held) in enumerate(folds, 1):
        tell = partial(clock.tell, f"Fold {number} of {len(folds)}", 1)
        fitted = network.fit(
            *(lessons.jpegs, lessons.targets, (rows, held)),
            epochs=settings.epochs,
            seed=settings.seed,
            progress=tell,
            logs=logs and logs / f"fold-{number}",
        )
        session = Session(onnx := fitted.onnx())

        def logits(own: Ints, session: Session = session, tell: Progress = tell) -> Floats:
            tell(1, "testing")
            return frames.logits(session, [lessons.jpegs[row] for row in own])

        temperature = calibrate(logits(held), lessons.targets[held])
        score = scored(replace(answers, logits=logits(split.test) / temperature))
        fold = Fold(onnx, fitted.curve, temperature, score)
        so_far(outcome := replace(outcome, folds=(*outcome.folds, fold)))
        clock.finished += 1
    return outcome
