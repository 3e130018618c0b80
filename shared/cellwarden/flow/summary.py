"""A run's result as rounded text for people, and as a spreadsheet's row."""

from typing import Literal

from cellwarden.assay import Cell, Summary
from cellwarden.flow.monitor.card import LIMIT
from cellwarden.flow.result import Concentration, Flow

_IN_A_HEADLINE = 3


def summarise(result: Flow) -> Summary:
    facts = {"particles": f"{result.particles:,}"}
    if result.fractions:
        columns, rows = _of_classes(result)
        facts |= {name: f"{count:,}" for name, count in _by_size(result).items()}
    else:
        columns = ["By size", "Particles", "Share"]
        rows = [
            [name, f"{count:,}", f"{count / max(result.particles, 1):.1%}"]
            for name, count in _by_size(result).items()
        ]
    if result.unrecognised is not None and result.cells:
        facts["fit no class"] = (
            f"{result.unrecognised:,} ({result.unrecognised / result.cells:.1%})"
        )
    if result.cell_range_um and result.cell_concentration:
        facts["cells/ml"] = _per_ml(result.cell_concentration)
    if result.particle_concentration:
        facts["particles/ml"] = _per_ml(result.particle_concentration)
    if result.median_diameter_um:
        facts["median diameter"] = f"{result.median_diameter_um:.1f} µm"
    if not result.cell_range_um:
        facts["size filter"] = "none" if result.um_per_px else "none, without a pixel size"
    if (drift := result.drift) and drift.score is not None:
        verdict = "ALERT" if drift.alert else "like the references"
        facts["monitor"] = f"{verdict} (score {drift.score:.2f}, limit {LIMIT:g})"
    if result.model:
        facts["model"] = result.model + ", of simulated runs" * result.simulated_model
    if result.simulated:
        facts["data"] = "simulated"
    return Summary(_headline(result), facts, columns, rows, _standing(result))


def _headline(result: Flow) -> str:
    if result.fractions:
        shown = _ranked(result)[:_IN_A_HEADLINE]
        headline = ", ".join(f"{result.fractions[name]:.1%} {name}" for name in shown)
    elif not result.cells:
        headline = "no cells"
    elif result.is_only_debris:
        headline = "hardly any cells"
    elif result.unrecognised:
        headline = "no shares, as most cells fit no class"
    else:
        noun = "cell" if result.cell_range_um else "particle"
        headline = f"{result.cells:,} {noun}{'s' * (result.cells > 1)}"
        if result.cell_concentration:
            headline += f", {_rounded(result.cell_concentration.per_ml)} a ml"
    if result.drift and result.drift.alert:
        return f"Alert ({result.drift.cause}): {headline}"
    return headline[0].upper() + headline[1:]


def _standing(result: Flow) -> Literal["good", "warn", "bad"] | None:
    if result.drift and result.drift.alert:
        return "bad"
    is_empty = not result.cells or result.is_only_debris
    return "warn" if is_empty or (result.unrecognised and not result.fractions) else None


def _ranked(result: Flow) -> list[str]:
    shares = result.fractions or {}
    return sorted(shares, key=lambda name: -shares[name])


def _by_size(result: Flow) -> dict[str, int]:
    if not result.cell_range_um:
        return {}
    low, high = result.cell_range_um
    return {
        f"debris (under {low:g} µm)": result.debris,
        "cells": result.cells,
        f"aggregates (over {high:g} µm)": result.aggregates,
    }


def _of_classes(result: Flow) -> tuple[list[str], list[list[str]]]:
    assert result.fractions and result.intervals  # noqa: PT018
    each, rows = result.class_concentrations, []
    for name in _ranked(result):
        low, high = result.intervals[name]
        row = [name, f"{result.fractions[name]:.1%}", f"{100 * low:.1f}–{high:.1%}"]
        rows.append([*row, _per_ml(each[name])] if each else row)
    return ["Class", "Share", "95% interval", *["In a ml (95%)"] * bool(each)], rows


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.{0 if number >= 10 or not number else 2}f}"


def _per_ml(concentration: Concentration) -> str:
    low, high = map(_rounded, concentration.interval)
    return f"{_rounded(concentration.per_ml)} ({low}–{high})"


def records(result: Flow) -> list[dict[str, Cell]]:
    row: dict[str, Cell] = result.model_dump(include={"particles", "cells", "debris", "aggregates"})
    row["unrecognised"] = result.unrecognised
    for name, share in (result.fractions or {}).items():
        assert result.intervals
        row |= _with_interval(f"share of {name}", share, *result.intervals[name])
    wholes = {"particles": result.particle_concentration, "cells": result.cell_concentration}
    classes = {f"class {name}": own for name, own in (result.class_concentrations or {}).items()}
    for name, own in (wholes | classes).items():
        row |= _with_interval(f"{name} per ml", own.per_ml, *own.interval) if own else {}
    if drift := result.drift:
        row |= {"alert": drift.alert, "alert_cause": drift.cause, "drift_score": drift.score}
    row["min_um"], row["max_um"] = result.cell_range_um or (None, None)
    rest = {"median_diameter_um", "um_per_px", "volume_ml", "acquired", "model"}
    row |= result.model_dump(mode="json", include=rest | {"simulated_model", "simulated"})
    return [row | {"warnings": " ".join(result.warnings)}]


def _with_interval(name: str, value: float, low: float, high: float) -> dict[str, Cell]:
    return {name: value, f"{name} low": low, f"{name} high": high}
