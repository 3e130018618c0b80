"""Reads a sheet of grades: of whole images or single tiles, by one grader or several."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cellwarden.assay import Refusal, Source
from cellwarden.colonies.grading.gathering import WHOLE
from cellwarden.colonies.grading.tiles import FEATURES, name_of
from cellwarden.errors import InputError
from cellwarden.learning.classes import folded
from cellwarden.learning.composition import is_given
from cellwarden.learning.labelled import FILE_COLUMNS, Places, cell_under
from cellwarden.tables import SheetRow, read_sheet

MARKED = tuple(f"marked_{name}" for name in FEATURES)
_FILE = (*FILE_COLUMNS, "file_name", "image", "source")
_LABEL, _GRADER = ("label", "grade", "class"), ("grader", "expert", "rater", "observer")
_LINE = ("line", "cell_line", "cellline")
_ROW, _COLUMN = ("row", "tile_row"), ("column", "col", "tile_column")
_KNOWN = {*_FILE, *_GRADER, *_LINE, *_ROW, *_COLUMN, *MARKED, *FEATURES}
_NO_GRADER = re.compile(
    r"(group|day|date|passage|plate|well|flask|dish|donor|culture|clone|colony|field|tile|sample"
    r"|batch|rep|replicate|experiment)(_?(id|no\.?|number))?|id|no\.?|number|notes?|comments?"
    r"|(consensus|majority|final|probability)(_.*)?|.*_(px|um|fraction)"
)
"""Their numbers or words may happen to be grades too, and a consensus would vote a second time."""
_COLUMNS = "the columns are file and label, and optionally group, line, row, column and grader"


@dataclass
class Entry:
    """All that is said of one image."""

    votes: dict[str, dict[str, str]] = field(default_factory=dict)
    marked: dict[str, Sequence[float]] = field(default_factory=dict)
    group: str | None = None
    line: str | None = None


def read_grades(
    path: Path, find: Callable[[Path], Iterator[Source | Refusal]]
) -> tuple[dict[Source, Entry], list[Refusal]]:
    """Raises `InputError` if the sheet as a whole cannot be read, or contradicts itself."""
    rows = [
        SheetRow(row.line, {re.sub("[ -]", "_", name): cell for name, cell in row.cells.items()})
        for row in read_sheet(path, _FILE)
    ]
    places = Places(find, path.parent)
    graders = _grader_columns(rows)
    # Among grades such as + and ++, a dash is one more. Elsewhere it stands for no grade.
    signs = {"-"} if any("+" in row.cells.values() for row in rows) else set()
    entries: dict[Source, Entry] = {}
    refusals: dict[str, Refusal] = {}
    for row in rows:
        votes = {name: row.cells[name] for name in graders}
        votes = votes or {folded(cell_under(row, _GRADER)): cell_under(row, _LABEL)}
        if not (votes := {by: own for by, own in votes.items() if own in signs or is_given(own)}):
            continue
        try:
            found = places.find(cell_under(row, _FILE))
        except InputError as error:
            refusals.setdefault(str(error), Refusal(f"{path}, line {row.line}", str(error)))
            continue
        for item in found:
            if isinstance(item, Refusal):
                refusals[str(item)] = item
            else:
                _enter(entries.setdefault(item, Entry()), row, votes, item.name)
    if not (entries or refusals):
        raise InputError(f"no row has a label; {_COLUMNS}")
    return entries, list(refusals.values())


def _grader_columns(rows: Sequence[SheetRow]) -> list[str]:
    """With no column of labels, those that share their grades are each one grader's."""
    if not rows or rows[0].cells.keys() & _LABEL:
        return []
    others = [h for h in rows[0].cells if h not in _KNOWN and not _NO_GRADER.fullmatch(h)]
    given = {h: {folded(r.cells[h]) for r in rows if is_given(r.cells[h])} for h in others}
    return [h for h in others if any(given[h] & given[other] for other in others if other != h)]


def _enter(entry: Entry, row: SheetRow, votes: dict[str, str], image: str) -> None:
    def agreed(what: str, earlier: str | None, now: str) -> str:
        if earlier and now and folded(earlier) != folded(now):
            raise InputError(f"{what} is {now} on line {row.line}, but {earlier} further up")
        return earlier or now

    entry.group = agreed(f"the group of {image}", entry.group, row.cells.get("group", "")) or None
    entry.line = agreed(f"the cell line of {image}", entry.line, cell_under(row, _LINE)) or None
    own = entry.votes.setdefault(tile := _tile(row), {})
    for grader, grade in votes.items():
        what = " ".join(filter(None, (image, tile, grader and f"by {grader}")))
        own[grader] = agreed(what, own.get(grader), grade)
    if all(is_given(row.cells.get(heading, "")) for heading in MARKED):
        entry.marked[tile] = [_measure(row, heading) for heading in MARKED]


def _tile(row: SheetRow) -> str:
    """A sheet without both headings, such as one that has a plate's rows, names no tiles."""
    cells = [cell_under(row, headings) for headings in (_ROW, _COLUMN)]
    if not (any(cells) and row.cells.keys() & _ROW and row.cells.keys() & _COLUMN):
        return WHOLE
    matches = [re.fullmatch(r"0*([1-9][0-9]{0,5})(?:[.,]0*)?", cell) for cell in cells]
    if None in matches:
        raise InputError(
            f"line {row.line} has the row {cells[0]!r} and the column {cells[1]!r}; "
            "a tile's are whole numbers, counted from 1"
        )
    return name_of(*(int(match[1]) for match in matches if match))


def _measure(row: SheetRow, heading: str) -> float:
    cell = row.cells[heading]
    if not (match := re.fullmatch(r"([0-9]{1,6}(?:[.,][0-9]*)?(?:[eE]-[0-9]+)?) ?(%?)", cell)):
        raise InputError(f"on line {row.line}, {cell!r} under {heading} is no count or fraction")
    return float(match[1].replace(",", ".")) / (100 if match[2] else 1)
