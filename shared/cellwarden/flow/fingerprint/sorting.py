"""Sorts the particles of impure controls into their classes, before the network sees them.

Left to sort a control itself, the network would learn that run's focus and light.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.flow.fingerprint import calibrating, rings
from cellwarden.flow.fingerprint.controls import Material, evenly

_ROUNDS, _REGRESSED = 6, 3000
_RUN = 50
"""The fewest particles that show a run's own look."""
_USUAL_PARTICLES = 20
"""A run is taken to look usual with the weight of so many particles."""


class Sorted(NamedTuple):
    members: Numbers
    """Particles × classes, one-hot."""
    rings: Tensor
    """As `rings.measure` gives them, less what each run adds to all its classes."""


def sort(material: Material, seed: int) -> Sorted:
    """By turns: tell the classes by the rings, and take each run's own look out of the rings."""
    members = evenly(material.measured).astype(np.float32)
    levelled = measured = rings.measure(material.tiles, seed)
    if (members.max(axis=1) < 1).any():
        some = material.some(np.arange(len(members)), _REGRESSED, seed)
        weights = 1 / np.bincount(material.labels[some])[material.labels[some]]
        for _ in range(_ROUNDS):
            linear = rings.regress(levelled[:, some], members[some], weights)
            looks = linear(levelled[0]).softmax(dim=1).detach().numpy()
            chances = matched(looks, calibrating.compositions(material, looks), material.owners)
            members = np.eye(len(material.classes), dtype=np.float32)[chances.argmax(axis=1)]
            own = run_looks(measured[0].numpy(), members, material.owners)
            levelled = measured - torch.from_numpy(own).float()
    return Sorted(members, levelled)


def matched(looks: Numbers, compositions: Floats, owners: Ints) -> Floats:
    """Each particle's chance of each class, so that a control's add up to its composition.

    This is Sinkhorn's scaling. It holds even if a whole run looks more like one class.
    """
    chances = (looks + 1e-6) * compositions
    is_run = np.bincount(owners)[owners, None] >= _RUN
    for _ in range(50):
        sums = np.stack([np.bincount(owners, own) for own in chances.T], axis=1)
        chances *= np.where(is_run, compositions / (sums[owners] + 1e-12), 1)
        chances /= chances.sum(axis=1, keepdims=True)
    return chances


def run_looks(features: Numbers, members: Numbers, owners: Ints) -> Floats:
    """What each particle's run adds to its features, as a random effect beside its class."""
    runs = owners[:, None] == np.flatnonzero(np.bincount(owners) >= _RUN)
    design, count = np.hstack([members, runs], dtype=np.float64), members.shape[1]
    ridge = np.diag(np.repeat([1e-6, _USUAL_PARTICLES], [count, runs.shape[1]]))
    return runs @ np.linalg.solve(design.T @ design + ridge, design.T @ features)[count:]
