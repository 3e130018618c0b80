"""Finds the kinds of sample that one label joins."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Ints

_MOST = 4
_LEAST_SAMPLES = 4


@dataclass(frozen=True)
class Clusters:
    """What it takes to cut a class in two."""

    clear: float = 0.75
    """The share of the variance that a cut must remove. That of one Gaussian removes 2/π."""
    groups: int = 1
    """How many must lie on each side."""

    def split(self, points: Floats, member: Ints, groups: Ints) -> Ints:
        """Cut each class at the gaps along its longest axis, and number the new parts."""
        member = member.copy()
        for cloud in np.unique(member):
            parts = [np.flatnonzero(member == cloud)]
            while len(parts) < _MOST:
                found = (self._best_cut(points[rows], groups[rows]) for rows in parts)
                gains, cuts = zip(*found, strict=True)
                if not gains[best := int(np.argmax(gains))]:
                    break
                rows = parts.pop(best)
                parts += [rows[cuts[best]], np.delete(rows, cuts[best])]
                member[parts[-1]] = member.max() + 1
        return member

    def _best_cut(self, points: Floats, groups: Ints) -> tuple[float, Ints]:
        """The sum of squares that the best cut removes, and the rows on one side of it."""
        centred = points - points.mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        order = np.argsort(along)
        sizes = np.arange(_LEAST_SAMPLES, len(points) - _LEAST_SAMPLES + 1)
        if not sizes.size:
            return 0, order
        gains = np.cumsum(along[order])[sizes - 1] ** 2 * (1 / sizes + 1 / (len(points) - sizes))
        sides = np.split(order, [sizes[gains.argmax()]])
        clear = gains.max() > self.clear * (along @ along) and all(
            np.unique(groups[side]).size >= self.groups for side in sides
        )
        return float(gains.max() * clear), sides[0]
