"""An image's figures for the report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cellwarden.assay import Analysis
from cellwarden.colonies import views
from cellwarden.colonies.figures import layers
from cellwarden.colonies.figures.layers import Layers
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.views import Extent
from cellwarden.report.plots import GREY


def draw(analysis: Analysis[Colonies]) -> dict[str, Figure]:
    result = analysis.result
    figures = {
        "quality" if result.shares else "colonies": _figure(result, 7, layers.quality(analysis))
    }
    if result.tiles:
        figures["detectors"] = _figure(result, 7, layers.detections(analysis))
        figures["features"] = _figure(result, 4.4, *layers.features(analysis))
    return figures


def _figure(result: Colonies, width_in: float, *panels: Layers) -> Figure:
    shape = float(np.clip(panels[0].extent.height / panels[0].extent.width, 0.25, 1.3))
    figure = Figure((width_in * len(panels), 1.1 + 0.92 * width_in * shape), layout="constrained")
    for axes, own in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _panel(axes, own, _limits(views.tiles_extent(result)))
    if result.simulated:
        figure.text(0.997, 0.997, "simulated", ha="right", va="top", color=GREY, fontsize=8)
    return figure


def _panel(axes: Axes, own: Layers, tiled: tuple[float, float, float, float]) -> None:
    limits = _limits(own.extent)
    axes.imshow(own.picture, "gray", vmin=0, vmax=255, extent=limits)
    handles = []
    for words, (colour, tiles) in own.grades.items():
        tint = ListedColormap([(0, 0, 0, 0), to_rgba(colour, 0.42)])
        axes.imshow(tiles, tint, vmin=0, vmax=1, extent=tiled, interpolation="nearest")
        handles.append(Patch(color=colour, label="\u200b" + words.replace("$", r"\$")))
    if heat := own.heat:
        ramp = LinearSegmentedColormap.from_list("", [to_rgba("w", 0.5), to_rgba(heat.colour, 0.9)])
        shown = axes.imshow(
            heat.values, ramp, vmin=0, vmax=heat.top, extent=tiled, interpolation="nearest"
        )
        axes.figure.colorbar(
            shown, ax=axes, location="bottom", aspect=40, shrink=0.8, label=heat.name
        )
    for line in own.outlines:
        axes.plot(*line.points_um.T, color=line.colour, linewidth=0.7)
        handles.append(Patch(edgecolor=line.colour, fill=False, linewidth=1.5, label=line.name))
    if handles:
        axes.figure.legend(
            handles=handles, loc="outside lower center", ncols=5, frameon=False, fontsize=9
        )
    axes.set(xlim=limits[:2], ylim=limits[2:])
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}" if value else "0 µm")
    axes.tick_params(labelsize=7)
    axes.set_title(f"{own.title}. {own.caption}" if own.caption else own.title, fontsize=9)


def _limits(extent: Extent) -> tuple[float, float, float, float]:
    return extent.left, extent.left + extent.width, extent.top + extent.height, extent.top
