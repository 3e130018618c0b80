"""Classes as clouds in a few measured features, each measurement with its own uncertainty.

A sample is (2, features): the values and their variances. A cloud's density is Student's t, the
prediction of a Gaussian whose mean and covariance were estimated from few samples. A sample that
is less certain than is usual widens every cloud by its excess variance, so its probabilities are
flatter. Training and inference run the same ONNX graph.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx
from scipy.special import chdtri, fdtri, gammaln

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.learning.clusters import Clusters
from cellwarden.learning.contract import Lesson
from cellwarden.learning.runtime import Session

_OUTLIER_CHANCE = 1e-3
_WIDER_CHANCE = 0.01
_LEAST_TO_BE_WIDER = 4
_GRAPH = """
<ir_version: 10, opset_import: ["" : 20]>
discriminant (float[N, 2, D] inputs) => (float[N, C] logits, float[N, P] distances)
<int64 first = {0}, int64 second = {1}, int64[1] last = {-1}, int64[1] clouds = {1},
 float one = {1}, float half = {0.5}, float widest = {4}>
{
    values = Gather <axis = 1> (inputs, first)
    variances = Gather <axis = 1> (inputs, second)
    centred = Sub (values, origin)
    whitened = MatMul (centred, whitening)
    offsets = Sub (whitened, centres)
    squares = Mul (offsets, offsets)

    above = Sub (variances, usual_variances)
    excess = Relu (above)
    gains = Mul (whitening, whitening)
    widening = MatMul (excess, gains)
    spreads = Add (widening, one)

    # However uncertain a sample is, it must lie near some cloud to be known.
    capped = Min (spreads, widest)
    gate_terms = Div (squares, capped)
    gate_sums = ReduceSum <keepdims = 0> (gate_terms, last)
    distances = Transpose (gate_sums)

    terms = Div (squares, spreads)
    sums = ReduceSum (terms, last)
    ratios = Div (sums, freedom)
    bases = Add (ratios, one)
    log_bases = Log (bases)
    tails = Mul (log_bases, powers)
    log_spreads = Log (spreads)
    log_volumes = ReduceSum (log_spreads, last)
    thinning = Mul (log_volumes, half)
    losses = Add (tails, thinning)
    by_cloud = Sub (log_weights, losses)
    by_sample = Transpose <perm = [1, 0, 2]> (by_cloud)
    logits = ReduceLogSumExp <keepdims = 0> (by_sample, clouds)
}
"""


class Discriminant:
    def __init__(self, weights: dict[str, Floats], freedom: float) -> None:
        self.freedom = freedom
        """The degrees of freedom behind the least well known covariance."""
        model = onnx.ModelProto.FromString(_graph())
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(array.astype(np.float32), name)
            for name, array in weights.items()
        )
        self._onnx: bytes = model.SerializeToString()
        self._session = Session(self._onnx, optimise=False)

    def logits(self, inputs: Numbers) -> Numbers:
        return self._session.run("logits", inputs)

    def distances(self, inputs: Numbers) -> Numbers:
        """Samples × clouds: squared Mahalanobis distances."""
        return self._session.run("distances", inputs)

    def onnx(self) -> bytes:
        return self._onnx


def fit_discriminant(
    lesson: Lesson, *, pooling: float = np.inf, clusters: Clusters | None = None
) -> Discriminant:
    """One cloud for each class that is present, in their order, or one for each of its clusters.

    A cloud's covariance is its own, averaged with that of all clouds as if that came from
    `pooling` samples. Unless that is infinite, a clearly wider cloud keeps its own scale.
    """
    values, variances = lesson.inputs.astype(np.float64).transpose(1, 0, 2)
    features = values.shape[1]
    usual = np.median(variances, axis=0)
    classes, member = np.unique(lesson.targets, return_inverse=True)
    clouds = _estimate(values, variances, usual, member)
    if clusters:
        member = clusters.split(values @ _whitening(clouds.pooled), member, lesson.groups)
        if member.max() >= len(classes):
            classes = lesson.targets[np.unique(member, return_index=True)[1]]
            clouds = _estimate(values, variances, usual, member)
    scales = np.ones(len(classes))
    if np.isfinite(pooling) and (scales := _scales(clouds.distances, member)).max() > 1:
        centres = clouds.means[member]
        narrowed = centres + (values - centres) / np.sqrt(scales[member, None])
        clouds = _estimate(narrowed, variances, usual, member)

    own_freedom = np.maximum(clouds.counts - 1, 0)
    own_share = (1 / (own_freedom + pooling))[:, None, None]
    blend = (
        own_share * clouds.scatters + (1 - own_share * own_freedom[:, None, None]) * clouds.pooled
    )
    sizes = scales * (1 + 1 / clouds.counts)
    whitening = _whitening(_floored(blend, usual) * sizes[:, None, None])
    behind = np.minimum(own_freedom + pooling, own_freedom.sum())
    freedom = np.maximum(behind, 3)
    powers = (freedom + features) / 2
    log_weights = np.full((len(classes), lesson.class_count), -1e4)
    log_weights[np.arange(len(classes)), classes] = (
        np.log(np.bincount(member) + 1)
        + np.linalg.slogdet(whitening)[1]
        + gammaln(powers)
        - gammaln(freedom / 2)
        - features / 2 * np.log(freedom)
    )
    origin = values.mean(axis=0).astype(np.float32).astype(np.float64)
    weights = {
        "origin": origin,
        "whitening": whitening,
        "centres": (clouds.means - origin)[:, None] @ whitening,
        "usual_variances": usual,
        "freedom": freedom[:, None, None],
        "powers": powers[:, None, None],
        "log_weights": log_weights[:, None],
    }
    return Discriminant(weights, float(max(behind.min(), 2)))


@dataclass(frozen=True)
class _Clouds:
    counts: Floats
    means: Floats
    scatters: Floats
    pooled: Floats
    distances: Floats
    """Of each sample from its own cloud, by the pooled covariance."""


def _estimate(values: Floats, variances: Floats, usual: Floats, member: Ints) -> _Clouds:
    """Uncertain samples weigh less, and a wild one, such as a mislabelled tube, next to nothing."""
    belongs = member == np.arange(member.max() + 1)[:, None]
    means = np.array([np.median(values[rows], axis=0) for rows in belongs])
    excess = np.maximum(variances - usual, 0)
    far = chdtri(values.shape[1], _OUTLIER_CHANCE)
    # The first pass is wary enough that several wild samples cannot hide one another.
    residuals = values - means[member]
    spreads = np.quantile(residuals**2, 0.8, axis=0) + variances
    weights = np.minimum(1, 4 * far / (np.sum(residuals**2 / spreads, axis=1) + 1e-12)) ** 2
    for _ in range(3):
        shares = belongs * weights
        means = shares @ values / shares.sum(axis=1, keepdims=True)
        counts = np.maximum(shares.sum(axis=1), 1)
        residuals = values - means[member]
        scatters = np.array(
            [(residuals[rows].T * weights[rows]) @ residuals[rows] for rows in belongs]
        )
        freedom = float(np.sum(counts - 1))
        if freedom < 0.5:
            pooled = np.diag(values.var(axis=0) + usual)
            return _Clouds(counts, means, scatters, pooled, np.zeros(len(values)))
        pooled = _floored(_shrunk(scatters.sum(axis=0) / freedom, freedom), usual)
        whitening = _whitening(pooled)
        widened = 1 + excess @ whitening**2
        distances = np.sum((residuals @ whitening) ** 2 / widened, axis=1)
        weights = np.minimum(1, far / (distances + 1e-12)) ** 2 / widened.mean(axis=1)
    return _Clouds(counts, means, scatters, pooled, distances)


def _scales(distances: Floats, member: Ints) -> Floats:
    """Each cloud's variance as a multiple of the others', where an F test finds it larger."""
    own = [distances[member == cloud] for cloud in range(member.max() + 1)]
    sums = np.array([np.minimum(d, 6 * np.median(d)).sum() for d in own])
    freedom = np.bincount(member) - 1
    rest = np.maximum(freedom.sum() - freedom, 1)
    ratios = sums / np.maximum(freedom, 1) / np.maximum((sums.sum() - sums) / rest, 0.1)
    live = max(float(sums.sum() / freedom.sum().clip(1)), 1)
    wider = ratios > fdtri(live * freedom, live * rest, 1 - _WIDER_CHANCE)
    return np.where(wider & (np.minimum(freedom, rest) + 1 >= _LEAST_TO_BE_WIDER), ratios, 1)


def _shrunk(covariance: Floats, freedom: float) -> Floats:
    """Correlations shrink toward zero by as much as they are uncertain (Schäfer and Strimmer)."""
    deviations = np.sqrt(np.diag(covariance)) + 1e-150
    apart = ~np.eye(len(covariance), dtype=bool)
    squared = (covariance / np.outer(deviations, deviations))[apart] ** 2
    # A few samples can show a perfect correlation by chance, so its variance never falls to zero.
    doubt = np.sum((1 - squared) ** 2 + 1 / freedom) / freedom
    shrunk: Floats = covariance * (1 - apart * min(1, doubt / (squared.sum() + 1e-12)))
    return shrunk


def _floored(covariances: Floats, variances: Floats) -> Floats:
    """No direction is tighter than one measurement's own uncertainty."""
    scales = np.sqrt(np.outer(variances, variances))
    sizes, axes = np.linalg.eigh(covariances / scales)
    floored: Floats = (axes * np.maximum(sizes, 1)[..., None, :]) @ axes.mT * scales
    return floored


def _whitening(covariances: Floats) -> Floats:
    """Triangular, so that an uncertain late feature does not blur the earlier ones."""
    whitening: Floats = np.linalg.inv(np.linalg.cholesky(covariances)).mT
    return whitening


@cache
def _graph() -> bytes:
    graph: bytes = onnx.parser.parse_model(_GRAPH).SerializeToString()
    return graph
