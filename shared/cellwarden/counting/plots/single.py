"""One image with its cells, or one chip's map, trends and odd spots."""

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Plot
from cellwarden.counting import fields, views
from cellwarden.counting.result import Chip, Count, Spot, Trend
from cellwarden.counting.wording import drift, many, trends
from cellwarden.images.display import encoded
from cellwarden.report.plots import COLOURS, Json, backdrop, picture_axes

_MOST_OUTLINES = 3000
"""More would make a browser slow, so they are drawn into the picture."""
_SYMBOLS = {"flagged": "triangle-up", "empty": "x", "outlying": "circle", "off target": "square"}
_SCALE = [[0, "#053061"], [0.25, "#4393c3"], [0.5, "#f7f7f7"], [0.75, "#d6604d"], [1, "#67001f"]]


def plot(analysis: Analysis[Count]) -> list[Plot]:
    result = analysis.result
    if not (chip := result.chip):
        return [_overlay(analysis), *([_diameters(analysis)] if result.count else [])]
    errors = views.line_errors(result, chip)
    lines = [
        _trend(line, trend, errors[line]) for line, trend in trends(chip).items() if trend.means[1:]
    ]
    return [_heat_map(result, chip), _gallery(analysis), *lines]


def _overlay(analysis: Analysis[Count]) -> Plot:
    height, width = analysis.arrays["shape"].tolist()
    is_few = analysis.result.count <= _MOST_OUTLINES
    points: list[list[float | None]] = []
    if is_few:
        for outline in (fields.cells(analysis).outlines + 0.5).astype(float).round(1).tolist():
            points += [*outline, outline[0], [None, None]]
    trace = {
        "name": "Outlines",
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "mode": "lines",
        "line": {"color": COLOURS[4], "width": 1},
        "hoverinfo": "skip",
    }
    picture = backdrop(
        encoded(views.overview(analysis, marked=not is_few), 88).tobytes(), 0, 0, width, height
    )
    layout = {**picture_axes(0, 0, width, height), "images": [picture], "showlegend": bool(points)}
    caption = "Drag to zoom in." + " Click the legend to hide the outlines." * bool(points)
    return Plot(many(analysis.result.count, "cell"), caption, [trace], layout)


def _diameters(analysis: Analysis[Count]) -> Plot:
    sizes, unit = views.diameters(analysis)
    heights, edges = np.histogram(sizes, 30, (0, 1.05 * sizes.max()))
    bars = {
        "type": "bar",
        "x": (edges[:-1] + edges[1] / 2).astype(float).round(2).tolist(),
        "y": heights.tolist(),
        "marker": {"color": COLOURS[0]},
        "hovertemplate": f"%{{y}} cells of about %{{x:.1f}} {unit}<extra></extra>",
    }
    axes = {"xaxis": _titled(f"Diameter ({unit})"), "yaxis": _titled("Cells"), "bargap": 0.05}
    caption = "A second hump at larger sizes suggests clumps that were counted as one."
    return Plot("Cell sizes", caption, [bars], axes)


def _titled(title: str, **more: object) -> Json:
    return {"title": {"text": title}, **more}


def _numbered(title: str, number: int) -> Json:
    step, ends = 1 if number <= 16 else 5, [0.5, number + 0.5]
    return _titled(title, tick0=0, dtick=step, showgrid=False, range=ends)


def _describe(spot: Spot) -> str:
    words = f"Row {spot.row}, column {spot.column}"
    if spot.count is not None and spot.count_interval:
        words += f"<br>{many(spot.count, 'cell')} (95%: {'–'.join(map(str, spot.count_interval))})"
    return "<br>".join([words, *spot.remarks])


def _heat_map(result: Count, chip: Chip) -> Plot:
    low, high = views.colour_range(result, chip)
    rows = [result.spots[row * chip.columns :][: chip.columns] for row in range(chip.rows)]
    data: list[Json] = [
        {
            "type": "heatmap",
            "x": list(range(1, chip.columns + 1)),
            "y": list(range(1, chip.rows + 1)),
            "z": [[spot.count for spot in row] for row in rows],
            "zmin": low,
            "zmax": high,
            "colorscale": _SCALE,
            "colorbar": {"title": {"text": "Cells"}, "thickness": 10, "outlinewidth": 0},
            "hovertext": [[_describe(spot) for spot in row] for row in rows],
            "hoverinfo": "text",
            "customdata": [[None if s.count is None else s.name for s in row] for row in rows],
            "xgap": 1,
            "ygap": 1,
        }
    ]
    for kind, spots in views.marks(result).items():
        edge = {"color": "black", "width": 1}
        data.append(
            {
                "name": kind,
                "x": [spot.column for spot in spots],
                "y": [spot.row for spot in spots],
                "mode": "markers",
                "marker": {"symbol": _SYMBOLS[kind], "color": "white", "size": 8, "line": edge},
                "hoverinfo": "skip",
                "showlegend": True,
            }
        )
    layout = {
        "xaxis": _numbered("Column", chip.columns),
        "yaxis": _numbered("Row", chip.rows) | {"range": [chip.rows + 0.5, 0.5]},
    }
    middle = "the target" if result.check else "the median"
    return Plot(
        "Cells on each spot", f"White is {middle}. Click a spot to see its cells.", data, layout
    )


def _trend(line: str, trend: Trend, errors: Numbers) -> Plot:
    numbers = list(range(1, len(trend.means) + 1))
    data: list[Json] = [
        {
            "x": numbers,
            "y": trend.means,
            "error_y": {"array": errors.round(2).tolist(), "thickness": 1, "width": 0},
            "mode": "markers",
            "marker": {"color": [COLOURS[number in trend.odd] for number in numbers], "size": 7},
            "hovertemplate": f"{line} %{{x}}: %{{y:.1f}} cells a spot<extra></extra>",
        }
    ]
    if ends := views.trend_line(trend):
        style = {"mode": "lines", "line": {"color": COLOURS[1]}, "hoverinfo": "skip"}
        data.append({"x": [1, len(numbers)], "y": ends, **style})
    layout = {
        "xaxis": _numbered(line.capitalize(), len(numbers)),
        "yaxis": _titled("Mean cells a spot", rangemode="tozero"),
        "showlegend": False,
    }
    caption = f"The trend from first to last: {drift(trend)}. Bars are 95%, without empty spots."
    return Plot(f"By {line}", caption, data, layout)


def _gallery(analysis: Analysis[Count]) -> Plot:
    shown = views.gallery(analysis)
    columns = 2 if len(shown) == 4 else min(len(shown), 4)
    pictures, titles = [], []
    for index, (title, picture) in enumerate(shown):
        left, top = 1.04 * (index % columns), 1.25 * (index // columns)
        height, width = (side / max(picture.shape) for side in picture.shape[:2])
        pictures.append(backdrop(encoded(picture, 88).tobytes(), left, top, width, height))
        place = {"x": left, "y": top, "xanchor": "left", "yanchor": "bottom", "align": "left"}
        words = title.replace(", ", "<br>", 1 if len(title) > 18 else 0)
        titles.append({"text": words, **place, "showarrow": False, "font": {"size": 9}})
    frame = picture_axes(0, -0.25, 1.04 * columns, top + 1)
    layout = {**frame, "images": pictures, "annotations": titles, "showlegend": False}
    caption = "A usual spot, then the oddest, with their counts. Drag to zoom in."
    return Plot("Spots to look at", caption, [{"x": [], "y": []}], layout)
