"""Which of the lattice's sites is which of the plan's drops, and whether this is the right lid.

Each quarter turn and each shift by whole sites is a pose. Each pose is held three times: for this
lid, for this lid damaged and with its outer marks wiped, and for another lid of the plan. One more
hypothesis stands for any other pattern. A drop can be lost but cannot appear, so a drop where none
was seeded weighs far more than an empty site.
"""

import math
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from cellwarden.arrays import Numbers
from cellwarden.printing.pattern import Pattern
from cellwarden.printing.registration.lattice import Lattice

_SEEDED, _UNSURE, _DAMAGED, _WIPED, _STRAY, _ANY = 0.75, 0.3, 0.5, 0.1, 0.002, 0.4
"""The chance of seeing a drop at each kind of site."""
_PRIORS = (0.9, 0.001, 0.1)
_STRANGER_PRIOR = 0.01
_USUAL_SHIFT_MM, _FARTHEST_SHIFT_MM, _UNUSUAL = 13, 25, 0.05
_DENIED = 1e-9
"""For what the operator says is not so. Enough drops can still overrule them."""
_POSE_DOUBT, _LID_DOUBT, _REFUSAL = 1e-5, 2e-4, 0.999
_LEAST_INFORMATION, _ABSENCE_WEIGHT = 0.02, 0.1
_MM_A_LOOK = 40
"""Travel that takes as long as a picture."""


@dataclass(frozen=True)
class Pose:
    shift: complex
    quarter: complex

    def site(self, row: float, column: float) -> complex:
        return self.shift + self.quarter * complex(column, -row)


class Matching:
    def __init__(
        self,
        lattice: Lattice,
        holder_mm: complex,
        pattern: Pattern,
        seeded: Set[str],
        unsure: Set[str],
    ) -> None:
        self._lattice = lattice
        reach_mm = max(math.hypot(d.x_mm, d.y_mm) for d in pattern.drops) + _FARTHEST_SHIFT_MM
        span = math.ceil((reach_mm + abs(lattice.place_mm(0j) - holder_mm)) / pattern.pitch_mm)
        steps = np.arange(-span, span + 1)
        grid = (steps[:, None] + 1j * steps).ravel()
        self._sites = grid[abs(lattice.place_mm(grid) - holder_mm) <= reach_mm]
        self._index = {complex(site): index for index, site in enumerate(self._sites)}
        self._poses, shifts_mm = [], []
        for quarter in (1, 1j, -1, -1j):
            middle = Pose(0, quarter).site(*pattern.middle)
            shifts = grid - complex(math.floor(middle.real), math.floor(middle.imag))
            away_mm = abs(lattice.place_mm(shifts + middle) - holder_mm)
            near = away_mm <= _FARTHEST_SHIFT_MM
            self._poses += [Pose(complex(shift), quarter) for shift in shifts[near]]
            shifts_mm += list(away_mm[near])
        self._shifts_mm = np.array(shifts_mm)
        self._facing = np.array([1j * p.quarter for p in self._poses]) * np.exp(1j * lattice.turn)
        self._chances = self._tabulate(pattern, seeded, unsure)
        self._entropies = entr(self._chances) + entr(1 - self._chances)
        usual = np.where(self._shifts_mm <= _USUAL_SHIFT_MM, 1, _UNUSUAL)
        self._prior = np.append(np.outer(usual / usual.sum(), _PRIORS), _STRANGER_PRIOR)
        self._proven = np.append(np.tile([True, False, False], len(usual)), False)
        """The hypotheses that need no label read. A smaller grid could pass for a damaged lid."""
        self._pitch_mm = pattern.pitch_mm

    @property
    def pose(self) -> Pose:
        return self._poses[self._best()]

    def is_wrong_lid(self) -> bool:
        belief = self._belief()
        return bool(belief[-1] + belief[2::3].sum() > _REFUSAL)

    def doubts_lid(self) -> bool:
        return bool(self._belief()[~self._proven].sum() > _LID_DOUBT)

    def doubts_orientation(self) -> bool:
        quarter = self.pose.quarter
        turned = np.array([pose.quarter != quarter for pose in self._poses])
        return bool(self._by_pose()[turned].sum() > _POSE_DOUBT)

    def doubts_pose(self) -> bool:
        return bool(1 - self._by_pose().max() > _POSE_DOUBT)

    def vouch(self) -> None:
        """The operator has read the lid's label."""
        self._prior[2::3] *= _DENIED
        self._proven[1::3] = True

    def faces(self, way: complex, within_deg: float) -> None:
        self._deny((self._facing * way.conjugate()).real < math.cos(math.radians(within_deg)))

    def is_centred(self) -> None:
        self._deny(self._shifts_mm > self._pitch_mm / 2)

    def next_site(self) -> complex | None:
        """Where to look next, until there is no doubt or no look would lessen it."""
        if self.is_wrong_lid():
            return None
        site, poses = None, np.arange(len(self._prior)) // 3
        if self.doubts_lid():
            belief = self._belief()
            leading = self._proven & (poses == poses[(belief * self._proven).argmax()])
            site = self._most_telling(belief * (leading | ~self._proven), leading, True)
        if site is None and self.doubts_pose():
            best = self._best()
            seeded = self._chances[3 * best] > _STRAY
            site = self._most_telling(self._pose_belief(), poses == best, seeded)
        return site

    def _most_telling(
        self, belief: Numbers, leading: Numbers, allowed: Numbers | bool
    ) -> complex | None:
        """Of the leading hypotheses against the rest, for the time that the look takes."""
        weights = belief / np.where(leading, belief[leading].sum(), belief[~leading].sum()) / 2
        chance = (weights @ self._chances).clip(0, 1)
        information = entr(chance) + entr(1 - chance) - weights @ self._entropies
        lattice = self._lattice
        travel_mm = self._pitch_mm * abs(self._sites - lattice.last_site)
        merit = (
            allowed * (information > _LEAST_INFORMATION) * information / (travel_mm + _MM_A_LOOK)
        )
        ranked = (complex(self._sites[index]) for index in np.argsort(-merit) if merit[index])
        return next((s for s in ranked if s not in lattice.seen and lattice.can_see(s)), None)

    def _tabulate(self, pattern: Pattern, seeded: Set[str], unsure: Set[str]) -> Numbers:
        """The chance of seeing a drop, by hypothesis and site."""
        code = [drop for drop in pattern.drops if (drop.row, drop.column) in pattern.code_sites]
        coded = _SEEDED * len(code) / max(len(pattern.code_sites), 1)
        table = dict.fromkeys(pattern.code_sites, (_STRAY, _STRAY, coded))
        for drop in pattern.drops:
            own = _SEEDED if drop.name in seeded else _UNSURE if drop.name in unsure else _STRAY
            wiped = min(own, _DAMAGED if drop.solution else _WIPED)
            table[drop.row, drop.column] = (own, wiped, coded if drop in code else _SEEDED)
        chances = np.full((len(self._poses), len(self._sites) + 1, 3), _STRAY)
        values = np.array(list(table.values()))
        for row, pose in zip(chances, self._poses, strict=True):
            row[[self._index.get(pose.site(*site), -1) for site in table]] = values
        by_hypothesis = chances[:, :-1].transpose(0, 2, 1).reshape(-1, len(self._sites))
        return np.vstack([by_hypothesis, np.full(len(self._sites), _ANY)])

    def _deny(self, poses: Numbers) -> None:
        self._prior[:-1] *= np.repeat(np.where(poses, _DENIED, 1), 3)
        self._prior[:-1] /= self._prior[:-1].sum()

    def _belief(self, absence_weight: float = 1) -> Numbers:
        seen = {
            self._index[s]: is_there
            for s, is_there in self._lattice.seen.items()
            if s in self._index
        }
        chances, there = self._chances[:, list(seen)], list(seen.values())
        fit = np.where(there, np.log(chances), absence_weight * np.log1p(-chances)).sum(axis=1)
        belief = self._prior * np.exp((fit - fit.max()).clip(-300))
        return belief / belief.sum()

    def _pose_belief(self) -> Numbers:
        """Given that it is this lid. A whole edge can run off at once, so a gap proves little."""
        belief = self._belief(_ABSENCE_WEIGHT)
        belief[2::3] = belief[-1] = 0
        return belief / belief.sum()

    def _by_pose(self) -> Numbers:
        return self._pose_belief()[:-1].reshape(-1, 3).sum(axis=1)

    def _best(self) -> int:
        return int(self._by_pose().argmax())
