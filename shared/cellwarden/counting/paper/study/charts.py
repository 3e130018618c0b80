"""The paper's figures 5, 6 and 7, and the learning curves."""

from collections import defaultdict
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cellwarden.counting.cells import Cells
from cellwarden.counting.matching import count_error
from cellwarden.counting.paper.study.findings import METHODS, UNET, Findings
from cellwarden.images import preview

TITLES = {
    "errors": "Count error against the training images and the training length",
    "counts": "Counted against true",
    "outlines": "What each method outlines",
    "learning-curves": "Learning curves of the paper's U-Net",
}
_COLOURS = dict(zip(METHODS, ("#CC79A7", "#D55E00", "#0072B2", "#009E73"), strict=True))
_LENGTH_STYLES = (("#003C5E", "o"), ("#0072B2", "s"), ("#56B4E9", "^"))
"""From the longest training to the shortest."""
_SHOWN_PX = 512


def draw(findings: Findings) -> dict[str, Figure]:
    """Those figures for which there are results, by name."""
    figures: dict[str, Figure] = {}
    if findings.tested:
        figures |= {"counts": _counts(findings), "outlines": _outlines(findings)}
    if findings.runs:
        figures |= {"errors": _errors(findings), "learning-curves": _curves(findings)}
    return figures


def _errors(findings: Findings) -> Figure:
    densities, sizes = findings.split.densities, findings.split.sizes
    figure, panels = _panels(len(densities), 4.4, sharey=True)
    for axes, (density, rows) in zip(panels, densities.items(), strict=True):
        for steps, (colour, marker) in _styles(findings).items():
            runs = {run.images: one for run, one in findings.runs.items() if run.steps == steps}
            means = [findings.errors(one)[density] for one in runs.values()]
            axes.plot(
                list(runs), means, color=colour, marker=marker, label=f"U-Net, {steps:,} steps"
            )
        for method, one in findings.by_method.items():
            if method != UNET:
                mean = findings.errors(one)[density]
                axes.axhline(mean, color=_COLOURS[method], linestyle="--", label=method)
        axes.set_title(f"{density} (n = {len(rows)})", fontsize=10)
        axes.set(xlabel="Training images", xticks=sizes, xlim=(0.8 * sizes[0], 1.08 * sizes[-1]))
    panels[0].set(ylabel="Mean count error", ylim=(0, None))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    _legend(figure, panels[0])
    return figure


def _counts(findings: Findings) -> Figure:
    methods, truth = findings.by_method, findings.split.truth
    figure, panels = _panels(len(methods), 3.4, sharey=False)
    reach = 1.15 * max(float(truth.max()), 1)
    for axes, (method, one) in zip(panels, methods.items(), strict=True):
        axes.axline((0, 0), slope=1, color="#9ca3af", linewidth=1)
        axes.plot(truth, one.counts, "o", color=_COLOURS[method], markersize=3, alpha=0.5)
        error = count_error(one.counts.tolist(), truth.tolist())
        axes.set_title(f"{method}: {error:.1%}", fontsize=10)
        axes.set(
            xlabel="True count", xlim=(0, reach), ylim=(0, max(reach, 1.05 * one.counts.max()))
        )
    panels[0].set_ylabel("Counted")
    return figure


def _outlines(findings: Findings) -> Figure:
    methods, rows = findings.by_method, findings.shown_rows
    figure = Figure(
        (max(3.2 * (len(methods) + 1), 6.4), 0.4 + 3.4 * len(rows)), layout="constrained"
    )
    grid = figure.subplots(len(rows), len(methods) + 1, squeeze=False)
    for shown, (row, panels) in enumerate(zip(rows, grid, strict=True)):
        image = findings.split.test[row]
        (height, width), marks = image.pixels.shape, image.marks
        if not isinstance(marks, Cells):
            panels[0].plot(*marks.T, ".", color="#ffaa00", markersize=2)
        drawn = {f"Marked: {len(marks)}": list(marks.outlines) if isinstance(marks, Cells) else []}
        drawn |= {
            f"{m}: {one.counts[row]}": list(one.outlines[shown]) for m, one in methods.items()
        }
        grey, extent = preview(image.pixels, _SHOWN_PX), (-0.5, width - 0.5, height - 0.5, -0.5)
        for axes, (title, outlines) in zip(panels, drawn.items(), strict=True):
            axes.imshow(grey, cmap="gray", vmin=0, vmax=255, extent=extent)
            lines = PolyCollection(
                outlines, facecolors="none", edgecolors="#ffaa00", linewidths=0.8
            )
            axes.add_collection(lines, autolim=False)
            axes.set_title(title, fontsize=10)
            axes.set_axis_off()
    return figure


def _curves(findings: Findings) -> Figure:
    by_size = defaultdict(list)
    for run, one in findings.runs.items():
        by_size[run.images].append((run.steps, one.curve))
    figure, panels = _panels(len(by_size), 4.4, sharey=True)
    styles = _styles(findings)
    for axes, (images, curves) in zip(panels, by_size.items(), strict=True):
        for steps, curve in curves:
            training = [epoch.training["loss"] for epoch in curve.values()]
            validation = [epoch.validation["loss"] for epoch in curve.values()]
            colour, marker = styles[steps]
            axes.plot(list(curve), training, ":", color=colour)
            label = f"{steps:,} steps"
            axes.plot(
                list(curve), validation, color=colour, marker=marker, markersize=3, label=label
            )
        axes.set_title(f"{images} training images", fontsize=10)
        axes.set(xlabel="Step", xlim=(0, 1.03 * max(styles)))
    panels[0].set(ylabel="Weighted cross-entropy", ylim=(0, None))
    _legend(figure, panels[-1], "Training dotted, validation solid")
    return figure


def _legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False, title=title)


def _styles(findings: Findings) -> dict[int, tuple[str, str]]:
    lengths = sorted({run.steps for run in findings.runs}, reverse=True)
    return dict(zip(lengths, cycle(_LENGTH_STYLES)))


def _panels(count: int, height: float, *, sharey: bool) -> tuple[Figure, list[Axes]]:
    figure = Figure((max(3.3 * count, 6.4), height), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=sharey, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels
