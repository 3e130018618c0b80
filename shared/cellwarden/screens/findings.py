"""From the drops of a screen's lids to each drug's curve, each pair's synergy and each lid's Z′."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from cellwarden.dose.controls import z_prime
from cellwarden.dose.observations import Naming, Observation, Trial
from cellwarden.dose.results import Synergy, ZPrime
from cellwarden.errors import InputError
from cellwarden.screens.plan import Role
from cellwarden.screens.readings import LidReadings
from cellwarden.screens.results import Findings, LeftOut

_MOST_NAMED = 12


def findings(lids: Sequence[LidReadings]) -> Findings:
    """Each lid is scaled to its own vehicle controls. A lid that was run twice counts twice."""
    if len({lid.plan_id for lid in lids}) != 1:
        raise InputError("the lids are not all of one screen's plan")
    if len(kinds := sorted({lid.response for lid in lids})) > 1:
        raise InputError(
            f"the lids have different responses, {' and '.join(kinds)}; reprocess them"
        )
    lids, first = sorted(lids, key=lambda lid: lid.lid), lids[0]
    observations, positives, left_out = [], [], []
    for lid in lids:
        vehicle = fmean(_responses(lid, "vehicle") or [0])
        for reading in lid.readings:
            if reading.response is None or vehicle <= 0:
                reason = reading.reason or "no usable vehicle control on its lid"
                left_out.append(LeftOut(lid=lid.lid, drop=reading.drop, reason=reason))
            elif reading.role == "positive":
                positives.append(100 * reading.response / vehicle)
            else:
                doses = tuple((dose.drug, dose.final) for dose in reading.doses)
                observations.append(Observation(doses, 100 * reading.response / vehicle))
    tested = [d for lid in lids for r in lid.readings if r.role != "positive" for d in r.doses]
    naming = Naming(f"{first.response} (% of vehicle)", {d.drug: d.unit for d in tested}, {})
    trial = Trial(observations, naming)
    full_effect = 0.0 if first.is_viability else _killed(positives)
    # A drug may well do more than the positive control, so that bounds no curve.
    curves = sorted(trial.curves(), key=lambda curve: curve.drug.casefold())
    synergies: list[Synergy] = []
    if full_effect is not None:
        synergies = [trial.synergy(pair, 100, full_effect) for pair in sorted(trial.pairs)]
    numbers, z_primes = [lid.lid for lid in lids], list(_z_primes(lids))
    missing = [number for number in range(1, first.lids + 1) if number not in numbers]

    warnings = [*_about_lids(lids, missing, z_primes), *_about_drops(left_out, first.lids > 1)]
    if lost := sorted(naming.units.keys() - {curve.drug for curve in curves}):
        warnings.append(f"No usable drop holds {', '.join(lost)} alone.")
    if trial.pairs and not first.is_viability:
        warnings.append(
            f"Synergy takes the positive control's {first.response} for the full effect."
            if synergies
            else f"Synergy by {first.response} needs a positive control that clearly differs from "
            "the vehicle, to show what the full effect is."
        )
    return Findings(
        screen=first.screen,
        response=first.response,
        lids=tuple(numbers),
        missing_lids=tuple(missing),
        drops=len(observations) + len(positives),
        left_out=tuple(left_out),
        curves=tuple(curves),
        synergies=tuple(synergies),
        z_primes=tuple(z_primes),
        warnings=tuple(warnings),
    )


def _responses(lid: LidReadings, role: Role) -> list[float]:
    return [r.response for r in lid.readings if r.role == role and r.response is not None]


def _killed(positives: Sequence[float]) -> float | None:
    """The positive controls' mean, if it is clearly not the vehicle's."""
    if len(positives) < 2:
        return None
    mean = fmean(positives)
    return mean if abs(mean - 100) > max(2 * stdev(positives), 1) else None


def _z_primes(lids: Sequence[LidReadings]) -> Iterator[ZPrime]:
    seen = Counter[int]()
    for lid in lids:
        seen[lid.lid] += 1
        name = f"lid {lid.lid}" + f", run {seen[lid.lid]}" * (seen[lid.lid] > 1)
        if found := z_prime(_responses(lid, "vehicle"), _responses(lid, "positive")):
            yield found.model_copy(update={"name": name})


def _about_lids(
    lids: Sequence[LidReadings], missing: Sequence[int], z_primes: Sequence[ZPrime]
) -> Iterator[str]:
    if missing:
        absent = ", ".join(f"lid {number}" for number in missing)
        yield f"The screen has {lids[0].lids} lids, and these results lack {absent}."
    for number, times in Counter(lid.lid for lid in lids).items():
        if times > 1:
            yield f"Lid {number} is here {times} times, and each counts as a run of its own."
    for lid in lids:
        vehicles, positives = _responses(lid, "vehicle"), _responses(lid, "positive")
        if 0 < len(vehicles) < 3:
            yield f"Lid {lid.lid} is scaled to only {len(vehicles)} of its vehicle controls."
        if min(len(vehicles), len(positives)) < 2 and any(
            reading.role == "positive" for reading in lid.readings
        ):
            yield f"Lid {lid.lid} has too few usable controls for a Z′."
        elif lid.is_viability and positives and fmean(positives) > fmean(vehicles):
            yield f"On lid {lid.lid} the positive controls are more viable than the vehicle's."
    for found in z_primes:
        if found.quality == "unusable":
            yield f"The controls of {found.name} overlap (Z′ {found.z_prime:.2f}); doubt its drops."


def _about_drops(left_out: Sequence[LeftOut], has_lids: bool) -> Iterator[str]:
    by_reason = defaultdict(list)
    for drop in left_out:
        by_reason[drop.reason].append(f"lid {drop.lid} {drop.drop}" if has_lids else drop.drop)
    for reason, names in by_reason.items():
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        yield f"Left out ({reason}): {', '.join(names[:_MOST_NAMED])}{more}."
