"""The paper's grader: an SVM with a Gaussian kernel on the three features."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.colonies.grading.heads import NEVER, Trial, as_onnx, standardising
from cellwarden.colonies.grading.lessons import Course

Setting = tuple[float, float]
"""The common logarithms of C and γ."""
SEARCHED_TILES = 900
"""As many as the paper has. An SVM's time grows with their square."""
_COARSE = tuple(product((-1, 0, 1, 2), (-2, -1, 0, 1)))
_USUAL = (0.5, -0.7)
_GRAPH = """
svm (float[N, 3] inputs) => (float[N, K] logits) <int64[1] last = {-1}, double two = {2}> {
    wide = Cast <to = 11> (inputs)
    centred = Sub (wide, means)
    points = Mul (centred, factors)
    products = MatMul (points, supports)
    doubled = Mul (products, two)
    squares = ReduceSumSquare (points, last)
    lengths = Add (squares, support_squares)
    exponents = Sub (doubled, lengths)
    nearness = Exp (exponents)
    sums = MatMul (nearness, weights)
    duels = Add (sums, intercepts)
    short = Cast <to = 1> (duels)
    square = Reshape (short, shape)
    logits = ReduceMin <keepdims = 0> (square, last)
}
"""


@dataclass(frozen=True)
class Svm:
    """A class's logit is its least margin against any other, so one that wins every duel wins."""

    means: Floats
    factors: Floats
    """They standardise the features, and hold √γ."""
    supports: Floats
    weights: Floats
    """Support vectors × classes × rivals."""
    intercepts: Floats

    @classmethod
    def fit(cls, features: Numbers, targets: Ints, *, class_count: int, setting: Setting) -> Svm:
        means, factors = standardising(features)
        factors *= 10 ** (setting[1] / 2)
        svc = SVC(C=10 ** setting[0], gamma=1, class_weight="balanced")
        svc.fit((features - means) * factors, targets)
        weights = np.zeros((len(svc.support_), class_count, class_count))
        intercepts = np.full((class_count, class_count), NEVER)
        intercepts[svc.classes_] = -NEVER
        owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
        # With two classes, scikit-learn's positive margin favours the second.
        sign = -1 if len(svc.classes_) == 2 else 1
        for duel, (i, j) in enumerate(combinations(range(len(svc.classes_)), 2)):
            first, second = svc.classes_[[i, j]]
            own = (owner == i) * svc.dual_coef_[j - 1] + (owner == j) * svc.dual_coef_[i]
            weights[:, first, second], weights[:, second, first] = sign * own, -sign * own
            intercepts[first, second] = sign * svc.intercept_[duel]
            intercepts[second, first] = -intercepts[first, second]
        return cls(means, factors, svc.support_vectors_, weights, intercepts)

    def logits(self, inputs: Numbers) -> Floats:
        squares = cdist((inputs - self.means) * self.factors, self.supports, "sqeuclidean")
        logits: Floats = (np.tensordot(np.exp(-squares), self.weights, 1) + self.intercepts).min(2)
        return logits

    def onnx(self) -> bytes:
        weights = {
            "means": self.means,
            "factors": self.factors,
            "supports": self.supports.T,
            "support_squares": np.square(self.supports).sum(axis=1),
            "weights": self.weights.reshape(len(self.supports), -1),
            "intercepts": self.intercepts.ravel(),
            "shape": np.array([0, *self.intercepts.shape], np.int64),
        }
        return as_onnx(_GRAPH, weights)


def try_out(course: Course, settings: Iterable[Setting]) -> dict[Setting, Trial]:
    fit = partial(Svm.fit, class_count=course.class_count)
    features = course.tiles.features
    return {own: Trial.of(course, features, partial(fit, setting=own)) for own in settings}


def best_of(trials: dict[Setting, Trial]) -> Setting:
    """By F-measure. Among equals, the one nearest the middle of the grid."""
    return max(trials, key=lambda s: (trials[s].f_measure, -np.hypot(*np.subtract(s, _USUAL))))


def search(course: Course) -> tuple[Setting, Trial]:
    """A grid of whole decades, then one of half decades around its best point."""
    trials = try_out(course, _COARSE)
    around = product(*((middle - 0.5, middle, middle + 0.5) for middle in best_of(trials)))
    trials |= try_out(course, [(c, gamma) for c, gamma in around if (c, gamma) not in trials])
    return (best := best_of(trials)), trials[best]
