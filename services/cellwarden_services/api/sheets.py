"""Sets samples' fields from a lab's own table."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.learning import composition
from cellwarden.platform import rest
from cellwarden.tables import SheetRow
from cellwarden.tables.workbook import is_workbook
from cellwarden_services.api import apart
from cellwarden_services.api.intake import describe
from cellwarden_services.api.records import listing, samples
from cellwarden_services.api.records.database import Database

MAX_BYTES = 20 << 20
_NAME_COLUMNS = ("sample", "sample name", "sample_name", "name", "sample id", "file", "file name")
_ID_COLUMN = "cellwarden_id"
"""An export has it, and it tells apart samples that share a name."""
_FIELDS = tuple(rest.Changes.model_fields)


def apply(database: Database, project_id: str, actor: str, path: Path) -> rest.SheetReport:
    """Change every sample that the sheet names, or none. An empty cell changes nothing."""
    rows = apart.run(apart.sheet_rows, path, _NAME_COLUMNS)
    if not rows:
        raise InputError("the sheet has no rows below its header")
    columns = list(rows[0].cells)
    name_column = next(column for column in _NAME_COLUMNS if column in columns)
    classes = listing.facets(database, project_id).labels
    labels = [_cell(row, "label") for row in rows]
    shares = composition.columns(rows, {*classes, *filter(None, labels)})
    if not (shares or set(_FIELDS) & set(columns)):
        raise InputError(f"the sheet needs at least one of the columns {', '.join(_FIELDS)}")
    named = samples.named(database, project_id, [_cell(row, name_column) for row in rows])
    named |= samples.filed_as(database, project_id, [n for n, ids in named.items() if not ids])
    known = samples.names(database, project_id, [_cell(row, _ID_COLUMN) for row in rows])

    edits: dict[str, dict[str, str]] = {}
    problems = []
    measured = composition.of_rows(rows, labels, classes, workbook=is_workbook(path))
    for row, own in zip(rows, measured, strict=True):
        name, key = _cell(row, name_column), _cell(row, _ID_COLUMN)
        try:
            if values := _values(row, own):
                chosen = _identified(key, known, named[name]) if key else _only(name, named[name])
                _merge(edits.setdefault(chosen, {}), values)
        except InputError as error:
            problems.append(rest.SheetProblem(line=row.line, name=name, cause=str(error)))
    changes = {key: rest.Changes(**values) for key, values in edits.items()}
    used = {name_column, _ID_COLUMN, *_FIELDS, *shares}
    return rest.SheetReport(
        applied=not problems,
        matched=len(edits),
        changed=0 if problems else len(samples.edit(database, project_id, actor, changes)),
        problems=tuple(problems),
        ignored_columns=tuple(column for column in columns if column and column not in used),
    )


def _cell(row: SheetRow, column: str) -> str:
    return row.cells.get(column, "").replace("\x00", "")


def _values(row: SheetRow, measured: composition.Composition) -> dict[str, str]:
    typed = {field: _cell(row, field) for field in _FIELDS}
    try:
        details = rest.Changes(**typed | {composition.COLUMN: composition.written(measured)})
    except ValidationError as error:
        raise InputError(describe(error.errors())) from error
    return details.model_dump(exclude_none=True)


def _identified(key: str, known: dict[str, str], matches: Sequence[str]) -> str:
    if key not in known:
        raise InputError(f"no sample has this {_ID_COLUMN}")
    # A name that fits no sample proves nothing: a spreadsheet turns "007" into 7.
    if matches and key not in matches:
        raise InputError(f"the row's {_ID_COLUMN} is that of another sample, {known[key]!r}")
    return key


def _only(name: str, matches: Sequence[str]) -> str:
    if not name:
        raise InputError("the row has no sample name")
    if not matches:
        raise InputError("no sample has this name")
    if len(matches) > 1:
        raise InputError(
            f"{len(matches)} samples have this name; fill in an export, "
            f"whose {_ID_COLUMN} column tells them apart"
        )
    return matches[0]


def _merge(earlier: dict[str, str], values: dict[str, str]) -> None:
    for field, value in values.items():
        if earlier.setdefault(field, value) != value:
            raise InputError(f"an earlier row gives this sample the {field} {earlier[field]!r}")
