"""What several figures are made of."""

import re
from collections.abc import Sequence
from itertools import cycle, takewhile

import contourpy
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.fingerprint import densities
from cellwarden.flow.fingerprint.card import Extent
from cellwarden.flow.monitor.card import LIMIT
from cellwarden.learning.composition import among
from cellwarden.report.plots import COLOURS, GREY, Json, text

BLUE, RED, GREEN = COLOURS[:3]
CONTOURS = "Contours hold 50, 80 and 95%"
_ENCLOSED = {0.5: 2.4, 0.8: 1.5, 0.95: 0.8}
"""The width of the line around each share."""
_USUAL = {"live": GREEN, "dead": RED}
_ASPECT = 1.4
_MOST_NAMED, _LONGEST_NAME = 40, 25


def colours(classes: Sequence[str]) -> dict[str, str]:
    """Live is green and dead is red, wherever they appear."""
    usual = {n: colour for own, colour in _USUAL.items() for n in among({own: 1}, classes)}
    others = cycle([colour for colour in COLOURS if colour not in usual.values()])
    return {name: usual.get(name) or next(others) for name in classes}


def axis(title: str, **more: object) -> Json:
    return {"title": {"text": title}, **more}


def dots(points: Numbers, name: str, colour: str, size: float = 3, **more: object) -> Json:
    x, y = np.round(points.astype(float), 3).T.tolist()
    marker = {"color": colour, "size": size}
    own = {"name": text(name), "x": x, "y": y, "mode": "markers", "marker": marker}
    return own | {"hoverinfo": "skip", **more}


def line(
    x: Sequence[object], y: Sequence[object], colour: str, name: str = "", **style: object
) -> Json:
    named = {"name": text(name)} if name else {"showlegend": False}
    own = {"x": list(x), "y": list(y), "mode": "lines", "line": {"color": colour, **style}}
    return own | named | {"hoverinfo": "skip"}


def errors(values: Sequence[float], intervals: Sequence[Sequence[float]], scale: float) -> Json:
    down, up = np.abs(np.transpose(intervals) - np.array(values)) * scale
    return {"array": up.tolist(), "arrayminus": down.tolist(), "thickness": 1.2, "width": 0}


def contours(points: Numbers, extent: Extent, name: str, colour: str) -> list[Json]:
    grid = densities.density(points, extent)
    if not grid.any():
        return []
    tracer = contourpy.contour_generator(*densities.axes(extent), grid, line_type="Separate")
    traces: list[Json] = []
    for level, width in zip(
        densities.levels(grid, list(_ENCLOSED)), _ENCLOSED.values(), strict=True
    ):
        rings = [np.asarray(ring).round(3).tolist() for ring in tracer.lines(level)]
        x, y = ([corner[i] for ring in rings for corner in (*ring, [None] * 2)] for i in (0, 1))
        trace = line(x, y, colour, "" if traces else name, width=width)
        traces.append(trace | {"legendgroup": text(name)})
    return traces


def peak(points: Numbers, extent: Extent) -> Numbers:
    """Where the points are densest."""
    grid, (x, y) = densities.density(points, extent), densities.axes(extent)
    row, column = np.unravel_index(grid.argmax(), grid.shape)
    return np.array([x[column], y[row]])


def plane(extent: Extent, name: str) -> Json:
    """Axes in a figure's own proportions, so that what looks nearest is so."""
    left, right, bottom, top = extent
    reach = max((right - left) / _ASPECT, top - bottom) / 2
    x, y = (left + right) / 2, (bottom + top) / 2
    return {
        "xaxis": axis(f"{name} 1", range=[x - _ASPECT * reach, x + _ASPECT * reach]),
        "yaxis": axis(f"{name} 2", range=[y - reach, y + reach]),
    }


def run_axis(names: Sequence[str], title: str = "") -> Json:
    """A place for each run, from 0."""
    short = list(map(text, _shortened(names))) if len(names) <= _MOST_NAMED else []
    ticks = {"tickvals": list(range(len(short))), "ticktext": short}
    return axis(title, range=[-0.5, len(names) - 0.5], showgrid=False, **ticks)


def _shortened(names: Sequence[str]) -> list[str]:
    """An instrument's names are long and much alike, so the words that they share go first."""
    long = {name: re.findall(r"[^\W_]+|.", name) for name in names if len(name) > _LONGEST_NAME}
    start, end = (_shared([words[::way] for words in long.values()]) for way in (1, -1))
    short = {}
    for name, words in long.items():
        rest, half = "".join(words[start : len(words) - end]) or name, _LONGEST_NAME // 2
        short[name] = rest if len(rest) <= _LONGEST_NAME else f"{rest[:half]}…{rest[-half:]}"
    return [short.get(name, name) for name in names]


def _shared(lists: Sequence[Sequence[str]]) -> int:
    """How many words they all begin with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def chart_of(
    names: Sequence[str], scores: Sequence[float], marks: list[Json]
) -> tuple[list[Json], Json]:
    """A control chart's data and layout."""
    limit = line([-0.5, len(names) - 0.5], [LIMIT] * 2, RED, "limit", dash="dash", width=1.5)
    course = line(range(len(scores)), scores, GREY, width=1)
    height = axis("Distance from the references", range=[0, 1.12 * max(*scores, 1.2 * LIMIT)])
    return [limit, course, *marks], {"xaxis": run_axis(names), "yaxis": height}
