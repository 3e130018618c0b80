"""Writes results, arrays and figures under one folder."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cellwarden.assay import Analysis, Assay, Cell, Refusal, Result, Source
from cellwarden.errors import InputError
from cellwarden.learning.verdict import Verdict
from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.tables import write_csv

_CSV, _JSON, _PAGE, _ARRAYS = "results.csv", "results.jsonl", "report.html", "arrays.npz"
_EMBEDDED = 100
"""Past this many measurements the page links to its figures, or no browser would open it."""
_COLUMN_PX = 1500


@dataclass(frozen=True)
class Entry:
    """One measurement's result, and the figures written for it."""

    source: Source
    result: Result
    figures: tuple[Path, ...] = ()
    verdict: Verdict | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*(self.verdict.warnings if self.verdict else ()), *self.result.warnings)

    def json_line(self, **more: object) -> str:
        """The verdict's keys, if there is one, then the result's, and then `more`."""
        keys = self.verdict.model_dump(mode="json") if self.verdict else {}
        keys |= self.result.model_dump(mode="json") | {"warnings": self.warnings}
        return json.dumps({"source": str(self.source), **keys, **more})


def folder_names(sources: Sequence[Source]) -> list[str]:
    """A name for each measurement's folder that is safe and distinct on any file system."""
    taken = {_CSV, _JSON, _PAGE}
    names = []
    for source in sources:
        name = stem = re.sub(r"[^\w\-. ]", "_", source.name)[:60].strip(". ") or "sample"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        names.append(name)
    return names


def check_outputs(out: Path, sources: Sequence[Source]) -> None:
    """Refuse a folder in which writing the report would replace a raw file."""
    inputs = {file.resolve() for source in sources for file in source.files}
    arrays = (out / name / _ARRAYS for name in folder_names(sources))
    for path in (out / _CSV, out / _JSON, out / _PAGE, *arrays):
        if path.resolve() in inputs:
            raise InputError(f"writing here would replace the input {path}; choose another folder")


def write_one(folder: Path, assay: Assay[Any, Any], analysis: Analysis[Any]) -> tuple[Path, ...]:
    """Write one measurement's arrays, exports and figures, and return the figures' paths."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _ARRAYS).write_bytes(analysis.npz())
    assay.export(analysis, folder)
    figures = assay.figures(analysis).items()
    return tuple(write_figure(folder / f"{name}.png", figure) for name, figure in figures)


def write_all(
    out: Path, assay: Assay[Any, Any], entries: Sequence[Entry], refusals: Sequence[Refusal]
) -> Path:
    """Write every result as CSV, JSON lines and one page, and return the page's path."""
    rows: list[dict[str, Cell]] = [
        {"source": str(entry.source), **(entry.verdict.record() if entry.verdict else {}), **record}
        for entry in entries
        for record in assay.records(entry.result)
    ]
    write_csv(out / _CSV, rows)
    lines = (entry.json_line() + "\n" for entry in entries)
    (out / _JSON).write_text("".join(lines), encoding="utf-8")

    def address(figure: Path) -> str:
        if len(entries) > _EMBEDDED:
            return quote(figure.relative_to(out).as_posix())
        return embedded(figure.read_bytes())

    return write_page(
        out / _PAGE,
        _PAGE,
        assay=assay,
        entries=entries,
        refusals=refusals,
        address=address,
        is_wide=_is_wide,
    )


def _is_wide(figure: Path) -> bool:
    """Whether a PNG would lose its detail in one of the page's two columns."""
    with figure.open("rb") as file:
        return int.from_bytes(file.read(20)[16:]) > _COLUMN_PX
