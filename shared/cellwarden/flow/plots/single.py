"""The figures of one run."""

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Plot
from cellwarden.flow import sizes
from cellwarden.flow.plots import parts
from cellwarden.flow.plots.parts import BLUE, RED
from cellwarden.flow.result import Flow
from cellwarden.flow.views import View
from cellwarden.report.plots import COLOURS, GREY, text

_BINS = 70
_SIZE_COLOURS = (GREY, BLUE, COLOURS[4])
_TICKS_UM = [step * 10.0**power for power in range(-1, 4) for step in (1, 2, 5)]


def plots(analysis: Analysis[Flow], view: View) -> dict[str, Plot]:
    """By name, the most pressing first."""
    result = analysis.result
    found = {
        "shares": _shares(result) if result.fractions else None,
        "fingerprints": _fingerprints(view) if view.classes and result.cells else None,
        "control-chart": _chart(analysis),
        "map": _map(analysis) if result.drift and result.particles else None,
        "sizes": _sizes(analysis) if result.um_per_px and result.particles else None,
    }
    first = {"control-chart": None} if result.drift and result.drift.alert else {}
    return {name: plot for name, plot in (first | found).items() if plot}


def size_axis(diameters_um: Numbers) -> Numbers:
    """Logarithmic."""
    places: Numbers = np.log10(np.maximum(diameters_um.astype(float), _TICKS_UM[0]))
    return places


def _shares(result: Flow) -> Plot:
    assert result.fractions and result.intervals  # noqa: PT018
    shares, places = list(result.fractions.values()), list(range(len(result.fractions)))
    bars = {
        "type": "bar",
        "x": places,
        "y": [100 * share for share in shares],
        "width": 0.55,
        "marker": {"color": list(parts.colours(list(result.fractions)).values())},
        "error_y": parts.errors(shares, list(result.intervals.values()), 100) | {"width": 6},
        "hoverinfo": "skip",
    }
    names = [f"{text(name[:24])}<br>{share:.1%}" for name, share in result.fractions.items()]
    layout = {
        "xaxis": {"tickvals": places, "ticktext": names},
        "yaxis": parts.axis("Share of the recognised cells (%)", range=[0, 102]),
        "showlegend": False,
    }
    caption = "Whiskers are 95% intervals, of the sampling error and the model's together."
    return Plot("Shares", caption, [bars], layout)


def _fingerprints(view: View) -> Plot:
    points, known = view.cell_points, view.cell_classes >= 0
    data = [parts.dots(points[known], "this run", "#55606b", opacity=0.45)]
    if not known.all():
        data.append(parts.dots(points[~known], "fit no class", "#000000", 4))
    for name, colour in parts.colours(list(view.classes)).items():
        data += parts.contours(view.classes[name], view.extent, name, colour)
    caption = (
        f"{parts.CONTOURS} of each class that the model learned. Dots are {len(points):,} of this "
        "run's cells. The axes have no physical meaning."
    )
    return Plot("Fingerprints", caption, data, parts.plane(view.extent, "Fingerprint"))


def _chart(analysis: Analysis[Flow]) -> Plot | None:
    if not (drift := analysis.result.drift) or drift.score is None:
        return None
    names = [*analysis.arrays["reference_names"].tolist(), "this run"]
    scores = np.append(analysis.arrays["reference_scores"], drift.score)
    points = np.column_stack([np.arange(len(scores)), scores])
    marks = [
        parts.dots(points[:-1], "references", GREY, 8),
        parts.dots(points[-1:], "this run", RED if drift.alert else BLUE, 13),
    ]
    caption = f"{drift.message} Each reference is scored against the others."
    return Plot("Control chart", caption, *parts.chart_of(names, scores.tolist(), marks))


def _map(analysis: Analysis[Flow]) -> Plot:
    arrays = analysis.arrays
    points, extent = arrays["map_points"], tuple(arrays["map_extent"].tolist())
    data = [
        parts.dots(points, "this run", "#55606b", opacity=0.45),
        *parts.contours(arrays["map_references"], extent, "references", BLUE),
    ]
    if len(explaining := arrays["map_explaining"]):
        data.append(parts.dots(points[explaining], "explain the alert", RED, 6))
    caption = (
        f"Particles of all sizes, placed by their looks alone. {parts.CONTOURS} of the "
        "references' particles."
    )
    return Plot("Map of all particles", caption, data, parts.plane(extent, "UMAP"))


def _sizes(analysis: Analysis[Flow]) -> Plot:
    result, diameters_um = analysis.result, analysis.arrays["diameters_um"]
    places, kinds = size_axis(diameters_um), sizes.kinds(diameters_um, result.cell_range_um)
    limits = [
        limit
        for limit in size_axis(np.array(result.cell_range_um or ())).tolist()
        if -1 < limit < 4
    ]
    low, high = min([places.min(), *limits]) - 0.06, max([places.max(), *limits]) + 0.06
    width = (high - low) / _BINS
    # The limits are edges of bars, so that no bar has two colours.
    if len(limits) == 2 and limits[0] < limits[1]:
        width = (limits[1] - limits[0]) / max(round((limits[1] - limits[0]) / width), 1)
    origin = limits[0] if limits else low
    names = ("debris", "cells" if result.cell_range_um else "particles", "aggregates")
    data, tallest = [], 1
    for kind in np.unique(kinds).tolist():
        bins, counts = np.unique((places[kinds == kind] - origin) // width, return_counts=True)
        tallest = max(tallest, int(counts.max()))
        bars = {"x": (origin + (bins + 0.5) * width).tolist(), "y": counts.tolist(), "width": width}
        style = {
            "name": f"{names[kind]} ({counts.sum():,})",
            "marker": {"color": _SIZE_COLOURS[kind]},
        }
        data.append({"type": "bar", "hoverinfo": "skip", **bars, **style})
    data += [parts.line([x, x], [0, 2 * tallest], "#222222", dash="dash", width=1) for x in limits]
    ticks = {float(np.log10(t)): f"{t:g}" for t in _TICKS_UM if low <= np.log10(t) <= high}
    shown = {"tickvals": list(ticks), "ticktext": list(ticks.values())}
    layout = {
        "xaxis": parts.axis("Diameter (µm)", range=[low, high], **shown),
        "yaxis": parts.axis("Particles", range=[0, 1.06 * tallest]),
        "barmode": "overlay",
        "showlegend": True,
    }
    caption = "Nothing was filtered by size."
    if result.cell_range_um:
        caption = "The size filter takes {:g} to {:g} µm for cells.".format(*result.cell_range_um)
    return Plot("Sizes", caption, data, layout)
