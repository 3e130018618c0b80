"""Looks for a kind of particle that the references lack.

The evidence is what one more Gaussian adds to the log likelihood of the familiar mixture, once that
has followed the run as far as it may.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from cellwarden.arrays import Numbers
from cellwarden.flow.monitor.familiar import Familiar
from cellwarden.flow.monitor.gaussians import Gaussians, normalised, terms

_STARTS = 8
_STEPS = 15
_PRIOR_WORTH = 100
"""Particles. A freer shape would fit chance clumps."""
_MOST_LOG_ODDS = 12
"""What one particle can count for, so that a few freaks are not a kind."""
_LARGEST_SHARE = 0.5


@dataclass(frozen=True)
class Newcomers:
    gain: float
    """In log likelihood. Chance alone gives some, so only other runs' gains give it a scale."""
    log_odds: Numbers
    """For each particle, that it is of the new kind."""


def newcomers(codes: Numbers, familiar: Familiar) -> Newcomers:
    products = terms(codes)
    mixture = familiar.following(codes, products)
    logs = mixture.logs(products)
    regions, known = normalised(logs + np.log(mixture.counts / mixture.counts.sum()))
    distances = -logs.max(axis=1) - mixture.log_volumes()[logs.argmax(axis=1)] / 2
    members = _starts(codes, distances)
    nearby = members.T @ regions / members.sum(axis=0)[:, None]
    prior = np.einsum("sk,kij->sij", nearby, mixture.covariances)
    for _ in range(_STEPS):
        added = Gaussians.of(members, products, prior, _PRIOR_WORTH)
        shares = (added.counts / len(codes)).clip(1e-4, _LARGEST_SHARE)
        log_odds = added.logs(products) - known[:, None] + logit(shares)
        members = expit(log_odds.clip(-40)).astype(np.float32)
    gains = (np.logaddexp(0, log_odds.clip(max=_MOST_LOG_ODDS)) + np.log1p(-shares)).sum(axis=0)
    return Newcomers(max(float(gains.max()), 0), log_odds[:, gains.argmax()])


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
