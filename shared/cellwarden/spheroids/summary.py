"""A result in words and as spreadsheet rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cellwarden.assay import Cell, Summary
from cellwarden.screens import showing
from cellwarden.spheroids.result import Judged, Lid, Listed, Spheroid, Spheroids
from cellwarden.spheroids.shapes import Shape
from cellwarden.spheroids.viability.judgement import NEAR

_MOST_ROWS = 20


def summarise(result: Spheroids) -> Summary:
    if result.findings:
        own = showing.summarise(result.findings)
        own = replace(own, facts={**own.facts, "Spheroids": _census(result.spheroids)})
    else:
        own = _of_table(result) if result.kind == "table" else _of_picture(result)
    return replace(own, facts={**own.facts, "Data": "simulated"}) if result.simulated else own


def size(spheroid: Spheroid) -> str:
    if spheroid.diameter_um is None:
        return f"{spheroid.diameter_px:,.0f} px"
    return f"{spheroid.diameter_um:,.0f} µm"


def state(judged: Judged) -> str:
    """Empty without a model."""
    if not (judgement := judged.judgement):
        return ""
    doubt = f" ({judgement.doubt})" * (judgement.doubt not in (None, judgement.state))
    estimate = f", viability {judgement.viability}" * bool(judgement.viability)
    return judgement.state + doubt + estimate


def _census(spheroids: Sequence[Judged]) -> str:
    states = Counter(each.judgement.state for each in spheroids if each.judgement)
    counts = ", ".join(f"{n:,} {name}" for name, n in states.most_common())
    near = sum(each.doubt == NEAR for each in spheroids)
    return (counts or f"{len(spheroids):,}") + f" (of all these, {near:,} {NEAR})" * bool(near)


def _of_picture(result: Spheroids) -> Summary:
    if not (spheroids := result.pictured):
        return Summary("Empty: no spheroid", {}, [], [], "warn")
    across = f"{size(spheroids[0])} across"
    headline = f"{len(spheroids)} spheroids, the largest" if spheroids[1:] else "One spheroid,"
    headline = f"{headline} {across}" + f": {state(result)}" * bool(result.label)
    doubts = [flag for flag in result.flags if flag != "several"]
    columns = ["Diameter", "Area", "Volume", "Circularity", "Solidity", "Integrity", "Fragments"]
    rows = [
        [
            size(each),
            f"{each.area_um2:,.0f} µm²" if each.area_um2 else f"{each.area_px:,.0f} px²",
            f"{each.volume_um3 / 1e6:,.4g} nl"
            if each.volume_um3
            else f"{each.volume_px3:,.0f} px³",
            *(f"{value:.2f}" for value in (each.circularity, each.solidity, each.integrity)),
            str(each.fragments),
            *[state(each)] * bool(result.label),
        ]
        for each in spheroids
    ]
    return Summary(
        headline + f"; {', '.join(doubts)}" * bool(doubts),
        {"Pixel": f"{result.um_per_px:.3g} µm" if result.um_per_px else "of unknown size"},
        [*columns, *["State"] * bool(result.label)],
        rows,
        "warn" if set(result.flags) - {"irregular"} else None,
    )


def _of_table(result: Spheroids) -> Summary:
    listed = [each for each in result.spheroids if isinstance(each, Listed) and each.label]
    if not listed:
        return Summary(f"{len(result.spheroids):,} spheroids in a table; no model", {}, [], [])
    by_dose: dict[float, list[Listed]] = {}
    for each in listed:
        if each.dose is not None:
            by_dose.setdefault(each.dose, []).append(each)
    columns = ["Spheroid", "State"]
    rows = [[each.name, state(each)] for each in listed] if len(listed) <= _MOST_ROWS else []
    if not rows and len(by_dose) <= _MOST_ROWS:
        columns = ["Dose", "Spheroids"]
        rows = [[f"{dose:g}", _census(by_dose[dose])] for dose in sorted(by_dose)]
    return Summary(f"{len(listed):,} spheroids: {_census(listed)}", {}, columns, rows)


def records(result: Spheroids) -> list[dict[str, Cell]]:
    """A row for each spheroid, and one for each drop or picture that has none."""
    if result.lid:
        return list(_of_drops(result, result.lid))
    if result.kind == "table":
        return [
            each.model_dump(include={"name", "dose", "area_px"}) | _judged(each)
            for each in result.spheroids
        ]
    shared: dict[str, Cell] = {"flags": ", ".join(result.flags), "simulated": _yes(result)}
    return [row | shared for row in _measures(result.pictured)]


def _of_drops(result: Spheroids, lid: Lid) -> Iterator[dict[str, Cell]]:
    by_drop, own = result.by_drop(), lid.readings
    for drop, reading in zip(lid.drops, own.readings, strict=True):
        place: dict[str, Cell] = {"screen": own.screen, "lid": own.lid, "drop": drop.name}
        place |= drop.model_dump(include={"row", "column", "role", "treatment", "fate"})
        for suffix, dose in zip(("", "_2"), drop.doses, strict=False):
            place |= {f"drug{suffix}": dose.drug, f"dose{suffix}": dose.final}
            place[f"unit{suffix}"] = dose.unit
        place |= {"response": reading.response, "response_kind": own.response}
        place |= {"left_out": reading.reason, "flags": ", ".join(drop.flags)}
        for row in _measures(by_drop.get(drop.name, [])):
            yield place | row | {"simulated": _yes(result)}


def _measures(spheroids: Sequence[Spheroid]) -> list[dict[str, Cell]]:
    return [
        {"spheroid": number} | _judged(each) | each.model_dump(include=set(Shape.model_fields))
        for number, each in enumerate(spheroids, 1)
    ] or [{"spheroid": None}]


def _judged(judged: Judged) -> dict[str, Cell]:
    return judged.judgement.cells() if judged.judgement else {}


def _yes(result: Spheroids) -> str:
    return "yes" if result.simulated else "no"
