"""Registration: find one drop, then the lattice, and then which drop is which."""

import cmath
import math
from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from cellwarden.errors import InputError
from cellwarden.printing.dialogue import SIDES
from cellwarden.printing.pattern import Pattern
from cellwarden.printing.registration.eyes import Eyes
from cellwarden.printing.registration.lattice import Lattice, spiral
from cellwarden.printing.registration.matching import Matching, Pose
from cellwarden.screens.plan import Drop

_MOST_SEARCHED, _MOST_LONE_DROPS, _MOST_PROBES = 150, 5, 150
_NEIGHBOURS_DEG = [quarter + turn for quarter in (0, 90, 180, 270) for turn in (0, 22, -22, 45)]
_ERROR_MM, _MOVED_MM = 0.033, 0.4


@dataclass(frozen=True)
class FoundLid:
    lattice: Lattice
    pose: Pose

    def place_mm(self, drop: Drop) -> complex:
        return self.lattice.place_mm(self.pose.site(drop.row, drop.column))

    def has(self, drop: Drop) -> bool:
        """It counts as missing only if neither side of it shows. Each look refines the fit."""
        lattice, site = self.lattice, self.pose.site(drop.row, drop.column)
        if not lattice.can_see(site):
            raise InputError(f"the camera cannot reach drop {drop.name}; centre the lid")
        way = lattice.best_way(site)
        return lattice.seen.get(site) or any(lattice.look(site, w) is not None for w in (way, -way))

    def lies_unmoved(self) -> bool:
        """By two drops far apart, each from two sides; a third stands in for a lost one."""
        lattice = self.lattice
        seen = [site for site, there in lattice.seen.items() if there]
        first = min(seen, key=lambda site: abs(site - lattice.last_site))
        sites = [first, *sorted(seen, key=lambda site: abs(abs(site - first) - 4))[:2]]
        still = 0
        for site in sites:
            misses = (lattice.look(site, way, learn=False) for way in (1, 1j))
            still += all(miss is not None and miss < _MOVED_MM for miss in misses)
            if still == 2:
                return True
        return False


def find_lid(eyes: Eyes, pattern: Pattern, seeded: Set[str], unsure: Set[str]) -> FoundLid:
    """`seeded` names the drops that should be there, and `unsure` those that may be.

    What the drops leave in doubt is asked of the operator. A wrong lid is an `InputError`.
    """
    vouched = False
    for centred in (False, True):
        lattice = _find_lattice(eyes, pattern, seeded)
        matching = Matching(lattice, eyes.holder_mm, pattern, seeded, unsure)
        if centred:
            matching.faces(SIDES["back"], 30)
            matching.is_centred()
        _probe(eyes, lattice, matching)
        if matching.doubts_lid():
            text = f"Its drops do not prove which lid this is. Does its label read {eyes.name}?"
            if not vouched and eyes.ask("identity", text, ("yes", "no")) == "no":
                raise _wrong_lid(eyes)
            vouched = True
            matching.vouch()
            _probe(eyes, lattice, matching)
            if matching.doubts_lid():
                raise InputError(f"the drops on the printer are not those of {eyes.name}")
        if matching.doubts_orientation() and not centred:
            text = "Its drops do not show which way round the lid is. Where is its label?"
            matching.faces(SIDES[eyes.ask("orientation", text, tuple(SIDES))], 60)
            _probe(eyes, lattice, matching)
        if not matching.doubts_pose():
            return _sharpened(FoundLid(lattice, matching.pose), pattern, seeded)
        if not centred:
            text = (
                "Its drops do not show where the pattern begins. Lay the lid within 2 mm of the "
                "holder's middle, with its label straight at the back."
            )
            eyes.ask("centre", text, ("done",))
    raise InputError(f"too few of the drops of {eyes.name} are left to tell which is which")


def _wrong_lid(eyes: Eyes) -> InputError:
    return InputError(f"the lid on the printer is not {eyes.name}, and was left untouched")


def _probe(eyes: Eyes, lattice: Lattice, matching: Matching) -> None:
    while len(lattice.seen) < _MOST_PROBES and (site := matching.next_site()) is not None:
        lattice.look(site)
    if matching.is_wrong_lid():
        raise _wrong_lid(eyes)


def _find_lattice(eyes: Eyes, pattern: Pattern, seeded: Set[str]) -> Lattice:
    places = [complex(drop.x_mm, drop.y_mm) for drop in pattern.drops if drop.name in seeded]
    start = eyes.holder_mm + sum(places) / max(len(places), 1)
    lone: list[complex] = []
    for place in spiral(start, max(eyes.field_mm, pattern.pitch_mm / 4), _MOST_SEARCHED):
        for arc in eyes.look(place)[:1] if eyes.sees(place) else ():
            lattice = Lattice(eyes, pattern.pitch_mm, arc)
            if any(abs(lattice.place_mm(0j) - known) < pattern.pitch_mm / 2 for known in lone):
                continue
            # By a short step first, since the radius is still a guess.
            away = cmath.phase(-arc.inward)
            rims = (lattice.look(0j, cmath.rect(1, away + turn)) for turn in (1, 2.5, 4.2))
            if sum(rim is not None for rim in rims) < 2:
                continue
            if _finds_neighbour(eyes, lattice, pattern.pitch_mm):
                _widen(lattice, start)
                return lattice
            lone.append(lattice.place_mm(0j))
        if len(lone) == _MOST_LONE_DROPS:
            break
    if lone:
        raise InputError(
            f"no two drops lie {pattern.pitch_mm:g} mm apart, so the lid is not {eyes.name}, "
            "or has too few drops to be found again"
        )
    raise InputError("the camera finds no drops; check the lid, the light and the focus")


def _finds_neighbour(eyes: Eyes, lattice: Lattice, pitch_mm: float) -> bool:
    centre = lattice.place_mm(0j)
    for degrees in _NEIGHBOURS_DEG:
        distance_mm = pitch_mm - lattice.radius_mm + min(0.2 * eyes.field_mm, lattice.radius_mm)
        place = centre + cmath.rect(distance_mm, math.radians(degrees))
        for arc in eyes.look(place) if eyes.sees(place) else ():
            step = lattice.centre_mm(arc) - centre
            if abs(abs(step) - pitch_mm) < _MOVED_MM:
                lattice.turn = cmath.phase(step)
                lattice.add(1 + 0j, arc)
                lattice.look(1 + 0j, 1j * step / abs(step))
                return True
    return False


def _widen(lattice: Lattice, middle_mm: complex) -> None:
    """Fix the turn on a longer base, so that far sites will be in the picture."""
    for steps in (2, 4):
        ring = [steps * way for way in (1, 1j, -1, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)]
        for site in sorted(ring, key=lambda site: abs(lattice.place_mm(site) - middle_mm))[:5]:
            if lattice.can_see(site) and lattice.look(site) is not None:
                break


def _sharpened(found: FoundLid, pattern: Pattern, seeded: Set[str]) -> FoundLid:
    """Look at the drops whose places are least sure, until every place is sure."""
    lattice = found.lattice
    sites = np.array([found.pose.site(drop.row, drop.column) for drop in pattern.drops])
    likely = [drop.name in seeded for drop in pattern.drops]
    looks = np.array([0.0 if lattice.can_see(site) else np.inf for site in sites])
    for _ in range(_MOST_PROBES // 3):
        errors_mm = lattice.error_mm(sites)
        travel = abs(sites - lattice.last_site) * pattern.pitch_mm / 100
        fresh = [lattice.seen.get(site, True) for site in sites]
        merit = errors_mm * likely * fresh / (1 + looks + travel)
        if errors_mm.max() < _ERROR_MM or not merit.any():
            break
        looks[merit.argmax()] += 1
        lattice.look(complex(sites[merit.argmax()]))
    return found
