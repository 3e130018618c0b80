"""Adds the embedding and the distance from the classes to a trained network."""

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor, nn

from cellwarden.arrays import Numbers
from cellwarden.flow.fingerprint.network import FEATURES, Classifier
from cellwarden.flow.fingerprint.rings import Rings
from cellwarden.flow.fingerprint.scatter import class_scatter
from cellwarden.learning.networks import Network
from cellwarden.learning.runtime import log_softmax

_OF_RINGS = 0.3
"""Their share of the logits. A discriminant is surer of itself than it should be."""


class Describing(nn.Module):
    """From tiles to the classes' logits, and then all the features."""

    def __init__(self, classifier: Classifier, rings: Rings, linear: nn.Linear) -> None:
        super().__init__()
        self.classifier, self.rings, self.linear = classifier, rings, linear

    def forward(self, inputs: Tensor) -> Tensor:
        learned, rings = self.classifier.describe(inputs), self.rings(inputs)
        logits = (1 - _OF_RINGS) * self.classifier.head(learned[:, -FEATURES:])
        logits = logits + _OF_RINGS * self.linear(rings)
        return torch.cat([logits, rings, learned], dim=1)


class Reading(nn.Module):
    """From tiles to the columns that `placing` names."""

    def __init__(self, describing: Describing, features: Numbers, weights: Numbers) -> None:
        """`weights` says how much each described particle belongs to each class."""
        super().__init__()
        self.describing = describing
        weights = weights / weights.sum(axis=0)
        means, scatter = class_scatter(features, weights)
        whitening = np.linalg.inv(np.linalg.cholesky(scatter)).T
        white, centres = features @ whitening, means @ whitening
        squares = (white**2).sum(axis=1)[:, None] - 2 * white @ centres.T + (centres**2).sum(axis=1)
        # Each class is measured by its own spread, so that all lose a like share as unknown.
        usual = np.exp((weights * np.log(np.maximum(squares, 1e-6))).sum(axis=0))
        last = slice(-FEATURES, None)
        plane = _plane(means[:, last], scatter[last, last])
        origin = means[:, last].mean(axis=0) @ plane
        self.whitening, self.centres, self.usual, self.plane, self.origin = (
            torch.tensor(array, dtype=torch.float32)
            for array in (whitening, centres, usual, plane, origin)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        described, count = self.describing(inputs), len(self.centres)
        logits, features = described[:, :count], described[:, count:]
        squares = ((features @ self.whitening)[:, None] - self.centres).square().sum(dim=2)
        distance = (squares / self.usual).amin(dim=1, keepdim=True).sqrt()
        return torch.cat([logits, features[:, -FEATURES:] @ self.plane - self.origin, distance], 1)


def _plane(means: Numbers, scatter: Numbers) -> Numbers:
    """Fisher's two best directions. With two classes, the second is their widest variation."""
    between = np.cov(means.T, bias=True) + 1e-3 * scatter @ scatter / np.trace(scatter)
    directions: Numbers = eigh(between, scatter)[1][:, :-3:-1]
    return directions * np.where((means[0] - means.mean(axis=0)) @ directions > 0, -1, 1)


def completed(describing: Describing, tiles: Numbers, compositions: Numbers) -> nn.Module:
    """`compositions` are those of the controls from which the training's tiles came."""
    described = Network(describing.eval(), (), ()).logits(tiles).astype(np.float64)
    logits, features = np.split(described, [compositions.shape[1]], axis=1)
    weights = memberships(np.exp(log_softmax(logits)), compositions) + 1e-9
    return Reading(describing, features, weights).eval()


def memberships(densities: Numbers, compositions: Numbers) -> Numbers:
    """The chance that a particle is of each class, given its look and its control."""
    joint = (densities + 1e-6) * compositions
    chances: Numbers = joint / joint.sum(axis=1, keepdims=True)
    return chances
