"""Finds labelled measurements on disk: a subfolder for each class, or a sheet of labels."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cellwarden.assay import Assay, Refusal, Source, Strict
from cellwarden.errors import InputError
from cellwarden.learning import composition
from cellwarden.learning.classes import folded
from cellwarden.tables import SheetRow, read_sheet
from cellwarden.tables.workbook import is_workbook

_SHEETS = ("labels.csv", "labels.xlsx")
FILE_COLUMNS = ("file", "filename", "file name", "path")
_LABEL_COLUMNS = ("label", "class")
_Find = Callable[[Path], Iterator[Source | Refusal]]


@dataclass(frozen=True)
class Labelled:
    source: Source
    label: str
    group: str | None
    cytometry: composition.Composition = field(default_factory=dict)


class Told(NamedTuple):
    """What one row of a sheet says of its file. Without a label, the file is not used."""

    label: str
    group: str | None
    cytometry: composition.Composition


_Tell = Callable[[Sequence[SheetRow], Path], list[Told]]


def sheets_in(folder: Path) -> list[Path]:
    return [entry for entry in folder.iterdir() if entry.name.casefold() in _SHEETS]


def find_labelled(
    assay: Assay[Any, Any],
    folder: Path,
    options: Strict,
    find: _Find | None = None,
    tell: _Tell | None = None,
) -> list[Labelled | Refusal]:
    """Never nothing. A sheet, if there is one, alone says which measurements are used."""
    find = find or partial(assay.find, options=options)
    if not folder.is_dir():
        return [Refusal(str(folder), "it is not a folder" if folder.exists() else "no such folder")]
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__")))
    sheets = sheets_in(folder)
    if len(sheets) > 1:
        return [Refusal(str(folder), "the folder holds several sheets of labels; keep only one")]
    if sheets:
        try:
            return list(_listed(find, tell or _told, sheets[0]))
        except InputError as error:
            return [Refusal(str(sheets[0]), str(error))]
    # A model or a report may have been written beside the classes.
    outputs = ("card.json", "report.html")
    classes = [e for e in entries if e.is_dir() and not any((e / n).exists() for n in outputs)]
    return [
        Labelled(found, subfolder.name, None) if isinstance(found, Source) else found
        for subfolder in classes
        for found in find(subfolder)
    ] or [Refusal(str(folder), "the folder needs a subfolder for each class, or a labels.csv")]


def _told(rows: Sequence[SheetRow], sheet: Path) -> list[Told]:
    if not any(cell_under(row, _LABEL_COLUMNS) for row in rows):
        raise InputError("no row has a label; the columns are file, label and optionally group")
    labels = [cell_under(row, _LABEL_COLUMNS) for row in rows]
    shares = composition.of_rows(rows, labels, (), workbook=is_workbook(sheet))
    groups = [row.cells.get("group") or None for row in rows]
    return list(map(Told, labels, groups, shares, strict=True))


def _listed(find: _Find, tell: _Tell, sheet: Path) -> Iterator[Labelled | Refusal]:
    rows = read_sheet(sheet, FILE_COLUMNS)
    places = Places(find, sheet.parent)
    seen: dict[Source, tuple[int, str]] = {}
    for row, (label, group, own) in zip(rows, tell(rows, sheet), strict=True):
        if not label:
            continue
        try:
            found = places.find(cell_under(row, FILE_COLUMNS))
        except InputError as error:
            yield Refusal(f"{sheet}, line {row.line}", str(error))
            continue
        for item in found:
            if isinstance(item, Refusal):
                yield item
            elif item not in seen:
                seen[item] = row.line, label
                yield Labelled(item, label, group, own)
            elif folded(seen[item][1]) != folded(label):
                line, other = seen[item]
                raise InputError(
                    f"{item.name} is {other} on line {line}, but {label} on line {row.line}"
                )


def cell_under(row: SheetRow, columns: tuple[str, ...]) -> str:
    return next((row.cells[column] for column in columns if column in row.cells), "")


class Places:
    """Turns a name as it was typed into measurements."""

    def __init__(self, find: _Find, folder: Path) -> None:
        self._find, self._folder = find, folder
        self._found: dict[Path, list[Source | Refusal]] = {}
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, typed: str) -> list[Source | Refusal]:
        """`FILE#PART` names one measurement in a file that holds several."""
        if not typed:
            raise InputError("the row has a label but no file")
        if path := self._locate(typed):
            return self._in(path)
        name, _, part = typed.rpartition("#")
        if not (name and (path := self._locate(name))):
            raise InputError(f"there is no file {typed} in {self._folder}")
        parts = [
            item
            for item in self._in(path)
            if isinstance(item, Refusal) or folded(item.part or "") == folded(part)
        ]
        if not parts:
            raise InputError(f"{name} holds no measurement called {part}")
        return parts

    def _in(self, path: Path) -> list[Source | Refusal]:
        if path not in self._found:
            self._found[path] = list(self._find(path))
        return self._found[path]

    def _locate(self, typed: str) -> Path | None:
        """Letter case, a left-out extension and Windows's backslashes do not matter."""
        place = self._folder
        for name in Path(typed.replace("\\", "/")).parts:
            if os.path.exists(place / name):  # noqa: PTH110 - a name that is too long must not raise
                place /= name
                continue
            matches = self._listing(place).get(folded(name), [])
            if len(matches) > 1:
                raise InputError(f"{typed} could be {matches[0].name} or {matches[1].name}")
            if not matches:
                return None
            place = matches[0]
        return place

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for entry in sorted(folder.glob("*")):
                for name in {entry.name, entry.stem}:
                    listing.setdefault(folded(name), []).append(entry)
        return self._listings[folder]
