"""The paper's figures 4 and 6a, and its grid search."""

from collections import Counter
from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from cellwarden.arrays import Numbers
from cellwarden.colonies.grading.lessons import Course, Lessons
from cellwarden.colonies.paper.findings import LOG_C, LOG_GAMMA, Grid

_FEATURES = ("Nucleoli in a tile", "Crack fraction", "Differentiating fraction")
_COLOURS = ("#2b6cb0", "#e0a020", "#c53030", "#2f855a", "#805ad5", "#718096", "#d53f8c")
_MOST_POINTS = 3000


def graders(lessons: Lessons) -> Figure:
    """What each grader called the tiles of each consensus."""
    shared = [s for s in lessons.samples if s.label and len(s.votes) > 1]
    counts = Counter((s.label, by, grade) for s in shared for by, grade in s.votes.items())
    names, grades = (sorted({key[part] for key in counts}) for part in (1, 2))
    figure = Figure((10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(lessons.classes), sharey=True)
    for axes, label in zip(panels, lessons.classes, strict=True):
        below = np.zeros(len(names))
        for number, grade in enumerate(grades):
            own = [counts[label, name, grade] for name in names]
            axes.bar(range(len(names)), own, bottom=below, color=_colour(number), label=grade)
            below += own
        axes.set_xticks(range(len(names)), names, parse_math=False)
        axes.set_title(f"Consensus: {label}", parse_math=False, fontsize=10)
        axes.set_xlabel("Grader")
    panels[0].set_ylabel("Tiles")
    return _with_legend(figure, "Called")


def distributions(lessons: Lessons, course: Course) -> Figure:
    lines = _lines(lessons)
    names = np.unique(lines).tolist()
    figure = Figure((10, 3.6), layout="constrained")
    panels = figure.subplots(1, 3)
    for axes, title, values in zip(panels, _FEATURES, course.tiles.features.T, strict=True):
        for number, line in enumerate(names):
            boxes = axes.boxplot(
                [
                    values[(lines == line) & (course.targets == k)]
                    for k in range(course.class_count)
                ],
                positions=np.arange(course.class_count) + 0.8 * ((number + 0.5) / len(names) - 0.5),
                widths=0.7 / len(names),
                patch_artist=True,
                label=line,
                medianprops={"color": "black"},
                flierprops={"markersize": 2},
            )
            for box in boxes["boxes"]:
                box.set_facecolor(_colour(number + 3))
        axes.set_xticks(range(course.class_count), lessons.classes, parse_math=False)
        axes.set_ylabel(title)
    return _with_legend(figure, "Cell line")


def planes(lessons: Lessons, course: Course) -> Figure:
    course = course[course.some(_MOST_POINTS)]
    figure = Figure((10, 3.6), layout="constrained")
    for axes, (x, y) in zip(figure.subplots(1, 3), combinations(range(3), 2), strict=True):
        for number, name in enumerate(lessons.classes):
            own = course.tiles.features[course.targets == number]
            axes.scatter(own[:, x], own[:, y], 9, _colour(number), alpha=0.5, lw=0, label=name)
        axes.set(xlabel=_FEATURES[x], ylabel=_FEATURES[y])
    return _with_legend(figure, "Consensus")


def surface(grid: Grid) -> Figure:
    figure = Figure((5.5, 4.2), layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(LOG_GAMMA, LOG_C, grid.f_measures, cmap="viridis")
    axes.plot(*grid.best[::-1], "k*", markersize=12)
    axes.set(xlabel="log₁₀ γ", ylabel="log₁₀ C")
    figure.colorbar(mesh, label="Mean F-measure in three folds")
    return figure


def detectors(lessons: Lessons, detected: Numbers, marked: Numbers) -> Figure:
    known, lines = np.isfinite(marked[:, 0]), _lines(lessons)
    figure = Figure((10, 3.8), layout="constrained")
    for axes, title, x, y in zip(
        figure.subplots(1, 3), _FEATURES, marked.T, detected.T, strict=True
    ):
        for number, line in enumerate(np.unique(lines).tolist()):
            own = known & (lines == line)
            axes.scatter(x[own], y[own], 9, _colour(number + 3), alpha=0.5, lw=0, label=line)
        varies = np.ptp(x[known]) and np.ptp(y[known])
        fit = f", R² {np.corrcoef(x[known], y[known])[0, 1] ** 2:.2f}" if varies else ""
        axes.axline((0, 0), slope=1, color="#777777", linewidth=0.8)
        axes.set(xlabel="Marked", ylabel="Detected")
        axes.set_title(title + fit, fontsize=10)
    return _with_legend(figure, "Cell line")


def _lines(lessons: Lessons) -> Numbers:
    return np.array([sample.line or "not given" for sample in lessons.samples])[lessons.owners]


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _with_legend(figure: Figure, title: str) -> Figure:
    entries = figure.axes[0].get_legend_handles_labels()
    for text in figure.legend(*entries, loc="outside right center", title=title).get_texts():
        text.set_parse_math(False)
    return figure
