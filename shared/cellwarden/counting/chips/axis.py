"""Fits the rows of a chip, or its columns, to where the cells are."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.counting.chips.grid import Cuts

_MAX_SLOPE = np.tan(np.radians(5))
_LANE = 0.06
"""The width of a cut, in pitches."""
_CLEAN = 0.3
"""The most that may lie on the cuts, as a share of what cells strewn evenly would put there."""
_HARMONICS = np.arange(1, 9)
_PENALTY = np.exp(-0.5 * (2 * np.pi * 0.06 * _HARMONICS) ** 2) * 0.3 + 0.5 * (_HARMONICS == 1)
"""The cosine series of what a cell costs by its distance from a cut: a broad hill, which puts the
spots in the middle, and a narrow one, which keeps the cuts off stray cells."""
_PHASES = np.arange(96) / 96


@dataclass(frozen=True)
class Axis:
    """Weighted points, seen along one side of the image."""

    along: Floats
    across: Floats
    weights: Floats
    """They add up to 1."""
    length: int
    breadth: int
    usual_pitch: float

    @cached_property
    def _slope(self) -> float:
        """The tilt at which the points pile up most sharply."""
        step = self.usual_pitch / 16
        steps = np.arange(1, _MAX_SLOPE * self.breadth / step) * step / self.breadth
        slopes = np.concatenate([[0], steps, -steps])
        along, across = (self.along + self.breadth) / step, self.across / step

        def sharpness(slope: float) -> float:
            piles = np.bincount((along + slope * across).astype(np.intp), self.weights)
            return float((np.convolve(piles, [1, 3, 4, 3, 1]) ** 2).sum())

        return float(max(slopes, key=sharpness))

    def span(self) -> float:
        places = self.along + self._slope * self.across
        low, high = np.quantile(places, [0.01, 0.99], weights=self.weights, method="inverted_cdf")
        return float(high - low)

    def lattice(self, shortest: float, longest: float) -> Cuts | None:
        """The cheapest cuts with a pitch in this range, around all occupied lines, if clean."""
        if longest <= shortest:
            return None
        fits = [self._cheapest(slope, shortest, longest) for slope in {0.0, self._slope}]
        priced = [(self.cost(cuts) + 0.003 * bool(cuts.slope), cuts) for cuts in fits if cuts]
        if not priced:
            return None
        cuts = min(priced, key=lambda pair: pair[0])[1]
        first = int(np.floor(self.place(cuts).min()))
        cuts = replace(cuts, start=cuts.start + first * cuts.pitch)
        shares = np.bincount(self.place(cuts).astype(np.intp), self.weights)
        # A label or a speck in the margin is much less than a row of spots.
        lines = np.flatnonzero(shares > 0.3 * (shares @ shares))
        start = cuts.start + lines[0] * cuts.pitch
        cuts = replace(cuts, count=int(lines[-1] - lines[0] + 1), start=float(start))
        return cuts if self.is_clean(cuts) else None

    def lattice_like(self, other: Cuts) -> Cuts | None:
        """A lone line of spots has no pitch of its own, so it takes the other direction's."""
        return self.lattice(0.97 * other.pitch, 1.03 * other.pitch)

    def _cheapest(self, slope: float, shortest: float, longest: float) -> Cuts | None:
        # The cost of every pitch and phase follows from one Fourier transform of the profile.
        origin = _MAX_SLOPE * self.breadth
        places = 2 * (self.along + slope * self.across + origin)
        profile = np.bincount(np.rint(places).astype(np.intp), self.weights)
        size = 1 << (32 * len(profile)).bit_length()
        waves = np.arange(np.ceil(size / 2 / longest), size / 2 / shortest).astype(np.intp)
        if not len(waves):
            return None
        terms = np.fft.fft(profile, size)[waves[:, None] * _HARMONICS % size] * _PENALTY
        costs = (terms @ np.exp(2j * np.pi * _HARMONICS[:, None] * _PHASES)).real
        wave, phase = np.unravel_index(costs.argmin(), costs.shape)
        pitch = float(size / 2 / waves[wave])
        return Cuts(1, float(_PHASES[phase] * pitch - origin), pitch, slope)

    def polished(self, cuts: Cuts) -> Cuts:
        """Nudged into the middle of the lanes, which a few broad spots place only roughly."""
        places = self.place(cuts)
        near = np.abs(places - np.rint(places)) < 0.25
        places, weights = places[near], self.weights[near]
        middle, across = cuts.count / 2, self.across[near] / self.breadth - 0.5
        # A shift, a stretch and a tilt, each in pitches at the chip's edge.
        moves = np.stack([np.ones(len(places)), places / middle - 1, 2 * across])

        def cost(nudge: Floats) -> float:
            moved = places + nudge @ moves
            closeness = np.exp(-0.5 * ((moved - np.rint(moved)) / (0.7 * _LANE)) ** 2)
            return float(weights @ closeness + 0.02 * nudge @ nudge)

        nudge = np.zeros(3)
        for step in (0.03, 0.03, 0.02, 0.02, 0.01, 0.01, 0.005, 0.005):
            for way in step * np.eye(3):
                nudge = min((nudge, nudge + way, nudge - way), key=cost)
        shift, stretch, tilt = nudge.tolist()
        pitch = cuts.pitch / (1 + stretch / middle)
        start = cuts.start - (shift - stretch - tilt) * pitch
        return Cuts(cuts.count, start, pitch, cuts.slope + 2 * tilt * pitch / self.breadth)

    def place(self, cuts: Cuts) -> Numbers:
        return cuts.place(self.along, self.across)

    def cost(self, cuts: Cuts) -> float:
        waves = np.cos(2 * np.pi * self.place(cuts)[:, None] * _HARMONICS)
        return float(self.weights @ waves @ _PENALTY)

    def crossing(self, cuts: Cuts) -> float:
        """What lies on the inner cuts: 1 for cells strewn evenly."""
        places = self.place(cuts)
        nearest = np.rint(places)
        on_cuts = (np.abs(places - nearest) < _LANE / 2) & (nearest > 0) & (nearest < cuts.count)
        return float(self.weights @ on_cuts / (_LANE * max(cuts.count - 1, 1) / cuts.count))

    def is_clean(self, cuts: Cuts) -> bool:
        return self.crossing(cuts) < _CLEAN and bool(self.shares(cuts).sum() > 0.8)

    def shares(self, cuts: Cuts) -> Floats:
        """The weight in each line."""
        return np.histogram(self.place(cuts), cuts.count, (0, cuts.count), weights=self.weights)[0]

    def occupied(self, cuts: Cuts) -> int:
        shares = self.shares(cuts)
        return int((shares > 0.1 * (shares @ shares)).sum())
