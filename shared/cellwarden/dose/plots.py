"""Curves and synergy heat maps, for the dashboard and, drawn still, for reports."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from cellwarden.assay import Plot
from cellwarden.dose.results import Curve, Effects, Score, Synergy
from cellwarden.dose.summary import interaction, potency, span
from cellwarden.dose.units import amount, figure
from cellwarden.report.plots import COLOURS, GREY, Json, text

MOST_PLOTS = 100
"""Of curves, and again of heat maps."""
_BLUE, _RED = COLOURS[:2]
_DIVERGING = [[0, _BLUE], [0.5, "#f7f7f7"], [1, _RED]]
_LEAST_COLOURED, _MOST_TICKS, _MOST_WRITTEN = 30, 8, 12


def plots(effects: Effects) -> dict[str, Plot]:
    """By file name without its extension."""
    found = {f"curve-{n}": curve_plot(c) for n, c in enumerate(effects.curves[:MOST_PLOTS], 1)}
    for number, pair in enumerate(effects.synergies[: MOST_PLOTS // 3], 1):
        for model, score in pair.scores.items():
            found[f"synergy-{number}-{model.lower()}"] = heat_map(pair, model, score)
    return found


def curve_plot(curve: Curve) -> Plot:
    """The axis is linear in log dose, so that dose 0 can have a place to the left of the rest."""
    low, high = (math.log10(dose or 1) for dose in (curve.lowest_dose, curve.highest_dose))
    zero = low - max(high - low, 1) / 6

    def place(dose: float) -> float:
        return math.log10(dose) if dose else zero

    def trace(points: Sequence[tuple[float, float]], **more: object) -> Json:
        return {"x": [place(x) for x, _ in points], "y": [y for _, y in points], **more}

    def dots(points: Sequence[tuple[float, float]], name: str, **marker: object) -> Json:
        hovers = [f"{text(amount(x, curve.unit))}: {figure(y)}" for x, y in points]
        return trace(
            points, name=name, mode="markers", marker=marker, hovertext=hovers, hoverinfo="text"
        )

    by_dose = defaultdict(list)
    for dose, response in curve.measured:
        by_dose[dose].append(response)
    means, data = [(dose, fmean(own)) for dose, own in by_dose.items()], []
    if len(means) < len(curve.measured):
        data.append(dots(curve.measured, "measured", color=GREY, size=5) | {"opacity": 0.6})
    data.append(dots(means, "mean" if data else "measured", color=_BLUE, size=9))
    if curve.fitted:
        line = {"color": _BLUE, "width": 2}
        data.append(trace(curve.fitted, name="fit", mode="lines", line=line, hoverinfo="skip"))
    caption = f"EC50 {potency(curve)}."
    if curve.ec50 and curve.ec50_interval and curve.start is not None and curve.end is not None:
        half, line = (curve.start + curve.end) / 2, {"color": _RED, "width": 3}
        bar = [(dose, half) for dose in curve.ec50_interval]
        data.append(trace(bar, name="95% interval", mode="lines", line=line, hoverinfo="skip"))
        data.append(dots([(curve.ec50, half)], "EC50", color=_RED, size=10, symbol="diamond"))
        caption = f"EC50 {potency(curve)} (95% interval {span(curve.ec50_interval)})."
    ticks = [0.0] * (0 in by_dose) + _ticks(low, high)
    xaxis = _axis(f"{curve.drug or 'Dose'}", curve.unit, [*map(place, ticks)], ticks)
    margin = max(high - low, 1) / 16
    xaxis["range"] = [(zero if 0 in by_dose else low) - margin, high + margin]
    yaxis = {"title": {"text": text(curve.response[:1].upper() + curve.response[1:])}}
    return Plot(curve.name or "Dose and response", caption, data, {"xaxis": xaxis, "yaxis": yaxis})


def _ticks(low: float, high: float) -> list[float]:
    """Round doses between two logarithms."""
    decades = range(math.floor(low), math.ceil(high) + 1)
    for steps in (range(1, 10), (1, 2, 5), (1, 3), (1,)):
        ticks = [step * 10.0**decade for decade in decades for step in steps]
        ticks = [tick for tick in ticks if low - 0.05 <= math.log10(tick) <= high + 0.05]
        if len(ticks) <= _MOST_TICKS:
            break
    return ticks[:: math.ceil(len(ticks) / _MOST_TICKS) or 1]


def _axis(name: str, unit: str, places: Sequence[float], doses: Sequence[float]) -> Json:
    title = {"text": text(f"{name} ({unit})" if unit else name)}
    return {"title": title, "tickvals": list(places), "ticktext": [figure(x) for x in doses]}


def heat_map(pair: Synergy, model: str, score: Score) -> Plot:
    cells = [cell for row in score.excess for cell in row if cell is not None]
    reach = max(_LEAST_COLOURED, *map(abs, cells))
    rows, columns = range(len(pair.first_doses)), range(len(pair.second_doses))

    def hover(row: int, column: int) -> str:
        excess, inhibition = score.excess[row][column], pair.inhibition_percent[row][column]
        if excess is None or inhibition is None:
            return "not measured"
        doses = pair.first_doses[row], pair.second_doses[column]
        given = map(amount, doses, pair.units, strict=True)
        mixed = " + ".join(f"{drug} {dose}" for drug, dose in zip(pair.drugs, given, strict=True))
        return f"{text(mixed)}<br>inhibition {inhibition:.0f}%, expected {inhibition - excess:.0f}%"

    trace: Json = {
        "type": "heatmap",
        "x": list(columns),
        "y": list(rows),
        "z": [list(row) for row in score.excess],
        "zmin": -reach,
        "zmax": reach,
        "colorscale": _DIVERGING,
        "colorbar": {"title": {"text": "Points"}, "thickness": 10, "outlinewidth": 0},
        "hovertext": [[hover(row, column) for column in columns] for row in rows],
        "hoverinfo": "text",
        "xgap": 1,
        "ygap": 1,
    }
    if max(len(rows), len(columns)) <= _MOST_WRITTEN:
        written = [["" if x is None else str(round(x)) for x in row] for row in score.excess]
        trace |= {"text": written, "texttemplate": "%{text}"}
    bare = {"showgrid": False}
    layout = {
        "xaxis": _axis(pair.drugs[1], pair.units[1], columns, pair.second_doses) | bare,
        "yaxis": _axis(pair.drugs[0], pair.units[0], rows, pair.first_doses) | bare,
    }
    caption = f"Inhibition beyond what {model} expects; orange is synergy. "
    return Plot(f"{pair.name}: {model}", f"{caption}Mean {interaction(score)}.", [trace], layout)
