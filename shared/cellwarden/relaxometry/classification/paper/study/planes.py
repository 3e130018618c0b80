"""The figures of centroids in the T1–T2 plane."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from sklearn.svm import SVC

from cellwarden.arrays import Floats, Ints

Points = tuple[Floats, Ints]
"""T1 and T2 in seconds, and each one's class."""

_COLOURS = to_rgba_array(color_sequences["petroff10"])
_MARKERS = "os^DvP<X>h*"
_MESH = 300


def boundaries(panels: Mapping[str, tuple[SVC, Points]], classes: Sequence[str]) -> Figure:
    """Each SVM's answer everywhere, under the centroids that it was tested on."""
    figure, row, limits_s = _planes({name: shown for name, (_, shown) in panels.items()}, classes)
    t1_s, t2_s = np.geomspace(limits_s[0], limits_s[1], _MESH).T
    mesh = np.stack(np.meshgrid(t1_s, t2_s, indexing="ij"), axis=-1).reshape(-1, 2)
    for axes, (svc, points) in zip(row, panels.values(), strict=True):
        answers = svc.predict(mesh).reshape(_MESH, _MESH)
        for target in np.unique(answers):
            axes.contourf(
                t2_s * 1e3, t1_s, answers == target, [0.5, 2], colors=[_colour(target)], alpha=0.25
            )
        _scatter(axes, points, s=26, edgecolors="white", linewidths=0.3)
    return figure


def augmented(panels: Mapping[str, Points], classes: Sequence[str]) -> Figure:
    figure, row, _ = _planes(panels, classes)
    for axes, points in zip(row, panels.values(), strict=True):
        few = len(points[1]) < 1000
        _scatter(axes, points, s=12 if few else 2, alpha=0.9 if few else 0.4, linewidths=0)
    return figure


def _planes(
    panels: Mapping[str, Points], classes: Sequence[str]
) -> tuple[Figure, list[Axes], Floats]:
    """A row of empty panels, and the least and greatest T1 and T2 that they show."""
    every_s = np.concatenate([points for points, _ in panels.values()])
    limits_s = np.quantile(every_s, [0.0005, 0.9995], axis=0) * [[1 / 1.12], [1.12]]
    figure = Figure((min(3.8 * len(panels), 10) + 2.4, 4), layout="constrained")
    row = list(figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0])
    for axes, title in zip(row, panels, strict=True):
        axes.set(xscale="log", yscale="log", xlabel="T2 (ms)")
        axes.set(xlim=limits_s[:, 1] * 1e3, ylim=limits_s[:, 0])
        axes.set_title(title, fontsize=10)
        for axis, (low, high) in zip((axes.yaxis, axes.xaxis), limits_s.T, strict=True):
            wide = high > 4 * low
            axis.set_major_locator(
                LogLocator(subs=(1, 2, 3, 5)) if wide else MaxNLocator(5, steps=(1, 2, 5))
            )
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(NullLocator())
    row[0].set_ylabel("T1 (s)")
    keys = [
        Line2D([], [], color=_colour(target), marker=_marker(target), linestyle="none")
        for target in range(len(classes))
    ]
    legend = figure.legend(keys, classes, loc="outside right center", frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure, row, limits_s


def _scatter(axes: Axes, points: Points, **style: Any) -> None:
    times_s, targets = points
    for target in np.unique(targets).tolist():
        t1_s, t2_s = times_s[targets == target].T
        axes.scatter(t2_s * 1e3, t1_s, color=_colour(target), marker=_marker(target), **style)


def _colour(target: int) -> tuple[float, float, float]:
    red, green, blue, _ = _COLOURS[target % len(_COLOURS)]
    return red, green, blue


def _marker(target: int) -> str:
    return _MARKERS[target % len(_MARKERS)]
