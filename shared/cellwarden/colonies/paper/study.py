"""Repeats the paper's tables 2 to 5 and its figures 4 and 6a."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from cellwarden.assay import Cell, Summary
from cellwarden.colonies.grading.lessons import Lessons
from cellwarden.colonies.grading.sheet import MARKED
from cellwarden.colonies.paper import charts, findings
from cellwarden.colonies.paper.findings import Row
from cellwarden.colonies.paper.options import Study
from cellwarden.learning.contract import Progress
from cellwarden.report.study import StudyFolder
from cellwarden.threads import one_blas_thread

_TITLES = {
    "graders": "How the graders differ",
    "features": "The detected features in each class",
    "planes": "The classes in two features at a time",
    "grid": "The SVM's grid search",
    "detectors": "The detectors against the marks",
}


def run_study(lessons: Lessons, out: Path, settings: Study, progress: Progress) -> Summary:
    origin = "simulated" if lessons.simulated else "real"
    folder = StudyFolder(out, __package__, _TITLES, origin)
    course, marked = lessons.course(settings.seed), findings.marked_features(lessons)
    with one_blas_thread():
        progress(0, "Searching the grid")
        grid = findings.search_grid(lessons, course)
        people, models = findings.of_graders(lessons), findings.of_models(lessons, course, progress)
    progress(0.75, "Drawing")
    figures = {
        "features": charts.distributions(lessons, course),
        "planes": charts.planes(lessons, course),
        "grid": charts.surface(grid),
    }
    warnings = [*lessons.warnings, *lessons.grouping.warnings]
    if people:
        figures["graders"] = charts.graders(lessons)
    else:
        warnings.append("Tables 2 and 3 and figure 4a need tiles that several graders have seen.")
    if np.isfinite(marked).any():
        figures["detectors"] = charts.detectors(lessons, course.tiles.features, marked)
    else:
        warnings.append(f"Figure 6a needs your own measurements, under {', '.join(MARKED)}.")
    rows = [*people, grid.row, *models]
    summary = _summary(lessons, rows, grid, origin)
    folder.write_figures(figures)
    tables = {"f-measures.csv": _records(rows), "tukey.csv": findings.differences(lessons, course)}
    folder.write_tables(tables)
    folder.write_page(summary, warnings=warnings)
    return summary


def _summary(lessons: Lessons, rows: Sequence[Row], grid: findings.Grid, origin: str) -> Summary:
    means = [(row, fmean(row.f_measure.values())) for row in rows]
    parts = [f"{f:.2f} for the {r.graded_by}" for r, f in means if r.table == 5 and not r.line]
    if people := [f for row, f in means if row.table == 2]:
        parts.append(f"{fmean(people):.2f} for the graders")
    c, gamma = (10**power for power in grid.best)
    facts = {
        "tiles": f"{len(lessons.owners):,}",
        "split by": lessons.grouping.units,
        "best of the grid": f"C {c:.3g}, γ {gamma:.3g}",
    }
    cells = [
        [str(row.table), row.graded_by, row.line or "all"]
        + [f"{row.f_measure[n]:.2f}" if n in row.f_measure else "–" for n in lessons.classes]
        + [f"{mean:.2f}"]
        for row, mean in means
    ]
    columns = ["Table", "Graded by", "Cell line", *(f"F, {n}" for n in lessons.classes), "Mean"]
    return Summary(f"the F-measure is {', '.join(parts)}, on {origin} data", facts, columns, cells)


def _records(rows: Sequence[Row]) -> list[dict[str, Cell]]:
    return [
        {
            "table": row.table,
            "graded_by": row.graded_by,
            "cell_line": row.line,
            "class": name,
            "f_measure": value,
        }
        for row in rows
        for name, value in row.f_measure.items()
    ]
