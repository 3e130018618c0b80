"""The paper's figure 3, with the default model beside its network."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cellwarden.assay import Cell, Summary
from cellwarden.learning.contract import Progress
from cellwarden.report.study import StudyFolder
from cellwarden.spheroids.paper.options import Study
from cellwarden.spheroids.paper.training import Outcome, train
from cellwarden.spheroids.viability.card import Grades
from cellwarden.spheroids.viability.lessons import Lessons

_TITLES = {
    "learning": "How the paper's network learned",
    "classes": "Each class on the test set",
}
_MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_PAPER, _DEFAULT = "#d9822b", "#2b6cb0"


def run_study(lessons: Lessons, out: Path, settings: Study, progress: Progress) -> Summary:
    origin = "simulated" if lessons.simulated else "real"
    folder = StudyFolder(out, __package__, _TITLES, origin)

    def write(outcome: Outcome) -> None:
        folder.write_figures({"learning": _curves(outcome), "classes": _bars(outcome)})
        folder.write_tables({"classes.csv": _scores(outcome), "learning.csv": _epochs(outcome)})
        warnings = (*lessons.warnings, *lessons.grouping.warnings)
        folder.write_page(_summary(outcome, origin), warnings=warnings)

    return _summary(train(lessons, settings, progress, so_far=write), origin)


def _summary(outcome: Outcome, origin: str) -> Summary:
    paper, default = outcome.best.score, outcome.default_score
    headline = (
        f"the paper's network is right for {paper.accuracy:.1%} and the default for "
        f"{default.accuracy:.1%}, on {origin} data"
    )
    facts = {
        "test": paper.validation,
        "folds": str(len(outcome.folds)),
        "epochs": str(len(outcome.best.curve)),
    }
    rows = [
        [method, name, *(f"{getattr(score, key)[name]:.2f}" for key in _MEASURES)]
        for method, score in (("paper", paper), ("default", default))
        for name in score.f1
    ]
    return Summary(headline, facts, ["Method", "Class", *_MEASURES.values()], rows)


def _scores(outcome: Outcome) -> list[dict[str, Cell]]:
    scores = {f"paper, fold {n}": fold.score for n, fold in enumerate(outcome.folds, 1)}
    named: Mapping[str, Grades] = scores | {"default": outcome.default_score}
    return [
        {"method": method, "class": name} | {key: getattr(score, key)[name] for key in _MEASURES}
        for method, score in named.items()
        for name in score.f1
    ]


def _epochs(outcome: Outcome) -> list[dict[str, Cell]]:
    return [
        {"fold": number, "epoch": epoch}
        | {f"{side}_{key}": x for side, own in vars(point).items() for key, x in own.items()}
        for number, fold in enumerate(outcome.folds, 1)
        for epoch, point in enumerate(fold.curve, 1)
    ]


def _curves(outcome: Outcome) -> Figure:
    figure = Figure((9, 3.8), layout="constrained")
    for axes, key in zip(figure.subplots(1, 2), ("accuracy", "loss"), strict=True):
        for side, colour in (("training", "#777777"), ("validation", _PAPER)):
            each = np.array([[getattr(e, side)[key] for e in fold.curve] for fold in outcome.folds])
            epochs = np.arange(1, each.shape[1] + 1)
            axes.plot(epochs, each.T, color=colour, alpha=0.25, linewidth=0.8)
            axes.plot(epochs, each.mean(axis=0), ".-", color=colour, label=side)
        axes.set(xlabel="Epoch", ylabel=key.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return figure


def _bars(outcome: Outcome) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    names = list(outcome.default_score.f1)
    places = np.arange(len(names))
    for axes, (key, title) in zip(figure.subplots(1, 3), _MEASURES.items(), strict=True):
        each = np.array([list(getattr(fold.score, key).values()) for fold in outcome.folds])
        default = list(getattr(outcome.default_score, key).values())
        axes.bar(places - 0.2, each.mean(axis=0), 0.4, color=_PAPER, label="paper's network")
        axes.plot(places - 0.2, each.T, "k.", markersize=3)
        axes.bar(places + 0.2, default, 0.4, color=_DEFAULT, label="default")
        axes.set_xticks(places, names, rotation=20, parse_math=False)
        axes.set(title=title, ylim=(0, 1.03))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
