"""The texture candidate's last step: logistic regression on a tile's traits and textures."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.colonies.grading.heads import NEVER, Trial, as_onnx, standardising
from cellwarden.colonies.grading.lessons import Course
from cellwarden.colonies.grading.tiles import FEATURES

_C = (0.1, 1.0, 0.01)
"""In the order of preference among equals."""
_FEATURE_WEIGHT = 4
"""The three features are known to matter, so their weights are held back less than a texture's."""
_GRAPH = """
linear (float[N, D] inputs) => (float[N, K] logits) {
    centred = Sub (inputs, means)
    logits = Gemm (centred, weights, intercepts)
}
"""


@dataclass(frozen=True)
class Linear:
    means: Floats
    weights: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, inputs: Numbers, targets: Ints, *, class_count: int, c: float) -> Linear:
        means, factors = standardising(inputs)
        factors[: len(FEATURES)] *= _FEATURE_WEIGHT
        found = LogisticRegression(
            alpha=1 / c, class_weight="balanced", solver="newton-cg", tol=1e-3
        )
        found.fit((inputs - means) * factors, targets)
        weights, intercepts = np.zeros((class_count, len(means))), np.full(class_count, NEVER)
        intercepts[found.classes_] = 0
        # Two classes have one set of weights, which is the second's.
        fitted = found.classes_[-len(found.coef_) :]
        weights[fitted], intercepts[fitted] = found.coef_ * factors, found.intercept_
        return cls(means, weights.T, intercepts)

    def logits(self, inputs: Numbers) -> Floats:
        logits: Floats = (inputs - self.means) @ self.weights + self.intercepts
        return logits

    def onnx(self) -> bytes:
        return as_onnx(_GRAPH, {name: own.astype(np.float32) for name, own in vars(self).items()})


def search(course: Course, inputs: Numbers) -> tuple[float, Trial]:
    """The best C by F-measure."""
    fit = partial(Linear.fit, class_count=course.class_count)
    trials = {c: Trial.of(course, inputs, partial(fit, c=c)) for c in _C}
    return max(trials.items(), key=lambda item: item[1].f_measure)
