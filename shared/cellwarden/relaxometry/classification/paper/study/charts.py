"""The figures of accuracy and of learning."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cellwarden.relaxometry.classification.paper.study.findings import Findings
from cellwarden.relaxometry.classification.paper.study.plan import Setting

if TYPE_CHECKING:
    from cellwarden.learning.networks import Epoch

_STYLES = (("#0072B2", "o"), ("#D55E00", "s"))
_Series = Mapping[float, Sequence[float]]
"""The repeats' values at each place on the horizontal axis."""


def draw(findings: Findings) -> dict[str, Figure]:
    """Those figures for which there are results, by name."""
    plan, figures = findings.plan, {}

    def by_classes(settings: Sequence[Setting]) -> _Series:
        return {s.class_count: findings.accuracies(s) for s in settings if s in findings.runs}

    cropped, uncropped = by_classes(plan.by_classes), by_classes(plan.uncropped)
    if cropped or findings.svm:
        svm: _Series = dict(findings.svm.items())
        series = {"Network": cropped, "SVM": svm}
        figures["classes"] = _against_classes(series, findings.pool.class_counts)
    if cropped:
        counts = sorted({min(cropped), max(cropped)})
        shown = [setting for setting in plan.by_classes if setting.class_count in counts]
        figures["learning-curves"] = learning_curves(
            {f"{s.class_count} classes": [run.curve for run in findings.runs[s]] for s in shown}
        )
    if uncropped:
        series = {"Cropped to the cell peak": cropped, "Uncropped": uncropped}
        figures["crop"] = _against_classes(series, findings.pool.class_counts)
    if any(setting in findings.runs for setting in plan.by_factor):
        figures["augmentation"] = _against_augmentation(findings)
    return figures


def learning_curves(columns: Mapping[str, Sequence[Sequence[Epoch]]]) -> Figure:
    """Loss above accuracy, for each named set of runs."""
    figure = Figure((max(6.4, 4.4 * len(columns)), 5.2), layout="constrained")
    grid = figure.subplots(2, len(columns), sharex=True, sharey="row", squeeze=False)
    for (title, curves), (upper, lower) in zip(columns.items(), grid.T, strict=True):
        epochs = dict(enumerate(zip(*curves, strict=True), 1))
        for axes, name in ((upper, "loss"), (lower, "accuracy")):
            series: dict[str, _Series] = {
                "Training": {n: [e.training[name] for e in runs] for n, runs in epochs.items()},
                "Validation": {
                    n: [e.validation[name] for e in runs if e.validation]
                    for n, runs in epochs.items()
                },
            }
            _plot(axes, series)
        upper.set_title(title, fontsize=10)
        lower.set(xlabel="Epoch", xlim=(0.5, len(epochs) + 0.5))
        lower.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    grid[0, 0].set(ylabel="Cross-entropy loss", ylim=(0, None))
    grid[0, 0].legend(frameon=False)
    _percent(grid[1, 0], "Accuracy")
    return figure


def _against_classes(series: Mapping[str, _Series], counts: range) -> Figure:
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    _plot(axes, series)
    axes.set(xlabel="Number of classes", xticks=counts, xlim=(counts[0] - 0.5, counts[-1] + 0.5))
    _percent(axes, "Test accuracy")
    axes.legend(frameon=False, loc="lower left")
    return figure


def _against_augmentation(findings: Findings) -> Figure:
    plan = findings.plan
    figure = Figure((9.6, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(2, 3))
    usual = plan.by_factor[0].augmentation.amounts, plan.by_amounts[0].augmentation.factor
    factors = [str(setting.augmentation.factor) for setting in plan.by_factor]
    amounts = [setting.augmentation.amounts.replace(", ", "\n") for setting in plan.by_amounts]
    for axes, settings, ticks, label in (
        (left, plan.by_factor, factors, f"Augmentation factor, at {usual[0]}"),
        (right, plan.by_amounts, amounts, f"Stretch and shift, at factor {usual[1]}"),
    ):
        found: _Series = {x: findings.accuracies(setting) for x, setting in enumerate(settings)}
        _plot(axes, {"Network": found}, line="none")
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set(xlabel=label, xlim=(-0.5, len(ticks) - 0.5))
    _percent(left, "Test accuracy")
    return figure


def _plot(axes: Axes, series: Mapping[str, _Series], line: str = "-") -> None:
    """Means, with a standard deviation to either side."""
    shown = [
        (name, found, style)
        for (name, points), style in zip(series.items(), _STYLES, strict=False)
        if (found := {x: values for x, values in points.items() if values})
    ]
    for side, (name, found, (colour, marker)) in enumerate(shown):
        axes.errorbar(
            np.array(list(found)) + 0.1 * (side - (len(shown) - 1) / 2),
            [np.mean(values) for values in found.values()],
            [np.std(values, ddof=int(len(values) > 1)) for values in found.values()],
            label=name,
            color=colour,
            marker=marker,
            markersize=4,
            linestyle=line,
            elinewidth=0.8,
        )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e5e7eb", linewidth=0.6)


def _percent(axes: Axes, label: str) -> None:
    axes.set(ylabel=label, ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
