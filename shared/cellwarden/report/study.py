"""A study's folder: tables, figures, and one page that holds them all."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.tables import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.assay import Cell, Summary

_REDRAW_S = 30


class StudyFolder:
    def __init__(self, out: Path, package: str, titles: Mapping[str, str], origin: str) -> None:
        """`package` has the template `study.html`. `titles` are by figure, in the page's order."""
        self._out, self._package, self._titles, self._origin = out, package, titles, origin
        self._drawn: set[str] = set()
        self._written = time.monotonic()
        out.mkdir(parents=True, exist_ok=True)

    @property
    def stale(self) -> bool:
        """Drawing takes seconds, which is too long to do it after every result."""
        return time.monotonic() - self._written > _REDRAW_S

    def write_figures(self, figures: Mapping[str, Figure]) -> None:
        for name, figure in figures.items():
            figure.suptitle(f"{self._titles[name]} ({self._origin} data)", fontsize=11)
            write_figure(self._out / f"{name}.png", figure)
            self._drawn.add(name)

    def write_tables(self, tables: Mapping[str, Sequence[Mapping[str, Cell]]]) -> None:
        for name, rows in tables.items():
            if rows:
                write_csv(self._out / name, rows)

    def write_page(self, summary: Summary, **values: Any) -> None:
        """With every figure that has been written."""
        figures = [
            (name, title, embedded((self._out / f"{name}.png").read_bytes()))
            for name, title in self._titles.items()
            if name in self._drawn
        ]
        page = self._out / "report.html"
        write_page(page, "study.html", self._package, summary=summary, figures=figures, **values)
        self._written = time.monotonic()
