"""Draws an interactive figure with matplotlib, so that a report needs no second description of it.

It knows bars, markers, lines, error bars and heat maps on linear axes.
"""

import html
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from cellwarden.assay import Plot
from cellwarden.report.plots import CAPTION_GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_POINTS_A_PX = 0.75
_DASHES = {"solid": "-", "dash": "--", "dot": ":"}
_SYMBOLS = {"circle": "o", "diamond": "D", "x": "X"}
_LONGEST_FLAT_LABELS, _LINE, _LEGEND_LINE = 60, 95, 95


def still(plot: Plot) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 5.3), layout="constrained")
    axes = figure.subplots()
    draw(axes, plot)
    figure.suptitle(plot.title, fontsize=12, parse_math=False)
    axes.set_title(
        textwrap.fill(plot.caption, _LINE), fontsize=8, color=CAPTION_GREY, parse_math=False
    )
    if labels := axes.get_legend_handles_labels()[1]:
        columns = int(np.clip(_LEGEND_LINE // (max(map(len, labels)) + 6), 1, 5))
        figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    return figure


def draw(axes: Axes, plot: Plot) -> None:
    for trace in plot.data:
        shown = trace.get("showlegend", True) and plot.layout.get("showlegend", True)
        # Matplotlib hides a label that begins with an underscore.
        label = f"\u200b{_plain(trace['name'])}" if shown and "name" in trace else None
        if trace.get("type") == "heatmap":
            _heat_map(axes, trace)
        else:
            (_bars if trace.get("type") == "bar" else _marks)(axes, trace, label)
    _set(axes.xaxis, plot.layout.get("xaxis", {}))
    _set(axes.yaxis, plot.layout.get("yaxis", {}))
    axes.set(
        xlim=plot.layout.get("xaxis", {}).get("range"),
        ylim=plot.layout.get("yaxis", {}).get("range"),
    )
    axes.set_title(plot.title, fontsize=11, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)


def _plain(text: str) -> str:
    return html.unescape(text.replace("<br>", "\n")).replace("$", r"\$")


def _errors(trace: Mapping[str, Any]) -> Any:
    bars = trace.get("error_y")
    return bars and np.maximum([bars["arrayminus"], bars["array"]], 0)


def _bars(axes: Axes, trace: Mapping[str, Any], label: str | None) -> None:
    colour, errors = trace["marker"]["color"], _errors(trace)
    axes.bar(trace["x"], trace["y"], trace["width"], color=colour, yerr=errors, label=label)


def _heat_map(axes: Axes, trace: Mapping[str, Any]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    colours = LinearSegmentedColormap.from_list("", [tuple(stop) for stop in trace["colorscale"]])
    x, y, z = (np.array(trace[axis], float) for axis in "xyz")
    edges = (np.append(centres - 0.5, centres[-1] + 0.5) for centres in (x, y))
    mesh = axes.pcolormesh(*edges, z, cmap=colours, vmin=trace["zmin"], vmax=trace["zmax"])
    axes.figure.colorbar(mesh, aspect=40, label=_plain(trace["colorbar"]["title"]["text"]))
    for (row, column), words in np.ndenumerate(trace.get("text", np.empty((0, 0)))):
        axes.text(
            x.item(column), y.item(row), _plain(str(words)), ha="center", va="center", fontsize=9
        )


def _marks(axes: Axes, trace: Mapping[str, Any], label: str | None) -> None:
    line, marker = trace.get("line", {}), trace.get("marker", {})
    x, y = (np.array(trace[axis], float) for axis in "xy")
    colour = (marker or line)["color"]
    if (errors := _errors(trace)) is not None:
        axes.errorbar(x, y, errors, fmt="none", color=colour, elinewidth=0.8)
    axes.plot(
        x,
        y,
        color=colour,
        alpha=trace.get("opacity"),
        label=label,
        linestyle=_DASHES[line.get("dash", "solid")] if line else "none",
        linewidth=line.get("width", 2) * _POINTS_A_PX,
        marker=_SYMBOLS[marker.get("symbol", "circle")] if marker else None,
        markersize=marker.get("size", 6) * _POINTS_A_PX,
        markeredgewidth=0,
    )


def _set(axis: Axis, layout: Mapping[str, Any]) -> None:
    axis.set_label_text(_plain(layout.get("title", {}).get("text", "")))
    if "tickvals" in layout:
        labels = [_plain(label) for label in layout["ticktext"]]
        is_long = sum(len(label.partition("\n")[0]) for label in labels) > _LONGEST_FLAT_LABELS
        turned: dict[str, Any] = {"rotation": 45, "ha": "right", "fontsize": 8} if is_long else {}
        axis.set_ticks(layout["tickvals"], labels, **turned)
