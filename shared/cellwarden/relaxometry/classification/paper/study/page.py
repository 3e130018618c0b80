"""Writes a study's folder: tables, figures, and one page that holds them all."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from cellwarden.relaxometry.classification.paper.study import charts
from cellwarden.relaxometry.classification.paper.study.findings import Findings
from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.tables import write_csv

_PAGE = "report.html"
_TITLES = {
    "classes": "Accuracy against the number of classes",
    "boundaries": "The SVM's decision boundaries",
    "centroids": "What augmentation does to the centroids",
    "augmentation": "Accuracy against the augmentation",
    "crop": "Cropped against uncropped maps",
    "learning-curves": "Learning curves",
}


class Page:
    def __init__(self, out: Path, findings: Findings) -> None:
        self._out, self._findings = out, findings
        self._drawn: set[str] = set()

    def add(self, figures: Mapping[str, Figure]) -> None:
        for name, figure in figures.items():
            figure.suptitle(f"{_TITLES[name]} ({self._findings.pool.origin} data)", fontsize=11)
            write_figure(self._out / f"{name}.png", figure)
            self._drawn.add(name)

    def write_tables(self) -> None:
        for name, rows in self._findings.tables().items():
            if rows:
                write_csv(self._out / name, rows)

    def write(self) -> None:
        """Bring everything up to date with the findings."""
        self.write_tables()
        self.add(charts.draw(self._findings))
        figures = [
            (name, title, embedded((self._out / f"{name}.png").read_bytes()))
            for name, title in _TITLES.items()
            if name in self._drawn
        ]
        write_page(
            self._out / _PAGE,
            "study.html",
            __package__,
            summary=self._findings.summary(),
            pool=self._findings.pool,
            figures=figures,
        )
