"""Reads what `cellwarden train colonies` is given: grades, marks, or both."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cellwarden.assay import Analysis, Refusal, Source
from cellwarden.colonies import analysis, retraining
from cellwarden.colonies.declaration import ASSAY
from cellwarden.colonies.grading.gathering import WHOLE, Measured, check_grades
from cellwarden.colonies.grading.marks import Detectors
from cellwarden.colonies.grading.sheet import Entry, read_grades
from cellwarden.colonies.grading.tiles import Tiles
from cellwarden.colonies.options import Options
from cellwarden.errors import InputError
from cellwarden.learning.concordance import consensus
from cellwarden.learning.labelled import find_labelled, sheets_in
from cellwarden.learning.side import Analyse

_Found = tuple[dict[Source, Entry], list[Refusal]]


def read(
    data: Path, options: Options, analyse: Analyse
) -> Iterator[Measured | Detectors | Refusal]:
    """The grader must learn from the features that the retrained detectors find."""
    folder = data.parent if data.is_file() else data
    marks = retraining.find_marks(data) if data.is_dir() else []
    entries, refusals = _graded(data, options, has_marks=bool(marks))
    yield from refusals
    if entries and all(len(e.votes) == len(e.votes.get(WHOLE, ())) == 1 for e in entries.values()):
        check_grades([consensus(entry.votes[WHOLE].values()) or "" for entry in entries.values()])
    if marks:
        yield (detectors := Detectors.of(marks, {source.path for source in entries}, options))
        outcomes = _analysed(list(entries), options, detectors)
    else:
        outcomes = iter(analyse(list(entries)) if entries else ())
    for (source, entry), outcome in zip(entries.items(), outcomes, strict=True):
        if isinstance(outcome, Refusal):
            yield outcome
            continue
        # Its pictures would fill the memory long before its tiles do.
        kept = Analysis(outcome.result, Tiles.of(outcome.arrays).arrays())
        name = str(source).removeprefix(f"{folder}/")
        yield Measured(name, kept, entry.votes, entry.group, entry.line, entry.marked)


def _graded(data: Path, options: Options, *, has_marks: bool) -> _Found:
    sheets = [data] if data.is_file() else sheets_in(data) if data.is_dir() else []
    if len(sheets) == 1:
        try:
            return read_grades(sheets[0], lambda path: ASSAY.find(path, options))
        except InputError as error:
            raise InputError(f"{sheets[0].name}: {error}" if data.is_dir() else error) from error

    def find(subfolder: Path) -> Iterator[Source | Refusal]:
        if not (has_marks and subfolder.name.casefold() in ("images", *retraining.MARK_FOLDERS)):
            yield from ASSAY.find(subfolder, options)

    found = find_labelled(ASSAY, data, options, find)
    entries = {i.source: Entry({WHOLE: {"": i.label}}) for i in found if not isinstance(i, Refusal)}
    is_enough = has_marks and not (entries or sheets)
    return entries, [item for item in found if isinstance(item, Refusal) and not is_enough]


def _analysed(
    sources: Sequence[Source], options: Options, detectors: Detectors
) -> Iterator[Analysis[Any] | Refusal]:
    for source in sources:
        try:
            yield analysis.analyse(source, options, detectors=detectors.files)
        except InputError as error:
            yield Refusal(str(source), str(error))
