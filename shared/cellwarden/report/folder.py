"""Writes results, arrays and figures under one folder."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from cellwarden.assay import Analysis, Assay, Cell, Refusal, Result, Source, Together
from cellwarden.errors import InputError
from cellwarden.learning.verdict import Verdict
from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.report.still import still
from cellwarden.tables import write_csv

_CSV, _JSON, _PAGE, _ARRAYS = "results.csv", "results.jsonl", "report.html", "arrays.npz"
_AGREEMENT, _POOLED = "agreement.csv", "pooled.csv"
_EMBEDDED = 100
"""Past this many measurements the page links to its figures, or no browser would open it."""
MOST_CLICKABLE = 12
"""Past this many it has no galleries, which take megabytes each."""
_COLUMN_PX = 1500


@dataclass(frozen=True)
class Entry:
    """One measurement's result, and the figures written for it."""

    source: Source
    result: Result
    figures: tuple[Path, ...] = ()
    verdict: Verdict | None = None
    galleries: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By the figure's name: its gallery, and where its axes lie in it."""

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
    arrays = (out / name / _ARRAYS for name in folder_names(sources))
    outputs = (out / _CSV, out / _JSON, out / _PAGE, out / _AGREEMENT, out / _POOLED, *arrays)
    require_inputs_kept(outputs, (file for source in sources for file in source.files))


def require_inputs_kept(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    there = {_identity(path): path for path in outputs if path.exists()}
    for file in inputs if there else ():
        if file.exists() and (path := there.get(_identity(file))):
            raise InputError(f"writing here would replace the input {path}; choose another folder")


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def write_one(
    folder: Path,
    assay: Assay[Any, Any],
    source: Source,
    analysis: Analysis[Any],
    *,
    clickable: bool,
) -> Entry:
    """Write one measurement's arrays, exports and figures."""
    figures = assay.figures(analysis)
    with _staged(folder) as stage:
        (stage / _ARRAYS).write_bytes(analysis.npz())
        assay.export(analysis, stage)
        for name, figure in figures.items():
            write_figure(stage / f"{name}.png", figure)
    paths = tuple(folder / f"{name}.png" for name in figures)
    galleries = {}
    for name, gallery in (assay.galleries(analysis) if clickable else {}).items():
        axes = figures[name].axes[0]
        place = {"box": axes.get_position().bounds, "x": axes.get_xlim(), "y": axes.get_ylim()}
        galleries[name] = {"gallery": vars(gallery), **place}
    return Entry(source, analysis.result, paths, galleries=galleries)


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """Files written here move into `folder`, where they may replace only earlier results."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        yield Path(scratch)
        moves = {file: folder / file.name for file in Path(scratch).iterdir()}
        taken = [place for place in moves.values() if place.exists()]
        if not (folder / _ARRAYS).exists() and taken:
            raise InputError(f"writing here would replace {taken[0]}; choose another folder")
        for file, place in moves.items():
            file.replace(place)


def write_all(
    out: Path,
    assay: Assay[Any, Any],
    entries: Sequence[Entry],
    refusals: Sequence[Refusal],
    together: Together,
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

    if together.records:
        write_csv(out / _AGREEMENT, together.records)
    if together.pooled and together.pooled.records:
        write_csv(out / _POOLED, together.pooled.records)
    overviews = [
        (embedded(write_figure(out / f"{name}.png", still(plot)).read_bytes()), plot.title)
        for name, plot in together.plots.items()
        if len(entries) > 1 or together.agreement
    ]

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
        overviews=overviews,
        agreement=together.agreement,
        pooled=together.pooled if len(entries) > 1 else None,
        is_wide=_is_wide,
    )


def _is_wide(figure: Path) -> bool:
    """Whether a PNG would lose its detail in one of the page's two columns."""
    with figure.open("rb") as file:
        return int.from_bytes(file.read(20)[16:]) > _COLUMN_PX
