"""The paper's support vector machine on the cell peaks' centroids."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import onnx
from sklearn.svm import SVC

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.learning.contract import Lesson

_GRAPH = """
<ir_version: 10, opset_import: ["" : 20]>
svm (float[batch, 2, 2] inputs) => (float[batch, {classes}] logits) {{
    points = Cast <to = 11> (inputs)
    quadratic = Einsum <equation = "bpi,dij,bpj->bpd"> (points, forms, points)
    margins = Add (quadratic, intercepts)
    signs = Sign (margins)
    won = MatMul (signs, sides)
    half_won = Mul (won, half)
    votes = Add (half_won, start)
    lead = MatMul (margins, sides)
    short = Cast <to = 1> (lead)
    squashed = Softsign (short)
    tie_break = Mul (squashed, third)
    whole = Cast <to = 1> (votes)
    scores = Add (whole, tie_break)
    logits = ReduceMean <keepdims = 0> (scores, peak_axis)
}}
"""


def fit_svc(centroids: Numbers, targets: Ints) -> SVC:
    """Everything that the paper does not name is scikit-learn's default, and nothing is scaled."""
    return SVC(kernel="poly", degree=2, coef0=0).fit(*as_points(centroids, targets))


def as_points(centroids: Numbers, targets: Ints) -> tuple[Floats, Ints]:
    """One point for each cell peak, with its sample's class."""
    second = np.any(centroids[:, 1] != centroids[:, 0], axis=1)
    points = np.concatenate([centroids[:, 0], centroids[second, 1]], dtype=np.float64)
    return points, np.concatenate([targets, targets[second]])


@dataclass(frozen=True)
class CentroidSvm:
    """The SVC's duels between pairs of classes. With its kernel, each is xᵀQx + b.

    A class scores its wins, and less than a third more for its margins, as in scikit-learn. A
    sample with two cell peaks gets the mean of their scores.
    """

    forms: Floats
    """Duels × 2 × 2."""
    intercepts: Floats
    sides: Floats
    """Duels × classes: 1 for the class that a positive margin favours, −1 for the other."""

    @classmethod
    def fit(cls, lesson: Lesson) -> CentroidSvm:
        svc = fit_svc(lesson.inputs, lesson.targets)
        svc.decision_function_shape = "ovo"
        # The margins at four points fix the four coefficients.
        probed = svc.decision_function([[0, 0], [1, 0], [0, 1], [1, 1]]).reshape(4, -1)
        # With two classes, scikit-learn's positive margin favours the second.
        probed *= -1 if svc.classes_.size == 2 else 1
        first, second, both = probed[1:] - probed[0]
        mixed = (both - first - second) / 2
        winners, losers = np.transpose(list(combinations(svc.classes_, 2)))
        one_hot = np.eye(lesson.class_count)
        forms = np.array([[first, mixed], [mixed, second]]).transpose(2, 0, 1)
        return cls(forms, probed[0], one_hot[winners] - one_hot[losers])

    def logits(self, inputs: Numbers) -> Numbers:
        margins = np.einsum("bpi,dij,bpj->bpd", inputs, self.forms, inputs) + self.intercepts
        lead = margins @ self.sides
        scores = np.sign(margins) @ self.sides / 2 + self._start() + lead / (1 + np.abs(lead)) / 3
        return np.asarray(scores.mean(axis=1), np.float32)

    def onnx(self) -> bytes:
        model = onnx.parser.parse_model(_GRAPH.format(classes=self.sides.shape[1]))
        constants = {
            "forms": self.forms,
            "intercepts": self.intercepts,
            "sides": self.sides,
            "start": self._start(),
            "half": np.array(0.5),
            "third": np.array(1 / 3, np.float32),
            "peak_axis": np.array([1], np.int64),
        }
        for name, array in constants.items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        return bytes(model.SerializeToString())

    def _start(self) -> Floats:
        """Half of each class's duels; a class that was not there to fight can never win."""
        duels = np.abs(self.sides).sum(axis=0)
        return np.where(duels > 0, duels / 2, -1)
