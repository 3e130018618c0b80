"""From labelled analyses to a model, with a score that the choice of method has not flattered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cellwarden import __version__
from cellwarden.arrays import Ints, Numbers
from cellwarden.assay import Assay
from cellwarden.errors import InputError
from cellwarden.learning import evaluation
from cellwarden.learning.card import NETWORK, Member
from cellwarden.learning.classes import some_of
from cellwarden.learning.classifier_card import GATE, Accuracy, ClassifierCard, Settings, View
from cellwarden.learning.contract import (
    Candidate,
    Example,
    Lesson,
    Progress,
    UnlikeAnyError,
)
from cellwarden.learning.from_labels import FromLabels
from cellwarden.learning.grouping import Grouping, group
from cellwarden.learning.model import Model, digests
from cellwarden.learning.originals import originals
from cellwarden.learning.selection import Entrant, Learned, folds_of, learn_best, learn_once
from cellwarden.learning.splits import grouped_holdout
from cellwarden.threads import one_blas_thread

_HELD_OUT = 0.25
_FEW_IN_A_CLASS = 5


def train(
    assay: Assay[Any, Any],
    examples: Sequence[Example],
    settings: Settings | None = None,
    *,
    progress: Progress | None = None,
    logs: Path | None = None,
) -> Model:
    """Learn the examples' labels, or raise `InputError`.

    The whole procedure, with its choice among candidates and its calibration, is repeated without
    each fold of groups and scored on that fold. The model is then learned from every sample.
    """
    settings, progress = settings or Settings(), progress or (lambda _share, _step: None)
    learning = FromLabels.of(assay)
    examples, copies = originals(examples)
    protocol = _one_protocol(assay, examples)
    candidates = learning.candidates(examples, settings.method)
    examples, inputs, left_out = _encode(learning, examples, candidates, progress)

    classes = sorted({example.label for example in examples})
    targets = np.searchsorted(classes, [example.label for example in examples])
    grouping = group(examples)

    def lesson(view: View) -> Lesson:
        analyses = [example.analysis for example in examples]
        return Lesson(
            inputs[view.model_dump_json()],
            *(targets, grouping.groups, analyses, len(classes), settings.seed, progress, logs),
        )

    entrants = [Entrant(c, lesson(c.view), lesson(c.gate_view)) for c in candidates]
    if candidates[0].slow:
        learned, score = _on_one_split(entrants[0], grouping)
    else:
        with one_blas_thread():
            learned, score = _nested(entrants, grouping, progress)
    candidate = learned.entrant.candidate
    files = {NETWORK: learned.fitted.onnx(), GATE: learned.gate.clouds.onnx()}
    cautions = (*_cautions(examples, score), *candidate.cautions)
    card = ClassifierCard(
        code_version=__version__,
        assay=assay.name,
        protocol=protocol,
        classes=tuple(classes),
        simulated=all(example.analysis.result.simulated for example in examples),
        settings=settings,
        method=candidate.name,
        candidates=learned.accuracies or {candidate.name: score.accuracy},
        score=score,
        warnings=(*copies, *left_out, *grouping.warnings, *cautions),
        view=candidate.view,
        temperature=learned.temperature,
        gate_view=candidate.gate_view,
        gate_limit=learned.gate.limit,
        samples=tuple(Member(name=e.name, label=e.label, group=e.group) for e in examples),
        sha256=digests(files),
    )
    return Model(card, files)


def _one_protocol(assay: Assay[Any, Any], examples: Sequence[Example]) -> str:
    protocols = [assay.protocol(example.analysis) for example in examples]
    usual, _ = Counter(protocols).most_common(1)[0]
    if odd := [(e.name, p) for e, p in zip(examples, protocols, strict=True) if p != usual]:
        raise InputError(
            f"one model serves one protocol, but most samples are {usual} and {len(odd)} are not, "
            f"such as {odd[0][0]} ({odd[0][1]})"
        )
    return usual


def _encode(
    learning: FromLabels,
    examples: Sequence[Example],
    candidates: Sequence[Candidate],
    progress: Progress,
) -> tuple[list[Example], dict[str, Numbers], list[str]]:
    """The examples that every view can describe, their inputs by view, and why others are out."""
    views = {v.model_dump_json(): v for c in candidates for v in (c.view, c.gate_view)}
    kept, rows = [], []
    left_out: dict[str, list[str]] = {}
    for example in examples:
        progress(0, "Preparing the samples")
        try:
            rows.append([learning.encode(view, example.analysis) for view in views.values()])
            kept.append(example)
        except UnlikeAnyError as error:
            left_out.setdefault(str(error), []).append(example.name)
    counts = Counter(example.label for example in kept)
    if thin := sorted({example.label for example in examples if counts[example.label] < 2}):
        cause = next(iter(left_out)).rstrip(".")
        raise InputError(
            f"fewer than two samples of {some_of(thin)} can be used: {cause[0].lower()}{cause[1:]}"
        )
    inputs = {
        key: np.array(column, np.float32)
        for key, column in zip(views, zip(*rows, strict=True), strict=True)
    }
    return kept, inputs, [f"Left out {some_of(names)}. {why}" for why, names in left_out.items()]


def _nested(
    entrants: Sequence[Entrant], grouping: Grouping, progress: Progress
) -> tuple[Learned, Accuracy]:
    lesson = entrants[0].lesson
    folds, everything = folds_of(lesson), np.arange(len(lesson.targets))
    logits = np.zeros((len(everything), lesson.class_count))
    refused = np.zeros(len(everything), bool)

    def learn(rows: Ints, number: int, step: str) -> Learned:
        return learn_best(entrants, rows, lambda: progress(number / (len(folds) + 1), step))

    for number, (rows, held) in enumerate(folds):
        learned = learn(rows, number, f"Validating on fold {number + 1} of {len(folds)}")
        logits[held], refused[held] = learned.predict(held)
    score = evaluation.score(
        *(logits, refused, lesson.targets, lesson.groups),
        validation=f"{len(folds)} folds of {grouping.units}",
        independent=not grouping.warnings,
    )
    return learn(everything, len(folds), "Learning from every sample"), score


def _on_one_split(entrant: Entrant, grouping: Grouping) -> tuple[Learned, Accuracy]:
    lesson = entrant.lesson
    split = _, held = grouped_holdout(lesson.targets, lesson.groups, _HELD_OUT, lesson.seed)
    learned = learn_once(entrant, split)
    logits, refused = learned.predict(held)
    score = evaluation.score(
        *(logits, refused, lesson.targets[held], lesson.groups[held]),
        validation=f"{len(held)} samples held out from {grouping.units}",
        independent=not grouping.warnings,
    )
    return replace(learned, temperature=evaluation.calibrate(logits, lesson.targets[held])), score


def _cautions(examples: Sequence[Example], score: Accuracy) -> list[str]:
    counts = Counter(example.label for example in examples)
    cautions = []
    if not score.beats_guessing:
        cautions.append("The score is not clearly better than always naming the largest class.")
    if few := sorted(name for name, count in counts.items() if count < _FEW_IN_A_CLASS):
        cautions.append(
            f"With under {_FEW_IN_A_CLASS} samples of {some_of(few)}, the probabilities are rough, "
            "and a new kind of sample may be taken for a known one."
        )
    return cautions
