"""Pass or fail against the lab's target."""

import math
from collections.abc import Sequence
from typing import Literal

from scipy.special import chdtri

from cellwarden.counting.chips.statistics import POISSON_SD, rarest
from cellwarden.counting.options import Options
from cellwarden.counting.result import Check, Spot
from cellwarden.counting.wording import many

_OTHER_CV = 0.15


def check(
    mean: float, cv: float | None, spots: Sequence[Spot], options: Options
) -> tuple[Check | None, list[Spot]]:
    """The verdict, and the spots with `on_target` set. A single image is a chip of one spot."""
    if (target := options.target) is None:
        return None, list(spots)
    tolerance = options.tolerance_percent / 100
    least, most = target * (1 - tolerance), target * (1 + tolerance)
    low, high = _spot_range(target, options, len(spots))
    max_cv = _max_cv(target, options, len(spots))

    def judged(spot: Spot) -> Spot:
        if spot.count is None or spot.flags:
            return spot
        on_target = low <= spot.count <= high and spot.status != "empty"
        return spot.model_copy(update={"on_target": on_target})

    spots = [judged(spot) for spot in spots]
    off = sum(spot.on_target is False for spot in spots)
    doubted = sum(spot.on_target is None for spot in spots)
    failures = []
    # A mean of counts that cannot be trusted fails nothing.
    if 2 * doubted < len(spots):
        if not least <= mean <= most:
            failures.append(f"{mean:.1f} cells a spot is outside {least:g}–{most:g}")
        if cv and cv > max_cv:
            failures.append(f"the CV of {cv:.1%} is over {max_cv:.1%}")
    if off > options.max_bad_spots and (len(spots) > 1 or not failures):
        failures.append(f"{many(off, 'spot')} empty or outside {low}–{high} cells")
    doubts = []
    if doubted and (off + doubted > options.max_bad_spots or 2 * doubted >= len(spots)):
        doubts.append(f"{many(doubted, 'spot')} without a count that can be trusted")
    verdict: Literal["pass", "fail", "unsure"]
    verdict = "fail" if failures else "unsure" if doubts else "pass"
    outcome = Check(
        verdict=verdict,
        reasons=(*failures, *doubts),
        target=target,
        mean_range=(least, most),
        spot_range=(low, high),
        max_cv=max_cv,
    )
    return outcome, spots


def _spot_range(target: float, options: Options, spots: int) -> tuple[int, int]:
    tolerance = (options.spot_tolerance_percent or options.tolerance_percent) / 100
    by_chance = spots > 1 and not options.spot_tolerance_percent
    chance = rarest(spots) * POISSON_SD if by_chance else 0
    low = max(math.sqrt(target * max(1 - tolerance, 0)) - chance, 0) ** 2
    high = (math.sqrt(target * (1 + tolerance)) + chance) ** 2
    return max(math.ceil(round(low, 6)), 1), math.floor(round(high, 6))


def _max_cv(target: float, options: Options, spots: int) -> float:
    if options.max_cv_percent:
        return options.max_cv_percent / 100
    # Among few spots, chance alone often gives more than Poisson's CV.
    freedom = max(spots - 1, 1)
    return math.sqrt(chdtri(freedom, 0.01) / freedom / target + _OTHER_CV**2)
