"""The references' particles as a mixture, and the ways in which it may bend to a usual run.

Its weights are free, which takes up a change of mix. Its means may move all together, and along
the few modes in which they moved between the references, which takes up focus and lighting.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.monitor.gaussians import Gaussians, normalised, terms

_MODES = 5


@dataclass(frozen=True)
class Familiar:
    mixture: Gaussians
    modes: Numbers
    """Modes × regions × the codes' dimensions."""

    @classmethod
    def of(cls, mixture: Gaussians, runs: Sequence[Numbers]) -> Familiar:
        """The modes are principal components, on a scale where sampling noise is alike in all."""
        roots = np.linalg.cholesky(mixture.covariances / mixture.counts[:, None, None])
        moves = []
        for codes in runs:
            counts, pulls = _pulls(mixture, codes, mixture.memberships(terms(codes)))
            usual = mixture.counts / mixture.counts.sum() * len(codes)
            move = 2 * pulls / (counts + usual)[:, None] * np.sqrt(len(codes))
            moves.append(np.linalg.solve(roots, move[..., None]).ravel())
        axes = np.linalg.svd(moves, full_matrices=False).Vh[: min(_MODES, len(runs) - 1)]
        modes = np.einsum("kij,mkj->mki", roots, axes.reshape(-1, *mixture.means.shape))
        return cls(mixture, modes / np.linalg.norm(modes, axis=(1, 2), keepdims=True))

    def following(self, codes: Numbers, products: Numbers) -> Gaussians:
        """The mixture as it fits a run best. `products` are the codes' terms."""
        mixture, (regions, dimensions) = self.mixture, self.mixture.means.shape
        together = np.eye(dimensions)[:, None].repeat(regions, axis=1)
        ways = np.concatenate([together, self.modes])
        weighed = np.einsum("kij,mkj->mki", np.linalg.inv(mixture.covariances), ways)
        for _ in range(3):
            mixture, logs = _reweighted(mixture, products)
            members, fits = normalised(logs + np.log(mixture.counts))
            # The strangest tenth has no say, or newcomers would draw the mixture to themselves.
            members *= (fits >= np.quantile(fits, 0.1))[:, None]
            counts, pulls = _pulls(mixture, codes, members)
            information = np.tensordot(weighed * counts[:, None], ways, ([1, 2], [1, 2]))
            steps = np.linalg.solve(information + np.eye(len(ways)), np.tensordot(weighed, pulls))
            mixture = replace(mixture, means=mixture.means + np.tensordot(steps, ways, 1))
        return _reweighted(mixture, products)[0]


def _pulls(mixture: Gaussians, codes: Numbers, members: Numbers) -> tuple[Numbers, Numbers]:
    """Each region's count, and the sum of its members' differences from its mean."""
    counts = members.sum(axis=0)
    return counts, members.T @ codes - counts[:, None] * mixture.means


def _reweighted(mixture: Gaussians, products: Numbers) -> tuple[Gaussians, Numbers]:
    logs = mixture.logs(products)
    densities, counts = normalised(logs)[0], mixture.counts.astype(np.float32)
    for _ in range(5):
        counts = counts * (1 / (densities @ counts) @ densities) + 0.01
    return replace(mixture, counts=counts), logs
