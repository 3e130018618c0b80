"""Candidates with their right answers, from marks on an image."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors import Kind
from cellwarden.colonies.detectors.svm import Svm
from cellwarden.colonies.frame import MARGIN_PX, Frame
from cellwarden.colonies.training.fitting import fit

_MOST_EXAMPLES = 130_000
_ON_UM, _CLEAR_UM = 2, 3
"""A candidate between these distances from a dot is neither right nor wrong."""
_INSIDE_PX = {"cracks": (1, 5), "differentiating": (9, 1)}
"""A right candidate has this wide a square inside the marks, and a wrong one that wide outside."""


@dataclass(frozen=True)
class Examples:
    features: Numbers
    answers: Numbers
    missed: int
    """Dots with no candidate."""

    def parts(self, count: int) -> list[Examples]:
        """Bands of the image."""
        columns = (np.array_split(own, count) for own in (self.features, self.answers))
        missed = np.diff(np.linspace(0, self.missed, count + 1).round()).astype(int).tolist()
        return list(map(Examples, *columns, missed, strict=True))


def examples(frame: Frame, kind: Kind, marks: Numbers) -> Examples:
    """`marks` are N × 2 of x and y for nucleoli, and otherwise a mask of the image's shape."""
    points, features = map(np.concatenate, zip(*_candidates(frame, kind), strict=True))
    if kind.name == "nucleoli":
        away, nearest = KDTree(np.vstack([marks, (-1e9, -1e9)])).query(points)
        right, wrong = (
            away * frame.image.um_per_px < _ON_UM,
            away * frame.image.um_per_px > _CLEAR_UM,
        )
        missed = len(marks) - len(np.unique(nearest[right]))
    else:
        x, y = np.rint(points).astype(np.intp).clip(0, np.array(marks.shape[::-1]) - 1).T
        inner, outer = (
            np.ones((round(side * frame.step_px) | 1,) * 2, np.uint8)
            for side in _INSIDE_PX[kind.name]
        )
        painted = marks.astype(np.uint8)
        right, wrong = cv2.erode(painted, inner)[y, x] > 0, cv2.dilate(painted, outer)[y, x] == 0
        missed = 0
    return Examples(features[right | wrong], right[right | wrong], missed)


def fit_to(lessons: Sequence[Examples], start: Svm | None = None) -> Svm:
    """There are two lessons at least."""
    features = np.concatenate([lesson.features for lesson in lessons])
    answers = np.concatenate([lesson.answers for lesson in lessons])
    groups = np.repeat(np.arange(len(lessons)), [len(lesson.answers) for lesson in lessons])
    rows = np.random.default_rng(0).permutation(len(answers))[:_MOST_EXAMPLES]
    return fit(features[rows], answers[rows], groups[rows], start)


def _candidates(frame: Frame, kind: Kind) -> Iterator[tuple[Numbers, Numbers]]:
    for box in frame.boxes():
        block = frame.block(box)
        found = kind.candidates(block)
        own = np.zeros_like(block.imaged)
        own[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX] = True
        x, y = np.rint(found.points).astype(np.intp).T
        found = found[(own & block.imaged)[y, x]]
        yield frame.in_image(found.points, box), found.features
