"""Looks for a kind of particle that the references lack.

The references' mixture is first let follow the run: its weights are free, which takes up a change
of mix, and all its means move together, which takes up most of a change of focus or lighting.
The evidence is what one more Gaussian then adds to the log likelihood.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from cellwarden.arrays import Numbers
from cellwarden.flow.monitor.gaussians import Gaussians, normalised, terms

_STARTS = 8
_STEPS = 15
_PRIOR_WORTH = 100
"""Particles. A freer shape would fit chance clumps."""
_MOST_LOG_ODDS = 8
"""What one particle can count for, so that a few freaks are not a kind."""
_LARGEST_SHARE = 0.5


@dataclass(frozen=True)
class Newcomers:
    gain: float
    """In log likelihood. Chance alone gives some, so only other runs' gains give it a scale."""
    log_odds: Numbers
    """For each particle, that it is of the new kind."""


def newcomers(codes: Numbers, familiar: Gaussians) -> Newcomers:
    products = terms(codes)
    familiar = _followed(familiar, codes, products)
    logs = familiar.logs(products)
    regions, known = normalised(logs + np.log(familiar.counts / familiar.counts.sum()))
    distances = -logs.max(axis=1) - familiar.log_volumes()[logs.argmax(axis=1)] / 2
    members = _starts(codes, distances)
    nearby = members.T @ regions / members.sum(axis=0)[:, None]
    prior = np.einsum("sk,kij->sij", nearby, familiar.covariances)
    for _ in range(_STEPS):
        added = Gaussians.of(members, products, prior, _PRIOR_WORTH)
        shares = (added.counts / len(codes)).clip(1e-4, _LARGEST_SHARE)
        log_odds = added.logs(products) - known[:, None] + logit(shares)
        members = expit(log_odds.clip(-40)).astype(np.float32)
    gains = (np.logaddexp(0, log_odds.clip(max=_MOST_LOG_ODDS)) + np.log1p(-shares)).sum(axis=0)
    return Newcomers(max(float(gains.max()), 0), log_odds[:, gains.argmax()])


def _followed(mixture: Gaussians, codes: Numbers, products: Numbers) -> Gaussians:
    precisions = np.linalg.inv(mixture.covariances)
    for _ in range(2):
        mixture, logs = _reweighted(mixture, products)
        members, fits = normalised(logs + np.log(mixture.counts))
        # The strangest tenth has no say, or newcomers would draw the mixture towards themselves.
        members *= (fits >= np.quantile(fits, 0.1))[:, None]
        counts = members.sum(axis=0)
        pull = np.einsum(
            "kij,kj->i", precisions, members.T @ codes - counts[:, None] * mixture.means
        )
        shift = np.linalg.solve(np.einsum("k,kij->ij", counts, precisions), pull)
        mixture = replace(mixture, means=mixture.means + shift)
    return _reweighted(mixture, products)[0]


def _reweighted(mixture: Gaussians, products: Numbers) -> tuple[Gaussians, Numbers]:
    logs = mixture.logs(products)
    densities, counts = normalised(logs)[0], mixture.counts.astype(np.float32)
    for _ in range(5):
        counts = counts * (1 / (densities @ counts) @ densities) + 0.01
    return replace(mixture, counts=counts), logs


def _starts(codes: Numbers, distances: Numbers) -> Numbers:
    """Particles × starts: groups of neighbours that lie far out in their regions."""
    odd = np.argsort(-distances)[: len(codes) // 8]
    size = max(len(codes) // 80, 8)
    groups = odd[np.argpartition(cdist(codes[odd], codes[odd]), size, axis=1)[:, :size]]
    oddness = distances[groups].mean(axis=1)
    members = np.zeros((len(codes), _STARTS), np.float32)
    for start in members.T:
        start[groups[oddness.argmax()]] = 1
        oddness[start[groups].sum(axis=1) > size // 8] = -np.inf
    return members
