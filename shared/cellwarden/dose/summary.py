"""Curves, synergy and Z′ in words and as spreadsheet rows."""

from collections.abc import Iterator, Mapping
from itertools import product

from cellwarden.assay import Cell, Summary
from cellwarden.dose.results import Curve, Effects, Interval, Score, Synergy, ZPrime
from cellwarden.dose.units import amount, figure

_MOST_IN_A_HEADLINE = 3


def potency(curve: Curve) -> str:
    """The EC50, or what is known in its place."""
    if curve.ec50 is not None:
        return amount(curve.ec50, curve.unit, 4)
    lowest, highest = (amount(x or 0, curve.unit) for x in (curve.lowest_dose, curve.highest_dose))
    return {
        "not reached": f"not reached by {highest}",
        "no clear effect": f"not reached: no clear effect up to {highest}",
        "below the lowest dose": f"not known: may lie below {lowest}",
    }.get(curve.reach, "not known: too few doses")


def span(interval: Interval | None) -> str:
    return " to ".join(map(figure, interval)) if interval else ""


def interaction(score: Score) -> str:
    within = " ({:+.1f} to {:+.1f})".format(*score.interval) if score.interval else ""
    return f"{score.score:+.1f}{within}, {score.verdict}"


def _separation(found: ZPrime) -> str:
    low, high = found.interval
    return f"{found.z_prime:.2f} ({low:.2f} to {high:.2f}), {found.quality}"


def summarise(effects: Effects) -> Summary:
    curves = effects.curves
    headline = "; ".join(f"{c.name} EC50 {potency(c)}".strip() for c in curves) or "No curve"
    if len(curves) > _MOST_IN_A_HEADLINE:
        headline = f"{sum(c.ec50 is not None for c in curves)} of {len(curves)} curves have an EC50"
    facts = {f"Z′ {found.name}".strip(): _separation(found) for found in effects.z_primes}
    rows = [
        [
            curve.name or curve.response,
            potency(curve),
            span(curve.ec50_interval),
            *("" if x is None else figure(x) for x in (curve.hill, curve.start, curve.end)),
            str(curve.points),
        ]
        for curve in curves
    ]
    columns = ["Curve", "EC50", "95% interval", "Slope", "From", "To", "Points"]
    return Summary(headline, facts, columns, rows)


def summarise_synergy(effects: Effects) -> Summary:
    rows = [
        [pair.name, *(interaction(s) if s else "" for s in (pair.bliss, pair.hsa, pair.loewe))]
        for pair in effects.synergies
    ]
    headline = "Inhibition beyond each model, in percentage points"
    return Summary(headline, {}, ["Pair", "Bliss", "HSA", "Loewe"], rows)


def all_warnings(effects: Effects) -> tuple[str, ...]:
    own = [(found.name, found.warnings) for found in effects.curves]
    own += [(found.name, found.warnings) for found in effects.synergies]
    named = (f"{name}: {one}" if name else one for name, some in own for one in some)
    return (*effects.warnings, *named)


def tables(effects: Effects) -> dict[str, list[dict[str, Cell]]]:
    """At full precision, by file name without its extension."""
    unlisted = {"name", "group", "measured", "fitted", "warnings"}
    curves = [
        {"name": curve.name, **curve.group}
        | _flat(curve.model_dump(exclude=unlisted))
        | {"warnings": " ".join(curve.warnings)}
        for curve in effects.curves
    ]
    synergy = [
        {"name": pair.name, **pair.group, "model": model} | _flat(s.model_dump(exclude={"excess"}))
        for pair in effects.synergies
        for model, s in pair.scores.items()
    ]
    combinations = [row for pair in effects.synergies for row in _combinations(pair)]
    controls = [_flat(found.model_dump(exclude={"group"})) for found in effects.z_primes]
    return {"curves": curves, "synergy": synergy, "combinations": combinations, "z-prime": controls}


def _combinations(pair: Synergy) -> Iterator[dict[str, Cell]]:
    for (row, a), (column, b) in product(enumerate(pair.first_doses), enumerate(pair.second_doses)):
        if (inhibition := pair.inhibition_percent[row][column]) is not None:
            cells: dict[str, Cell] = {"name": pair.name, **pair.group}
            cells |= {"first_drug": pair.drugs[0], "first_dose": a, "first_unit": pair.units[0]}
            cells |= {"second_drug": pair.drugs[1], "second_dose": b, "second_unit": pair.units[1]}
            cells["inhibition_percent"] = inhibition
            for model, score in pair.scores.items():
                cells[f"{model.lower()}_excess"] = score.excess[row][column]
            yield cells


def _flat(fields: Mapping[str, Cell | Interval]) -> dict[str, Cell]:
    row: dict[str, Cell] = {}
    for name, value in fields.items():
        if isinstance(value, tuple) or name.endswith("interval"):
            stem, ends = name.removesuffix("interval"), value if isinstance(value, tuple) else None
            row[f"{stem}low"], row[f"{stem}high"] = ends or (None, None)
        else:
            row[name] = value
    return row
