"""The figures of one measurement."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Plot
from cellwarden.images.display import decoded
from cellwarden.report.plots import COLOURS, GREY, backdrop, picture_axes, text
from cellwarden.report.still import still
from cellwarden.screens import showing
from cellwarden.spheroids.figures import lid_map
from cellwarden.spheroids.figures.states import colours, state_of
from cellwarden.spheroids.pictures import outlines_of
from cellwarden.spheroids.result import Spheroids
from cellwarden.spheroids.summary import summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OUTLINE = COLOURS[4]


def plot(analysis: Analysis[Spheroids]) -> list[Plot]:
    result = analysis.result
    if result.lid and result.findings:
        return [lid_map.plot(analysis, result.lid), *showing.plots(result.findings).values()]
    return [_overlay(analysis)] if result.kind == "picture" else list(_states(result).values())


def draw(analysis: Analysis[Spheroids]) -> dict[str, Figure]:
    result = analysis.result
    if result.lid and result.findings:
        figures = {"lid": lid_map.draw(analysis, result.lid), **showing.figures(result.findings)}
    elif result.kind == "picture":
        figures = {"overlay": _drawn_overlay(analysis)}
    else:
        figures = {name: still(plot) for name, plot in _states(result).items()}
    for figure in figures.values() if result.simulated else ():
        figure.text(0.995, 0.005, "simulated", ha="right", va="bottom", color=GREY, fontsize=8)
    return figures


def _rings(analysis: Analysis[Spheroids]) -> tuple[tuple[int, ...], list[Numbers]]:
    """Closed, and with the picture's corner at 0."""
    [(_, size_px, outlines)] = outlines_of(analysis.arrays)
    return size_px, [np.vstack([each, each[:1]]).astype(float) + 0.5 for each in outlines]


def _overlay(analysis: Analysis[Spheroids]) -> Plot:
    (height, width), rings = _rings(analysis)
    points = [point for ring in rings for point in (*ring.round(1).tolist(), (None, None))]
    line = {"mode": "lines", "line": {"color": _OUTLINE, "width": 1.5}, "hoverinfo": "skip"}
    trace = {"name": "Outline", "x": [x for x, _ in points], "y": [y for _, y in points], **line}
    picture = backdrop(analysis.arrays["preview"].tobytes(), 0, 0, width, height)
    layout = {**picture_axes(0, 0, width, height), "images": [picture], "showlegend": bool(rings)}
    caption = "Drag to zoom in." + " Click the legend to hide the outline." * bool(rings)
    return Plot(summarise(analysis.result).headline, caption, [trace], layout)


def _drawn_overlay(analysis: Analysis[Spheroids]) -> Figure:
    from matplotlib.figure import Figure

    (height, width), rings = _rings(analysis)
    figure = Figure((6.4, 0.45 + 6.4 * float(np.clip(height / width, 0.3, 1.3))))
    axes = figure.add_axes((0.01, 0.03, 0.98, 0.96 - 0.4 / figure.get_figheight()))
    grey = decoded(analysis.arrays["preview"])
    axes.imshow(grey, "gray", vmin=0, vmax=255, extent=(0, width, height, 0))
    for number, ring in enumerate(rings, 1):
        axes.plot(*ring.T, color=_OUTLINE, linewidth=1.2)
        if rings[1:]:
            x, y = ring.mean(axis=0)
            axes.text(x, y, str(number), color=_OUTLINE, ha="center", va="center")
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    axes.set_title(summarise(analysis.result).headline, fontsize=9, parse_math=False, wrap=True)
    return figure


def _states(result: Spheroids) -> dict[str, Plot]:
    if not (counts := Counter(state_of(each) for each in result.spheroids if each.label)):
        return {}
    shades = colours(counts)
    places = list(range(len(shades)))
    bars = {"type": "bar", "x": places, "y": [counts[state] for state in shades], "width": 0.6}
    layout = {
        "xaxis": {"tickvals": places, "ticktext": list(map(text, shades))},
        "yaxis": {"title": {"text": "Spheroids"}},
        "showlegend": False,
    }
    data = [bars | {"marker": {"color": list(shades.values())}}]
    return {"states": Plot("States", "As the model judges each row.", data, layout)}
