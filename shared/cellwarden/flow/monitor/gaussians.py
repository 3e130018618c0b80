"""Mixtures of Gaussians, in a form in which each step of EM is one product of matrices."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers

_LEAST_VARIANCE = 0.05
"""Of codes whose spread is about 1. Finer detail is noise, and would only mislead the test."""
_STEPS = 40


def terms(points: Numbers) -> Numbers:
    """Points × the products of every two of (1, x₁, x₂, …). A log density is linear in them."""
    padded = np.hstack([np.ones((len(points), 1)), points], dtype=np.float32)
    rows, columns = np.triu_indices(padded.shape[1])
    products: Numbers = padded[:, rows] * padded[:, columns]
    return products


def normalised(logs: Numbers) -> tuple[Numbers, Numbers]:
    """Each row's softmax, and the logarithm of its sum."""
    top = logs.max(axis=1, keepdims=True)
    # Any smaller would be subnormal after a product or two, which is slow.
    powers = np.exp((logs - top).clip(-40))
    sums = powers.sum(axis=1, keepdims=True)
    return powers / sums, (top + np.log(sums))[:, 0]


@dataclass(frozen=True)
class Gaussians:
    counts: Numbers
    means: Numbers
    covariances: Numbers

    @classmethod
    def of(cls, members: Numbers, terms: Numbers, prior: Numbers, worth: float) -> Gaussians:
        """From points × memberships. Each covariance leans on a prior that is `worth` points."""
        side = prior.shape[-1] + 1
        rows, columns = np.triu_indices(side)
        moments = np.empty((members.shape[1], side, side))
        moments[:, rows, columns] = moments[:, columns, rows] = members.T @ terms
        counts = moments[:, 0, 0] + 1e-6
        means = moments[:, 0, 1:] / counts[:, None]
        scatter = moments[:, 1:, 1:] - moments[:, 1:, :1] * means[:, None]
        covariances = (scatter + worth * prior) / (counts + worth)[:, None, None]
        return cls(counts, means, covariances + _LEAST_VARIANCE * np.eye(side - 1))

    @classmethod
    def fitted(cls, points: Numbers, starts: Numbers) -> Gaussians:
        """By EM, with a Gaussian for each starting mean."""
        products, prior = terms(points), np.eye(points.shape[1]) / 2
        mixture = cls(np.ones(len(starts)), starts, np.stack([prior] * len(starts)))
        for _ in range(_STEPS):
            mixture = cls.of(mixture.memberships(products), products, prior, 5)
        return mixture

    def logs(self, terms: Numbers) -> Numbers:
        """Points × Gaussians: the log densities, less a constant."""
        count, dimensions = self.means.shape
        precisions = np.linalg.inv(self.covariances)
        pulls = np.einsum("kij,kj->ki", precisions, self.means)
        form = np.empty((count, dimensions + 1, dimensions + 1))
        form[:, 1:, 1:] = -precisions * (1 - np.eye(dimensions) / 2)
        form[:, 0, 1:] = pulls
        form[:, 0, 0] = -((pulls * self.means).sum(axis=1) + self.log_volumes()) / 2
        logs: Numbers = terms @ form[:, *np.triu_indices(dimensions + 1)].T.astype(np.float32)
        return logs

    def log_volumes(self) -> Numbers:
        volumes: Numbers = np.linalg.slogdet(self.covariances).logabsdet
        return volumes

    def memberships(self, terms: Numbers) -> Numbers:
        return normalised(self.logs(terms) + np.log(self.counts, dtype=np.float32))[0]
