"""From lessons to a model, with a score that no choice within the fit has flattered."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from cellwarden import __version__
from cellwarden.learning.classes import some_of
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model, digests
from cellwarden.spheroids.viability import bands
from cellwarden.spheroids.viability.card import (
    PAPER_NETWORK,
    TABLES,
    Grades,
    SpheroidCard,
    protocol,
)
from cellwarden.spheroids.viability.fitting import fit
from cellwarden.spheroids.viability.grading import grade
from cellwarden.spheroids.viability.head import Answers, Head
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.options import Settings
from cellwarden.threads import one_blas_thread

_FOLDS = 5
_FEW_IN_A_CLASS = 10


def train(lessons: Lessons, settings: Settings, progress: Progress, logs: Path | None) -> Model:
    temperature = None
    if settings.method == "paper":
        from cellwarden.spheroids.paper.training import train as train_paper

        outcome = train_paper(lessons, settings, progress, logs)
        files, score, temperature = outcome.onnx, outcome.best.score, outcome.best.temperature
    else:
        answers = cross_validate(lessons, settings.seed, progress)
        validation = (
            f"{len(lessons.folds(_FOLDS, settings.seed))} folds of {lessons.grouping.units}"
        )
        score = grade(lessons, answers, validation, independent=not lessons.grouping.warnings)
        with one_blas_thread():
            files = fit(lessons, settings.seed, lambda: progress(0.9, "Learning from them all"))
    card = SpheroidCard(
        code_version=__version__,
        assay="spheroids",
        protocol=TABLES if lessons.is_table else protocol(lessons.um_per_px),
        simulated=lessons.simulated,
        settings=settings,
        score=score,
        warnings=(*lessons.warnings, *lessons.grouping.warnings, *_cautions(lessons, score)),
        samples=tuple(lessons.members),
        sha256=digests(files),
        classes=lessons.classes,
        bands_percent=dict(lessons.bands),
        estimates_viability=lessons.supposed_percent is not None,
        learned_from="tables" if lessons.is_table else "pictures",
        um_per_px=lessons.um_per_px,
        features=lessons.columns,
        parameters=parameters(files),
        paper_temperature=temperature,
    )
    return Model(card, files)


def cross_validate(lessons: Lessons, seed: int, progress: Progress) -> Answers:
    """Each spheroid's answer from a model that never saw its group."""
    folds, parts = lessons.folds(_FOLDS, seed), []
    with one_blas_thread():
        for number, (rows, held) in enumerate(folds):
            told = 0.9 * number / len(folds), f"Validating on fold {number + 1} of {len(folds)}"
            files = fit(lessons[rows], seed, partial(progress, *told))
            parts.append(Head(files).answer(lessons.values[held]))
    return Answers.joined(parts)[np.argsort(np.concatenate([held for _, held in folds]))]


def parameters(files: Mapping[str, bytes]) -> int:
    """The paper's network's, if there is one; else every number in the ONNX files' weights."""
    counted = [files[PAPER_NETWORK]] if PAPER_NETWORK in files else files.values()
    tensors = (own for file in counted for own in onnx.load_from_string(file).graph.initializer)
    return sum(int(np.prod(t.dims)) for t in tensors if t.data_type == onnx.TensorProto.FLOAT)


def _cautions(lessons: Lessons, score: Grades) -> list[str]:
    cautions = []
    if not score.beats_guessing:
        cautions.append("The score is not clearly better than always naming the largest class.")
    counts = Counter(member.label for member in lessons.members)
    if few := [name for name in lessons.classes if counts[name] < _FEW_IN_A_CLASS]:
        cautions.append(
            f"With under {_FEW_IN_A_CLASS} spheroids of {some_of(few)}, the probabilities are "
            "rough, and a new kind of picture may be taken for a known one."
        )
    if lessons.bands and np.isnan(lessons.measured_percent).all():
        stated = (f"{name} {bands.in_words(band)}" for name, band in lessons.bands.items())
        cautions.append(
            f"The labels give no viability, so it is estimated from the classes alone: "
            f"{', '.join(stated)}. A column of viability would make it more exact."
        )
    return cautions
