"""Reads what `cellwarden train spheroids` is given: labelled pictures, or tables of features."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cellwarden.assay import Analysis, Refusal, Result, Source
from cellwarden.errors import InputError
from cellwarden.learning.classes import check_labels
from cellwarden.learning.composition import is_given
from cellwarden.learning.contract import Example
from cellwarden.learning.labelled import Labelled, Told, find_labelled, sheets_in
from cellwarden.learning.side import Analyse
from cellwarden.spheroids.declaration import ASSAY
from cellwarden.spheroids.options import Options
from cellwarden.spheroids.viability.columns import Role, role
from cellwarden.spheroids.viability.labels import are_viabilities, percentages
from cellwarden.spheroids.viability.reading import is_table, read_table
from cellwarden.tables import SheetRow


def read(data: Path, options: Options, analyse: Analyse) -> Iterator[Example | Refusal]:
    if tables := _tables(data):
        yield from map(_of_table, tables)
        return
    found = find_labelled(ASSAY, data, options, tell=_told)
    yield from (item for item in found if isinstance(item, Refusal))
    labelled = [item for item in found if isinstance(item, Labelled)]
    labels = [item.label for item in labelled]
    if labelled and not any(are_viabilities(labels)):
        # A sample may be a whole pool, so a class of one is not yet too few.
        check_labels(list(dict.fromkeys(labels)) * 2)
    has_sheet = bool(labelled and sheets_in(data))
    for item, outcome in zip(labelled, analyse([item.source for item in labelled]), strict=True):
        if isinstance(outcome, Refusal):
            yield outcome
        else:
            group = item.group if has_sheet else _pool(item.source, data / item.label)
            name = str(item.source).removeprefix(f"{data}/")
            yield Example(name, item.label, group, outcome, item.cytometry)


def _tables(data: Path) -> list[Path]:
    if data.is_file():
        return [data]
    if not data.is_dir() or sheets_in(data):
        return []
    entries = sorted(entry for entry in data.iterdir() if not entry.name.startswith((".", "~$")))
    has_classes = sum(e.is_dir() and not (e / "report.html").exists() for e in entries) > 1
    return [] if has_classes else [entry for entry in entries if is_table(entry)]


def _of_table(path: Path) -> Example | Refusal:
    try:
        return Example(path.name, "", None, Analysis(Result(), read_table(path).arrays()))
    except InputError as error:
        return Refusal(str(path), str(error))


def _pool(source: Source, folder: Path) -> str | None:
    """A subfolder of a class's folder is a pool. One name in two classes is one experiment."""
    steps = source.path.relative_to(folder).parts
    return steps[0] if len(steps) > source.path.is_file() else None


def _told(rows: Sequence[SheetRow], _sheet: Path) -> list[Told]:
    """A row needs a class or a viability."""

    def column(wanted: Role) -> list[str]:
        headings = [h for h in (rows[0].cells if rows else ()) if role(h) is wanted]
        heading = min(headings, key=lambda h: h not in ("label", "group", "pool"), default="")
        cells = (row.cells.get(heading, "") for row in rows)
        return [cell if is_given(cell) else "" for cell in cells]

    labels, measured = column(Role.CLASS), percentages(column(Role.VIABILITY))
    if not any(labels) and np.isnan(measured).all():
        raise InputError(
            "no row has a label; the columns are file, label or viability, and optionally group"
        )
    return [
        Told(label, group or None, {})
        if np.isnan(percent)
        else Told(label or f"{percent:g}%", group or None, {"live": percent / 100})
        for label, group, percent in zip(labels, column(Role.GROUP), measured.tolist(), strict=True)
    ]
