"""Labelled samples, and the candidates that learn from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from cellwarden.arrays import Ints, Numbers
from cellwarden.assay import Analysis
from cellwarden.learning.classifier_card import View

Progress = Callable[[float, str], None]
"""Told the share done and the current step, every few seconds at least. It may raise to cancel."""


@dataclass(frozen=True)
class Example:
    """A labelled sample. Samples that share a group are never split between training and test."""

    name: str
    label: str
    group: str | None
    analysis: Analysis[Any]
    cytometry: Mapping[str, float] = field(default_factory=dict)
    """The measured share of each class in it, if any were measured."""


@dataclass(frozen=True)
class Lesson:
    """What one candidate is fitted to. Any validation data must come out of this."""

    inputs: Numbers
    """Samples × the shape of the candidate's view, in single precision."""
    targets: Ints
    """Indices below `class_count`. A class may be missing."""
    groups: Ints
    analyses: Sequence[Analysis[Any]]
    """For a candidate that augments its samples; otherwise there may be none."""
    class_count: int
    seed: int
    progress: Progress
    logs: Path | None = None
    """Where TensorBoard logs go, if they are wanted."""

    def subset(self, rows: Ints) -> Lesson:
        return replace(
            self,
            inputs=self.inputs[rows],
            targets=self.targets[rows],
            groups=self.groups[rows],
            analyses=[self.analyses[row] for row in rows] if self.analyses else (),
        )


class Fitted(Protocol):
    def logits(self, inputs: Numbers) -> Numbers:
        """Samples × classes; their softmax is the probabilities before calibration."""

    def onnx(self) -> bytes:
        """The same function, from the float32 input `inputs` to the output `logits`."""


@dataclass(frozen=True)
class Candidate:
    """One method: a view of the analyses, and a way to fit a classifier to it."""

    name: str
    view: View
    fit: Callable[[Lesson], Fitted]
    gate_view: View
    """The view in which a sample unlike every class is recognised: (2, features) for each sample,
    the values and their variances."""
    slow: bool = False
    """A slow one is scored on one held-out split, and that fit is kept."""
    cautions: tuple[str, ...] = ()
    """Sentences for the card of a model that uses it."""


class UnlikeAnyError(Exception):
    """The sample lacks what a view describes, so it is unknown. The message is a sentence."""
