"""Several fits together: their peaks by label, and their maps over one another."""

from collections.abc import Sequence
from itertools import cycle, zip_longest

import numpy as np
from contourpy import LineType, contour_generator

from cellwarden.assay import Compared, Plot
from cellwarden.relaxometry.plots.common import describe, rounded, time_axis
from cellwarden.relaxometry.result import Fit, Peak
from cellwarden.report.plots import COLOURS, GREY, Json, text

_OVERLAID = 14
_LEVEL = 0.05
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
_DASHES = ("solid", "dash", "dot")
_Samples = Sequence[Compared[Fit]]


def compare(samples: _Samples) -> list[Plot]:
    """Two plots for each set of measured axes."""
    by_axes: dict[tuple[str, ...], list[Compared[Fit]]] = {}
    for sample in samples:
        if peaks := sample.result.peaks:
            axes = tuple(axis for axis in ("t1", "t2") if getattr(peaks[0], f"{axis}_s"))
            by_axes.setdefault(axes, []).append(sample)
    labels = sorted({sample.label for sample in samples if sample.label}, key=str.casefold)
    styles: dict[str | None, Json] = {
        label: {"color": colour, "symbol": symbol}
        for label, colour, symbol in zip(labels, cycle(COLOURS), cycle(_SYMBOLS), strict=False)
    }
    styles[None] = {"color": GREY, "symbol": "circle-open"}
    return [
        draw(some, axes, styles)
        for axes, some in sorted(by_axes.items(), key=lambda item: -len(item[1]))
        for draw in (_centroids, _overlay)
    ]


def _telling(fit: Fit) -> Sequence[Peak]:
    """The cell peaks, or else the largest."""
    return [peak for peak in fit.peaks if peak.name == "cell"] or fit.peaks[:1]


def _centroids(samples: _Samples, axes: tuple[str, ...], styles: dict[str | None, Json]) -> Plot:
    data: list[Json] = []
    for label, style in styles.items():
        points = [(s, peak) for s in samples if s.label == label for peak in _telling(s.result)]
        if points:
            data.append(
                {
                    "name": text(label or "no label"),
                    "x": [getattr(peak, f"{axes[-1]}_s") for _, peak in points],
                    "y": [p.t1_s if len(axes) > 1 else len(data) for _, p in points],
                    "mode": "markers",
                    "marker": {**style, "size": 9, "opacity": 0.85},
                    "hovertext": [f"{text(s.name)}<br>{describe(peak)}" for s, peak in points],
                    "hoverinfo": "text",
                    "customdata": [sample.link for sample, _ in points],
                }
            )
    xs, ys = ([value for trace in data for value in trace[key]] for key in "xy")
    names = [trace["name"] for trace in data]
    rows = {"tickvals": list(range(len(data))), "ticktext": names, "autorange": "reversed"}
    layout = {
        "xaxis": time_axis(axes[-1].upper(), xs, 0.06),
        "yaxis": time_axis("T1", ys, 0.04) if len(axes) > 1 else rows,
        "showlegend": len(axes) > 1,
    }
    caption = "Each mark is a sample's cell peak, or its largest. Click one to open the sample."
    return Plot(f"{'–'.join(axes).upper()} centroids by label", caption, data, layout)


def _overlay(samples: _Samples, axes: tuple[str, ...], styles: dict[str | None, Json]) -> Plot:
    # Taking turns gives every label its place among the few that are drawn.
    turns = zip_longest(*([s for s in samples if s.label == label] for label in styles))
    shown = [sample for turn in turns for sample in turn if sample][:_OVERLAID]
    by_label = len({sample.label for sample in shown}) > 1
    data: list[Json] = []
    for number, sample in enumerate(sorted(shown, key=lambda s: list(styles).index(s.label))):
        if by_label:
            turn = list(styles).index(sample.label) // len(COLOURS) % len(_DASHES)
            line = {"color": styles[sample.label]["color"], "dash": _DASHES[turn]}
        else:
            turn, place = divmod(number, len(COLOURS))
            line = {"color": COLOURS[place], "dash": _DASHES[turn]}
        name = text((sample.label or "no label") if by_label else sample.name)
        data.append(
            {
                **_outline(sample, axes),
                "name": name,
                "legendgroup": name,
                "showlegend": all(trace["name"] != name for trace in data),
                "mode": "lines",
                "line": {**line, "width": 1.4},
                "hovertext": text(sample.name),
                "hoverinfo": "text",
            }
        )
    peaks = [peak for sample in shown for peak in sample.result.peaks if peak.fraction > 0.02]
    y_axis, x_axis = (
        time_axis(axis.upper(), [getattr(p, f"{axis}_s") for p in peaks], 0.9 / len(axes))
        for axis in (axes[0], axes[-1])
    )
    caption = "Click a name to hide it."
    if len(shown) < len(samples):
        caption += f" These are {len(shown)} of {len(samples)}; tick samples in the list to choose."
    if len(axes) == 1:
        title = f"{axes[0].upper()} distributions"
        y_axis = {"title": {"text": "Height (% of the highest)"}}
    else:
        title, caption = "Overlaid maps", f"Outlines at 5% of each map's height. {caption}"
    return Plot(title, caption, data, {"xaxis": x_axis, "yaxis": y_axis, "showlegend": True})


def _outline(sample: Compared[Fit], axes: tuple[str, ...]) -> Json:
    arrays = sample.load().arrays
    amplitude = arrays["amplitude"]
    heights = amplitude / (amplitude.max() or 1)
    if len(axes) == 1:
        return {"x": rounded(arrays[f"{axes[0]}_s"]), "y": rounded(100 * heights.ravel())}
    contours = contour_generator(
        arrays["t2_s"], arrays["t1_s"], heights, line_type=LineType.Separate
    )
    xs: list[float | None] = []
    ys: list[float | None] = []
    for ring in map(np.asarray, contours.lines(_LEVEL)):
        xs += [*rounded(ring[:, 0]), None]
        ys += [*rounded(ring[:, 1]), None]
    return {"x": xs, "y": ys}
