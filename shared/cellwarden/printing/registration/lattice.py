"""The square lattice on which the drops lie, fitted to glimpses of their rims.

A site is a complex number with whole parts, counted from the first drop that was found. Which of
the plan's drops that is, and which way the rows run, is not known here.
"""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.printing.registration.eyes import Eyes
from cellwarden.printing.registration.rims import Arc

_ACROSS_MM, _ALONG_MM = 0.08, 0.2
"""How far one glimpse errs across the rim and along it, as drops vary in place, size and shape."""
_STRAY_MM = 0.35
"""A drop that has slid farther than this is left out of the fit."""
_WAYS = np.exp(2j * np.pi * np.arange(8) / 8)
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def spiral(centre: complex, step: float, count: int) -> Iterator[complex]:
    """Places that cover a growing disc evenly, each about `step` from its neighbours."""
    for turn in range(count):
        yield centre + cmath.rect(step * math.sqrt(turn / math.pi), turn * _GOLDEN_ANGLE)


class Lattice:
    def __init__(self, eyes: Eyes, pitch_mm: float, first: Arc) -> None:
        self._eyes, self._pitch_mm = eyes, pitch_mm
        self._sightings: list[tuple[complex, complex, complex]] = []
        self.radius_mm, self.turn = eyes.radius_mm, 0.0
        self._origin_mm = self.centre_mm(first)
        self.seen: dict[complex, bool] = {}
        """Whether each site that has been looked at has a drop."""
        self.last_site = 0j
        self.add(0j, first)

    def place_mm[Sites: (complex, Numbers)](self, site: Sites) -> Sites:
        return self._origin_mm + cmath.rect(self._pitch_mm, self.turn) * site

    def centre_mm(self, arc: Arc) -> complex:
        return arc.point + self.radius_mm * arc.inward

    def error_mm(self, sites: Numbers) -> Numbers:
        """The standard deviation of each one's place, in the direction that is known least."""
        return np.sqrt(self._variances(sites[:, None], _WAYS, of_rim=False).max(axis=1))

    def add(self, site: complex, arc: Arc) -> None:
        """One Gauss–Newton step for the origin, turn and radius, or a few at first."""
        self.seen[site] = True
        self._sightings.append((site, arc.point, arc.inward))
        sites, points, inward = np.array(self._sightings).T
        across = np.exp(1j * np.angle(inward))
        ways = np.array([across, 1j * across])
        along_mm = np.hypot(_ACROSS_MM, _ALONG_MM * abs(inward) ** 2)
        weights = 1 / np.array([np.full(len(sites), _ACROSS_MM), along_mm])
        prior = np.diag([0, 0, 1, (0.2 * self._eyes.radius_mm) ** -2])
        for _ in range(3 if len(sites) < 8 else 1):
            misses = points + self.radius_mm * inward - self.place_mm(sites)
            slopes = (self._slopes(sites, inward, ways) * weights[..., None]).reshape(-1, 4)
            pull = slopes.T @ ((misses * ways.conj()).real * weights).ravel()
            pull[3] += prior[3, 3] * (self._eyes.radius_mm - self.radius_mm)
            self._covariance = np.linalg.inv(slopes.T @ slopes + prior)
            x, y, turn, radius = self._covariance @ pull
            self._origin_mm += complex(x, y)
            self.turn, self.radius_mm = self.turn + turn, self.radius_mm + radius

    def can_see(self, site: complex) -> bool:
        return self._eyes.sees(self.place_mm(site))

    def look(
        self, site: complex, way: complex | None = None, *, learn: bool = True
    ) -> float | None:
        """How far the drop's rim is from where it should be; None if it has no drop.

        `way` leads from the drop's centre to the stretch of rim that is looked at.
        """
        way = way or self.best_way(site)
        centre, self.last_site = self.place_mm(site), site
        holds_drop = self._eyes.field_mm > 3 * self.radius_mm
        target = centre if holds_drop else centre + self.radius_mm * way
        arcs = self._eyes.look(target) if self._eyes.sees(target) else []
        arc = min(arcs, key=lambda arc: abs(self.centre_mm(arc) - centre), default=None)
        if arc is None or abs(miss := self.centre_mm(arc) - centre) > 0.7 * self.radius_mm:
            if learn:
                self.seen.setdefault(site, False)
            return None
        off_mm = abs(miss) if holds_drop else abs((miss * way.conjugate()).real)
        if learn:
            self.seen[site] = True
            expected_mm = math.sqrt(self._variances(np.array(site), np.array(way), of_rim=True))
            if off_mm < _STRAY_MM + 3 * expected_mm:
                self.add(site, arc)
        return off_mm

    def best_way(self, site: complex) -> complex:
        """The stretch of rim that would teach most, of those that will surely be in the picture."""
        spread_mm = np.sqrt(self._variances(np.array(site), _WAYS, of_rim=True))
        merit = np.where(spread_mm < 0.15 * self._eyes.field_mm, spread_mm, -spread_mm)
        ways = [complex(way) for way in _WAYS[np.argsort(-merit)]]
        centre = self.place_mm(site)
        return next(
            (way for way in ways if self._eyes.sees(centre + self.radius_mm * way)), ways[0]
        )

    def _slopes(self, sites: Numbers, inward: Numbers, ways: Numbers) -> Numbers:
        """How a point of a rim moves along `ways` with each of the four parameters."""
        arm = self.place_mm(sites) - self._origin_mm
        moves = np.broadcast_arrays(1, 1j, 1j * arm, -inward, ways)[:4]
        return (np.stack(moves, axis=-1) * ways.conj()[..., None]).real

    def _variances(self, sites: Numbers, ways: Numbers, *, of_rim: bool) -> Numbers:
        slopes = self._slopes(sites, -ways * of_rim, ways)
        return ((slopes @ self._covariance) * slopes).sum(axis=-1)
