"""Fits each candidate, chooses between them, and fits the gate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden.colonies.grading import linear, svm
from cellwarden.colonies.grading.card import CODEBOOK, Fit, Method
from cellwarden.colonies.grading.codebook import learn_codebook
from cellwarden.colonies.grading.grader import textures
from cellwarden.colonies.grading.heads import Trial
from cellwarden.colonies.grading.lessons import Course
from cellwarden.colonies.grading.traits import for_gate
from cellwarden.learning.card import NETWORK
from cellwarden.learning.classifier_card import GATE
from cellwarden.learning.contract import Lesson
from cellwarden.learning.evaluation import calibrate
from cellwarden.learning.gate import fit_gate
from cellwarden.learning.runtime import Session

_FITTED_TILES = 3000
_LEAST_GAIN = 0.005
"""In F-measure. The three features explain a grade, so texture must beat them by this."""
_GATE_WIDENING = 1.5
"""The gate's own limit would riddle a sound culture's map with unknown tiles."""


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    onnx: Mapping[str, bytes]
    f_measure: float
    """In its own search, which flatters it."""


def fit_each(course: Course, method: str, tick: Callable[[], None]) -> dict[Method, Fitted]:
    """The method that is named, or all. Each is tuned on the same tiles in the same folds."""
    course = course[course.some(_FITTED_TILES)]
    searched = course[rows := course.some(svm.SEARCHED_TILES)]
    own = course.targets, course.groups, (), course.class_count, course.seed
    gate = fit_gate(Lesson(for_gate(course.traits), *own, lambda *_: None), course.folds)

    def fitted(
        name: Method, c: float, gamma: float | None, trial: Trial, onnx: dict[str, bytes]
    ) -> Fitted:
        fit = Fit(
            method=name,
            c=c,
            gamma=gamma,
            temperature=calibrate(trial.logits, trial.targets),
            image_temperature=1,
            gate_limit=_GATE_WIDENING * gate.limit,
        )
        return Fitted(fit, onnx | {GATE: gate.clouds.onnx()}, trial.f_measure)

    found: dict[Method, Fitted] = {}
    if method != "texture":
        tick()
        setting, trial = svm.search(searched)
        machine = svm.Svm.fit(
            course.tiles.features, course.targets, class_count=course.class_count, setting=setting
        )
        c, gamma = (10.0**power for power in setting)
        found["paper"] = fitted("paper", c, gamma, trial, {NETWORK: machine.onnx()})
    if method != "paper":
        tick()
        codebook = learn_codebook(course.tiles.patches, course.seed)
        inputs = np.hstack([course.traits, textures(Session(codebook), course.tiles.patches)])
        c, trial = linear.search(searched, inputs[rows])
        head = linear.Linear.fit(inputs, course.targets, class_count=course.class_count, c=c)
        files = {NETWORK: head.onnx(), CODEBOOK: codebook}
        found["texture"] = fitted("texture", c, None, trial, files)
    return found


def better(candidates: Mapping[Method, Fitted]) -> Method:
    return max(candidates, key=lambda n: candidates[n].f_measure + _LEAST_GAIN * (n == "paper"))
