"""`--cytometry`: a sheet of flow cytometry's values for some of a command's measurements."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.learning import composition
from cellwarden.learning.classes import folded, some_of
from cellwarden.tables import read_sheet
from cellwarden.tables.workbook import is_workbook

_NAME_COLUMNS = (
    *("file", "filename", "file name", "path", "source", "run", "name"),
    *("sample", "sample:", "sample name", "sample id"),
)
_SUFFIX = re.compile(r"\.(?:fcs|lst|zip)$", re.IGNORECASE)


def read(
    sheet: Path, sources: Sequence[Source], classes: Collection[str]
) -> tuple[dict[str, composition.Composition], list[str]]:
    """Each measurement's values by its address, and the names in the sheet that fit none."""
    if not sheet.is_file():
        raise InputError("no such file")
    rows = read_sheet(sheet, _NAME_COLUMNS)
    if not rows:
        raise InputError("the sheet has no rows below its headings")
    labels = [row.cells.get("label", "") for row in rows]
    measured = composition.of_rows(rows, labels, classes, workbook=is_workbook(sheet))
    if not any(composition.among(own, classes) for own in measured):
        raise InputError(
            f"the sheet needs a column of shares for one of {some_of(sorted(classes))}"
        )
    called = defaultdict(set)
    for source in sources:
        for steps in _names(source):
            called[steps].add(str(source))

    def named(name: str) -> set[str]:
        return called[_steps(name)] or called[_steps(_SUFFIX.sub("", name))]

    column = max(
        (column for column in _NAME_COLUMNS if column in rows[0].cells),
        key=lambda column: sum(bool(named(row.cells[column])) for row in rows),
    )
    values: dict[str, composition.Composition] = {}
    strangers = []
    for row, own in zip(rows, measured, strict=True):
        name = row.cells[column]
        matches = sorted(named(name)) if own else None
        if matches == []:
            strangers.append(name or f"line {row.line}")
        elif matches and len(matches) > 1:
            raise InputError(f"{name} on line {row.line} could be {matches[0]} or {matches[1]}")
        elif matches and values.setdefault(matches[0], own) != own:
            raise InputError(f"line {row.line} gives {name} other values than an earlier one")
    if not values:
        raise InputError(f"no row names one of these measurements, such as {sources[0].name}")
    return values, strangers


def _steps(path: str) -> tuple[str, ...]:
    return PureWindowsPath(folded(path)).parts


def _names(source: Source) -> set[tuple[str, ...]]:
    """Its name, and its path with any number of the folders before it."""
    steps = _steps(str(source.path.absolute()) + (f"#{source.part}" if source.part else ""))
    return {_steps(source.name), _steps(str(source)), *(steps[n:] for n in range(len(steps)))}
