"""Several runs together, in order of time."""

from collections.abc import Mapping, Sequence

import numpy as np

from cellwarden.assay import Compared, Plot, Together
from cellwarden.flow import agreement
from cellwarden.flow.options import Range
from cellwarden.flow.plots import cytometry, parts
from cellwarden.flow.result import Flow
from cellwarden.flow.summary import summarise
from cellwarden.report.plots import Json, text

_Runs = Sequence[Compared[Flow]]


def together(samples: _Runs) -> Together:
    runs, order = _in_order(samples)
    pairs = agreement.paired(
        agreement.Estimated(run.name, run.link, run.cytometry, fractions, intervals)
        for run in runs
        if (fractions := run.result.fractions) and (intervals := run.result.intervals)
    )
    found = {
        "control-chart": _chart(runs, order),
        "shares": _shares(runs, order),
        "concentrations": _concentrations(runs, order),
    }
    plots = {name: plot for name, plot in found.items() if plot} | cytometry.plots(pairs)
    if not pairs:
        return Together(plots)
    classes = {name: agreement.agree(own) for name, own in pairs.items()}
    return Together(plots, agreement.summarise(classes), agreement.records(classes))


def _in_order(samples: _Runs) -> tuple[_Runs, str]:
    if all(sample.result.acquired for sample in samples):
        runs = sorted(samples, key=lambda run: (str(run.result.acquired), str(run.arrived)))
        return runs, "Runs are in order of time, by the instrument's clock."
    if all(sample.arrived for sample in samples):
        return sorted(samples, key=lambda run: str(run.arrived)), "Runs are in order of arrival."
    return samples, "Runs are in the order given, as not all state their time."


def _marks(runs: _Runs, values: Mapping[int, float], name: str, colour: str, size: int = 9) -> Json:
    """`values` are by the run's place."""
    hovers = [
        f"{text(run.name)}<br>{text(summarise(run.result).headline)}"
        + (f"<br>{run.result.acquired:%Y-%m-%d %H:%M}" if run.result.acquired else "")
        for run in (runs[place] for place in values)
    ]
    links = {"hoverinfo": "text", "hovertext": hovers, "customdata": [runs[x].link for x in values]}
    return parts.dots(np.array(list(values.items())), name, colour, size, **links)


def _estimates(
    runs: _Runs, own: Mapping[int, tuple[float, Range]], name: str, colour: str, scale: float
) -> Json:
    marks = _marks(runs, {x: scale * value for x, (value, _) in own.items()}, name, colour)
    values, intervals = zip(*own.values(), strict=True)
    return marks | {"error_y": parts.errors(values, intervals, scale)}


def _chart(runs: _Runs, order: str) -> Plot | None:
    tested = [(r, d.score, d.alert) for r in runs if (d := r.result.drift) and d.score is not None]
    if not tested:
        return None
    runs, scores, marks = [run for run, _, _ in tested], [score for _, score, _ in tested], []
    kinds = {False: ("like the references", parts.BLUE, 9), True: ("alert", parts.RED, 12)}
    for kind, style in kinds.items():
        if own := {x: score for x, (_, score, alert) in enumerate(tested) if alert == kind}:
            marks.append(_marks(runs, own, *style))
    caption = f"{order} A run above the limit is unlike the references."
    if len({run.result.model for run in runs}) > 1:
        caption += " They were scored by different models."
    return Plot("Control chart", caption, *parts.chart_of([r.name for r in runs], scores, marks))


def _shares(runs: _Runs, order: str) -> Plot | None:
    if not (runs := [run for run in runs if run.result.fractions]):
        return None
    classes: dict[str, dict[int, tuple[float, Range]]] = {}
    for x, run in enumerate(runs):
        for name, interval in (run.result.intervals or {}).items():
            classes.setdefault(name, {})[x] = (run.result.fractions or {})[name], interval
    colours = parts.colours(list(classes))
    data = [_estimates(runs, own, name, colours[name], 100) for name, own in classes.items()]
    layout = {
        "xaxis": parts.run_axis([run.name for run in runs]),
        "yaxis": parts.axis("Share of the recognised cells (%)", range=[-2, 102]),
    }
    return Plot("Shares", f"{order} Bars are 95% intervals.", data, layout)


def _concentrations(runs: _Runs, order: str) -> Plot | None:
    known = [(run, own) for run in runs if (own := run.result.cell_concentration)]
    if not known:
        return None
    runs = [run for run, _ in known]
    values = {x: (own.per_ml, own.interval) for x, (_, own) in enumerate(known)}
    top = 1.08 * max(own.interval[1] for _, own in known)
    layout = {
        "xaxis": parts.run_axis([run.name for run in runs]),
        "yaxis": parts.axis("Thousands of cells in a ml", range=[0, top / 1000]),
        "showlegend": False,
    }
    data = [_estimates(runs, values, "cells", parts.BLUE, 1e-3)]
    return Plot("Concentration", f"{order} Bars are 95% counting intervals.", data, layout)
