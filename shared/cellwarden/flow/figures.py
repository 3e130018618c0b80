"""A run's figures and the galleries behind them, for the report and the dashboard."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Gallery, Plot
from cellwarden.flow import pictures, sizes, table
from cellwarden.flow.particles import Particles
from cellwarden.flow.plots import parts, single
from cellwarden.flow.result import Flow
from cellwarden.flow.views import View
from cellwarden.report.plots import GREY
from cellwarden.report.still import still

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BY_SIZE = 800
_MOST_CLASSES = 8
_EXPLAIN = "The particles that explain the alert, the most telling first"


def plot(analysis: Analysis[Flow]) -> list[Plot]:
    view = View(analysis)
    behind = galleries(analysis, view)
    plots = single.plots(analysis, view).items()
    return [replace(plot, gallery=behind.get(name)) for name, plot in plots]


def draw(analysis: Analysis[Flow]) -> dict[str, Figure]:
    view = View(analysis)
    figures = {name: still(plot) for name, plot in single.plots(analysis, view).items()}
    if groups := _typical(analysis.result, view):
        figures["images"] = pictures.draw(groups)
    if analysis.result.simulated:
        for figure in figures.values():
            figure.text(0.995, 0.99, "simulated", ha="right", va="top", color=GREY, fontsize=8)
    return figures


def galleries(analysis: Analysis[Flow], view: View | None = None) -> dict[str, Gallery]:
    view, result, found = view or View(analysis), analysis.result, {}
    particles = view.sample.particles
    names = table.names(analysis, view.sample.rows)

    def gallery(
        rows: Numbers, points: Numbers | None = None, start: Numbers | None = None
    ) -> Gallery:
        sizes_um = particles.diameters_um[rows].tolist()
        notes = [
            f"{names[row]}, {size_um:.1f} µm" if result.um_per_px else names[row]
            for row, size_um in zip(rows, sizes_um, strict=True)
        ]
        fixed = Gallery(pictures.sheet(particles[rows]), pictures.SHEET_COLUMNS, notes)
        if points is None or start is None:
            return replace(fixed, title=f"{_EXPLAIN}.")
        return replace(fixed, points=points.astype(float).round(3).tolist(), start=start.tolist())

    if view.classes and result.cells:
        points = view.cell_points
        found["fingerprints"] = gallery(view.cells, points, parts.peak(points, view.extent))
    if len(view.explaining):
        found["control-chart"] = gallery(view.explaining[: pictures.NEAREST])
    if result.drift and result.particles:
        points, odd = analysis.arrays["map_points"], analysis.arrays["map_explaining"]
        start = parts.peak(
            points[odd] if len(odd) else points, tuple(analysis.arrays["map_extent"])
        )
        found["map"] = gallery(view.random, points, start)
    if result.um_per_px and result.particles:
        places = single.size_axis(particles.diameters_um)
        rows = _spread(places)
        usual = np.median(places[view.cells if result.cells else rows], keepdims=True)
        found["sizes"] = gallery(rows, places[rows, None], usual)
    return found


def _spread(places: Numbers) -> Numbers:
    """Rows from all along an axis, so that rare sizes show as well as common ones."""
    bins = ((places - places.min()) / max(np.ptp(places), 1e-9) * 19).astype(int)
    return np.concatenate([np.flatnonzero(bins == n)[: _BY_SIZE // 20] for n in np.unique(bins)])


def _typical(result: Flow, view: View) -> dict[str, Particles]:
    groups = {_EXPLAIN: view.explaining}
    if view.classes:
        counts = np.bincount(view.cell_classes + 1, minlength=len(view.classes) + 1)[1:]
        for index in np.argsort(-counts)[:_MOST_CLASSES].tolist():
            name, own = list(view.classes)[index], np.flatnonzero(view.cell_classes == index)
            peak = parts.peak(view.classes[name], view.extent)
            rows = own[pictures.nearest(view.cell_points[own], peak)]
            groups[f"Called {name}, nearest to the peak of its fingerprint"] = view.cells[rows]
        groups["Fit no class, at random"] = view.cells[view.cell_classes < 0]
    else:
        groups[f"{'Cells' if result.cell_range_um else 'Particles'}, at random"] = view.cells
    groups["Debris, at random"] = np.flatnonzero(view.kinds == sizes.DEBRIS)
    groups["Aggregates, at random"] = np.flatnonzero(view.kinds == sizes.AGGREGATE)
    particles = view.sample.particles
    return {
        title: particles[rows[: pictures.NEAREST]] for title, rows in groups.items() if len(rows)
    }
