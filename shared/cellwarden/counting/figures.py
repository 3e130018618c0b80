"""The report's figures: of an image, its outlines and sizes; of a chip, its map and odd spots."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cellwarden.assay import Analysis
from cellwarden.counting import fields, views
from cellwarden.counting.result import Chip, Count
from cellwarden.counting.wording import drift, many, trends

_BLUE, _ORANGE, _GREY, _PINK = "#0072B2", "#D55E00", "#6b7280", "#ff4d6d"
_MARKERS = {"flagged": "^", "empty": "X", "outlying": "o", "off target": "s"}
_MOST_NUMBERED = 150


def draw(analysis: Analysis[Count]) -> dict[str, Figure]:
    result = analysis.result
    if chip := result.chip:
        figures = {
            "heat-map": _heat_map(result, chip),
            "trends": _trends(result, chip),
            "overlay": _chip_overlay(analysis, chip),
            "spots": _gallery(analysis),
        }
    else:
        figures = {"overlay": _overlay(analysis)}
        if len(parts := fields.fields(analysis)) > 4:
            figures["detail"] = _detail(max(parts, key=lambda part: len(part.cells)))
        if result.count:
            figures["diameters"] = _diameters(analysis)
    if result.simulated:
        for figure in figures.values():
            figure.supxlabel("simulated", x=0.995, ha="right", color=_GREY, fontsize=8)
    return figures


def _figure(width: float, aspect: float, spare: float = 0.8) -> tuple[Figure, Axes]:
    """For a drawing of this height over width, with `spare` inches for its labels."""
    figure = Figure((width, min(max(aspect, 0.2), 1.3) * (width - 1) + spare), layout="constrained")
    return figure, figure.subplots()


def _overlay(analysis: Analysis[Count]) -> Figure:
    height, width = analysis.arrays["shape"]
    figure, axes = _figure(9, height / width, 1.2)
    axes.imshow(views.overview(analysis), extent=(0, width, height, 0))
    axes.set(title=many(analysis.result.count, "cell"), xlabel="x (px)", ylabel="y (px)")
    return figure


def _detail(part: fields.Field) -> Figure:
    figure, axes = _figure(9, part.height_px / part.width_px, 1.2)
    box = (part.left_px, part.left_px + part.width_px, part.top_px + part.height_px, part.top_px)
    axes.imshow(views.outlined(part, 1100), extent=box)
    axes.set(title="The fullest part", xlabel="x (px)", ylabel="y (px)")
    return figure


def _diameters(analysis: Analysis[Count]) -> Figure:
    sizes, unit = views.diameters(analysis)
    figure, axes = _figure(6, 0.6)
    axes.hist(sizes, 30, range=(0, sizes.max() * 1.05), color=_BLUE)
    axes.set(xlabel=f"Cell diameter ({unit})", ylabel="Cells")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _heat_map(result: Count, chip: Chip) -> Figure:
    figure, axes = _figure(7, chip.rows / chip.columns * 0.9, 1.4)
    low, high = views.colour_range(result, chip)
    colours = colormaps["RdBu_r"].with_extremes(bad="#9ca3af")
    edges = (0.5, chip.columns + 0.5, chip.rows + 0.5, 0.5)
    image = axes.imshow(views.counts(result, chip), colours, vmin=low, vmax=high, extent=edges)
    meaning = f"Cells (white: the {'target' if result.check else 'median'})"
    bar = figure.colorbar(image, axes.inset_axes((1.02, 0, 0.025, 1)), label=meaning)
    bar.ax.set_ylim(max(low, 0), high)
    is_numbered = len(result.spots) <= _MOST_NUMBERED and max(chip.rows, chip.columns) <= 16
    for spot in result.spots if is_numbered else ():
        is_dark = spot.count is not None and abs((spot.count - low) / (high - low) - 0.5) > 0.3
        words, colour = "–" if spot.count is None else spot.count, "white" if is_dark else "black"
        axes.text(spot.column, spot.row, str(words), ha="center", va="center", color=colour)
    for kind, spots in views.marks(result).items():
        x, y = np.array([(spot.column, spot.row) for spot in spots]).T + 0.3 * is_numbered
        axes.plot(x, y, _MARKERS[kind], mfc="white", mec="black", mew=0.6, ms=5.5, label=kind)
    if views.marks(result):
        figure.legend(loc="outside upper center", ncols=4, frameon=False)
    axes.set(xlabel="Column", ylabel="Row")
    for axis, number in ((axes.xaxis, chip.columns), (axes.yaxis, chip.rows)):
        axis.set_ticks(_ticks(number))
    return figure


def _ticks(number: int) -> list[int]:
    step = 1 if number <= 16 else 5
    return [1, *range(max(step, 2), number + 1, step)]


def _trends(result: Count, chip: Chip) -> Figure:
    figure = Figure((7, 3.4), layout="constrained")
    errors = views.line_errors(result, chip)
    pair = figure.subplots(1, 2, sharey=True)
    for axes, (line, trend) in zip(pair, trends(chip).items(), strict=True):
        numbers, means = np.arange(1, len(trend.means) + 1), np.array(trend.means, float)
        if check := result.check:
            axes.axhspan(*check.mean_range, color="#009E73", alpha=0.1, lw=0, label="On target")
        axes.errorbar(numbers, means, errors[line], fmt="o", color=_BLUE, ms=3, elinewidth=0.8)
        axes.plot(trend.odd, means[np.array(trend.odd, int) - 1], "o", color=_ORANGE, zorder=3)
        if ends := views.trend_line(trend):
            axes.plot(numbers[[0, -1]], ends, color=_ORANGE)
        axes.set(xlabel=line.capitalize(), xticks=_ticks(len(numbers)))
        axes.set_title(f"{line.capitalize()} trend: {drift(trend)}", fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    if result.check:
        pair[0].legend(loc="lower left", frameon=False)
    pair[0].set(ylabel="Mean cells a spot (95%)", ylim=(0, 1.15 * max(pair[0].get_ylim()[1], 1)))
    return figure


def _chip_overlay(analysis: Analysis[Count], chip: Chip) -> Figure:
    height, width = analysis.arrays["shape"]
    figure, axes = _figure(14 if chip.columns > 16 else 9, height / width, 1.1)
    axes.imshow(views.overview(analysis), extent=(0, width, height, 0))
    spots = [spot for spot in analysis.result.spots if spot.count is not None]
    boxes, is_odd = analysis.arrays["boxes"], np.array([bool(spot.remarks) for spot in spots])
    corners = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    axes.add_collection(PolyCollection(list(corners[~is_odd]), fc="none", ec="#56B4E9", lw=0.3))
    if is_odd.any():
        odd = PolyCollection(
            list(corners[is_odd]), fc="none", ec=_PINK, lw=1.3, label="spot to look at"
        )
        axes.add_collection(odd)
    if gaps := [(s.column - 0.5, s.row - 0.5) for s in analysis.result.spots if s.count is None]:
        x, y = np.multiply(gaps, (width / chip.columns, height / chip.rows)).T
        axes.plot(x, y, "x", color=_PINK, ms=10, label="no image")
    if gaps or is_odd.any():
        figure.legend(loc="outside lower left", ncols=2, frameon=False)
    middles = corners.mean(axis=1)
    for axis, places, key in (
        (axes.xaxis, middles[:, 0], "column"),
        (axes.yaxis, middles[:, 1], "row"),
    ):
        # Reversed, so that each number stands by its first spot on a chip that is turned.
        first = {getattr(spot, key): at for spot, at in zip(spots[::-1], places[::-1], strict=True)}
        axis.set_ticks(list(first.values()), list(map(str, first)))
        axis.set_label_text(key.capitalize())
    axes.xaxis.set(ticks_position="top", label_position="top")
    return figure


def _gallery(analysis: Analysis[Count]) -> Figure:
    shown = views.gallery(analysis)
    columns = min(len(shown), 4)
    rows = -(-len(shown) // columns)
    figure = Figure((3.2 * columns, 3.5 * rows), layout="constrained")
    for number, (title, picture) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(picture)
        axes.set_title(title, fontsize=12 if len(title) < 32 else 8)
        axes.set_axis_off()
    return figure
