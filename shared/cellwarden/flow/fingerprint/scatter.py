"""Where each class lies among the features, and how its particles spread."""

import numpy as np

from cellwarden.arrays import Numbers

_RIDGE = 0.02


def class_scatter(features: Numbers, members: Numbers) -> tuple[Numbers, Numbers]:
    """The classes' means, and the mean of their covariances.

    `members` says how much each particle belongs to each class.
    """
    weights = members / members.sum(axis=0, dtype=np.float64)
    means = weights.T @ features
    scatter = (features.T * weights.mean(axis=1)) @ features - means.T @ means / len(means)
    scatter += _RIDGE * np.diag(scatter.diagonal() + 1e-3 * scatter.diagonal().mean() + 1e-9)
    return means, scatter
