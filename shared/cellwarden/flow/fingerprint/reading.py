"""Adds the embedding and the distance from the classes to a trained network."""

from __future__ import annotations

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor, nn

from cellwarden.arrays import Numbers
from cellwarden.flow.fingerprint.network import FEATURES, Classifier
from cellwarden.learning.networks import Network

_RIDGE = 0.02


class Describing(nn.Module):
    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, inputs: Tensor) -> Tensor:
        return self.classifier.describe(inputs)


class Reading(Describing):
    """From tiles to the columns that `placing` names."""

    def __init__(self, classifier: Classifier, features: Numbers, weights: Numbers) -> None:
        """`weights` says how much each described particle belongs to each class."""
        super().__init__(classifier)
        weights = weights / weights.sum(axis=0)
        means = weights.T @ features
        scatter = (features.T * weights.mean(axis=1)) @ features - means.T @ means / len(means)
        scatter += _RIDGE * np.diag(scatter.diagonal() + 1e-3 * scatter.diagonal().mean() + 1e-9)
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
        features = super().forward(inputs)
        squares = ((features @ self.whitening)[:, None] - self.centres).square().sum(dim=2)
        distance = (squares / self.usual).amin(dim=1, keepdim=True).sqrt()
        last = features[:, -FEATURES:]
        return torch.cat([self.classifier.head(last), last @ self.plane - self.origin, distance], 1)


def _plane(means: Numbers, scatter: Numbers) -> Numbers:
    """Fisher's two best directions. With two classes, the second is their widest variation."""
    between = np.cov(means.T, bias=True) + 1e-3 * scatter @ scatter / np.trace(scatter)
    directions: Numbers = eigh(between, scatter)[1][:, :-3:-1]
    return directions * np.where((means[0] - means.mean(axis=0)) @ directions > 0, -1, 1)


def completed(network: Network, tiles: Numbers, compositions: Numbers) -> Network:
    """`compositions` are those of the controls from which the training's tiles came."""
    classifier = network.module
    assert isinstance(classifier, Classifier)
    features = Network(Describing(classifier), network.input_shape, ()).logits(tiles)
    with torch.no_grad():
        densities = classifier.head(torch.from_numpy(features[:, -FEATURES:])).softmax(dim=1)
    weights = memberships(densities.numpy(), compositions) + 1e-9
    reading = Reading(classifier, features.astype(np.float64), weights).eval()
    return Network(reading, network.input_shape, network.curve)


def memberships(densities: Numbers, compositions: Numbers) -> Numbers:
    """The chance that a particle is of each class, given its look and its control."""
    joint = (densities + 1e-6) * compositions
    chances: Numbers = joint / joint.sum(axis=1, keepdims=True)
    return chances
