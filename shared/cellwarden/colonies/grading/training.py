"""From lessons and retrained detectors to a model."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden import __version__
from cellwarden.colonies.grading.card import PROTOCOL, ColonyCard, Fit, Grades
from cellwarden.colonies.grading.fitting import better, fit_each
from cellwarden.colonies.grading.lessons import TIED, Lessons
from cellwarden.colonies.grading.marks import Detectors
from cellwarden.colonies.grading.options import Settings
from cellwarden.colonies.grading.scoring import FOLDS, hold_out, score
from cellwarden.learning.card import Member, Score
from cellwarden.learning.classes import some_of
from cellwarden.learning.contract import Progress
from cellwarden.learning.evaluation import calibrate
from cellwarden.learning.model import Model, digests
from cellwarden.threads import one_blas_thread

_FEW_TILES = 20


@dataclass(frozen=True)
class _Learned:
    fit: Fit
    onnx: Mapping[str, bytes]
    score: Grades


def train(
    lessons: Lessons | None, detectors: Detectors | None, settings: Settings, progress: Progress
) -> Model:
    """One of `lessons` and `detectors` may be missing."""
    with one_blas_thread():
        learned = _learn(lessons, settings, progress) if lessons else None
    files = {**(learned.onnx if learned else {}), **(detectors.files if detectors else {})}
    warnings = [*detectors.warnings] if detectors else []
    if lessons and learned:
        warnings += [*lessons.warnings, *lessons.grouping.warnings, *_cautions(lessons, learned)]
    marks_alone = Score(validation="held-out marks", independently_validated=False)
    card = ColonyCard(
        code_version=__version__,
        assay="colonies",
        protocol=PROTOCOL,
        # A grade learned from simulated tiles is no more real for the marks beside it.
        simulated=lessons.simulated if lessons else bool(detectors and detectors.simulated),
        settings=settings,
        score=learned.score if learned else marks_alone,
        warnings=tuple(warnings),
        samples=(
            *(_members(lessons) if lessons else ()),
            *(detectors.members if detectors else ()),
        ),
        sha256=digests(files),
        classes=lessons.classes if lessons else (),
        fit=learned.fit if learned else None,
        detector_files=tuple(detectors.files) if detectors else (),
        detector_scores=dict(detectors.scores) if detectors else {},
    )
    return Model(card, files)


def _learn(lessons: Lessons, settings: Settings, progress: Progress) -> _Learned:
    course = lessons.course(settings.seed)
    held_out = hold_out(lessons, course, settings.method, progress)
    candidates = fit_each(
        course[np.flatnonzero(course.targets != TIED)],
        settings.method,
        lambda: progress(FOLDS / (FOLDS + 1), "Learning from every tile"),
    )
    kept = candidates[better(candidates)]
    fit, is_image = kept.fit, (np.bincount(lessons.owners) > 1) & (lessons.targets != TIED)
    if is_image.any():
        temperature = calibrate(held_out.logits[is_image], lessons.targets[is_image])
        fit = fit.model_copy(update={"image_temperature": temperature})
    return _Learned(fit, kept.onnx, score(lessons, held_out))


def _members(lessons: Lessons) -> list[Member]:
    """One for each image."""
    counts: dict[tuple[str, str | None], Counter[str]] = {}
    for sample in lessons.samples:
        counts.setdefault((sample.image, sample.group), Counter())[sample.label or "tied"] += 1
    return [
        Member(
            name=name,
            label=", ".join(f"{n} {g}" if own.total() > 1 else g for g, n in sorted(own.items())),
            group=group,
        )
        for (name, group), own in counts.items()
    ]


def _cautions(lessons: Lessons, learned: _Learned) -> list[str]:
    cautions = []
    if not learned.score.beats_guessing:
        cautions.append("The score is not clearly better than always naming the largest class.")
    counts = Counter(lessons.samples[owner].label for owner in lessons.owners)
    if few := [name for name in lessons.classes if counts[name] < _FEW_TILES]:
        cautions.append(
            f"With under {_FEW_TILES} tiles of {some_of(few)}, the probabilities are rough, and a "
            "new kind of tile may be taken for a known one."
        )
    return cautions
