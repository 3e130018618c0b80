"""What the two candidates share: tuning in three folds, and their form as ONNX."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import onnx

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.colonies.grading.lessons import Course
from cellwarden.learning.concordance import f_measures

NEVER = -1e3
"""The logit of a class that was not there to be learned."""


class Head(Protocol):
    def logits(self, inputs: Numbers) -> Floats: ...


@dataclass(frozen=True)
class Trial:
    """Each tile's logits from a fit without its fold."""

    logits: Floats
    targets: Ints

    @classmethod
    def of(cls, course: Course, inputs: Numbers, fit: Callable[[Numbers, Ints], Head]) -> Trial:
        logits = np.zeros((len(inputs), course.class_count))
        for rows, held in course.folds:
            # With nothing to tell apart, the held-out tiles stay undecided.
            if np.unique(course.targets[rows]).size > 1:
                logits[held] = fit(inputs[rows], course.targets[rows]).logits(inputs[held])
        return cls(logits, course.targets)

    @property
    def f_measure(self) -> float:
        """The classes' mean."""
        pairs = zip(self.targets.tolist(), self.logits.argmax(axis=1).tolist(), strict=True)
        return float(np.mean(list(f_measures(list(pairs)).values())))


def standardising(inputs: Numbers) -> tuple[Floats, Floats]:
    """The means, and the factors that make each deviation 1, or a constant column 0."""
    deviations = inputs.std(axis=0, dtype=np.float64)
    return inputs.mean(axis=0, dtype=np.float64), (deviations > 1e-6) / np.maximum(deviations, 1e-6)


def as_onnx(graph: str, weights: Mapping[str, Numbers]) -> bytes:
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 20]> {graph}')
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in weights.items()
    )
    return bytes(model.SerializeToString())
