"""Kernel ridge regression that learns which directions of its features matter.

The kernel is 1 / (1 + r²/2) on a few hundred centres, plus a linear part. The distance r first
weighs each feature by how well it alone explains the targets. Each further stage stretches the
directions along which the last fit changes most, by the mean outer product of its gradients.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx
from scipy.linalg import solve_triangular

from cellwarden.arrays import Floats

STAGES = 4
RIDGES = (10, 3, 1, 0.3, 0.1, 0.03, 0.01)
_RIDGE_FOR_GRADIENTS = 0.3
_MOST_CENTRES = 256
_GRAPH = """
<ir_version: 10, opset_import: ["" : 20]>
kernel (float[N, D] inputs) => (float[N, K] outputs)
<int64[1] last = {-1}, float half = {0.5}>
{
    points = MatMul (inputs, projection)
    products = MatMul (points, centres)
    squares = ReduceSumSquare (points, last)
    halves = Mul (squares, half)
    sums = Add (halves, offsets)
    spans = Sub (sums, products)
    nearness = Reciprocal (spans)
    terms = Concat <axis = 1> (nearness, points)
    outputs = Gemm (terms, weights, means)
}
"""


@dataclass(frozen=True)
class Kernel:
    """One stage, solved for every ridge at once."""

    projection: Floats
    centres: Floats
    means: Floats
    basis: Floats
    """Terms × axes along which the least-squares problem is diagonal."""
    sizes: Floats
    moments: Floats

    @classmethod
    def fit(cls, inputs: Floats, targets: Floats, projection: Floats, seed: int) -> Kernel:
        spread = np.sqrt(np.square(inputs @ projection).sum(axis=1).mean())
        projection = projection / (spread or 1)
        points, means = inputs @ projection, targets.mean(axis=0)
        centres = np.random.default_rng(seed).permutation(points)[:_MOST_CENTRES]
        count = len(centres)
        prior = np.linalg.cholesky(_nearness(centres, centres) + 1e-4 * np.eye(count))
        whitening = np.eye(count + points.shape[1])
        whitening[:count, :count] = solve_triangular(prior, np.eye(count), lower=True).T
        design = np.hstack([_nearness(points, centres), points]) @ whitening
        sizes, axes = np.linalg.eigh(design.T @ design)
        moments = axes.T @ (design.T @ (targets - means))
        return cls(projection, centres, means, whitening @ axes, sizes, moments)

    def weights(self, ridge: float) -> Floats:
        return self.basis @ (self.moments / (self.sizes + ridge)[:, None])

    def predict(self, inputs: Floats) -> Floats:
        """`RIDGES` × samples × targets."""
        points = inputs @ self.projection
        terms = np.hstack([_nearness(points, self.centres), points])
        return np.array([terms @ self.weights(ridge) + self.means for ridge in RIDGES])

    def stretched(self, inputs: Floats) -> Floats:
        """The next stage's projection."""
        points, outer = inputs @ self.projection, np.zeros((inputs.shape[1],) * 2)
        slopes = _nearness(points, self.centres) ** 2
        for own in self.weights(_RIDGE_FOR_GRADIENTS).T:
            near, linear = np.split(own, [len(self.centres)])
            pulls = slopes * near
            gradients = pulls @ self.centres - pulls.sum(axis=1)[:, None] * points + linear
            gradients = gradients @ self.projection.T
            outer += gradients.T @ gradients
        sizes, axes = np.linalg.eigh(outer)
        projection: Floats = axes * np.maximum(sizes, 0) ** 0.25
        return projection

    def onnx(self, ridge: float, widening: Floats) -> onnx.ModelProto:
        """`widening` turns the file's inputs into those that were fitted."""
        arrays = {
            "projection": widening @ self.projection,
            "centres": self.centres.T,
            "offsets": 1 + np.square(self.centres).sum(axis=1) / 2,
            "weights": self.weights(ridge),
            "means": self.means,
        }
        model = onnx.ModelProto.FromString(_graph())
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(array.astype(np.float32), name)
            for name, array in arrays.items()
        )
        return model


def stages(inputs: Floats, targets: Floats, seed: int) -> Iterator[Kernel]:
    """`inputs` are standardised."""
    centred = targets - targets.mean(axis=0)
    relevance = np.linalg.norm(inputs.T @ centred, axis=1)
    projection = np.diag(relevance + 0.1 * relevance.max() + 1e-9)
    for _ in range(STAGES):
        yield (kernel := Kernel.fit(inputs, targets, projection, seed))
        projection = kernel.stretched(inputs)


def _nearness(points: Floats, centres: Floats) -> Floats:
    halves = [np.square(own).sum(axis=1) / 2 for own in (points, centres)]
    nearness: Floats = 1 / (1 + halves[0][:, None] + halves[1] - points @ centres.T)
    return nearness


@cache
def _graph() -> bytes:
    graph: bytes = onnx.parser.parse_model(_GRAPH).SerializeToString()
    return graph
