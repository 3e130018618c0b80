"""A sample's composition by flow cytometry, from a line of text or from a sheet's columns."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from cellwarden.errors import InputError
from cellwarden.learning.classes import folded
from cellwarden.tables import SheetRow

Composition = Mapping[str, float]
"""Each class's share of the cells, from 0 to 1. Classes that were not measured are left out."""
COLUMN = "cytometry"
_PURITY = "purity"
_LIVE = ("live", "viable", "alive", "living", "viability")
_USUAL = ("live", "dead", "apoptotic", "necrotic")
_UNMEASURED = ("", "-", "–", "—", "na", "n/a", "nd", "n.d.", "nan", "#n/a")
_MOST = 1.02
"""A cytometer's rounded shares may add up to a little over the whole."""
_NUMBER = r"(?P<number>\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?P<sign>%?)"
_NAME = r"(?P<name>(?:(?! [\d.,]+ )[^%:=])+?)"
_FORMS = (re.compile(rf"{_NAME}[ :=]+{_NUMBER}"), re.compile(rf"{_NUMBER} {_NAME}"))
_BETWEEN = re.compile(r";|,(?!\d)|(?<!\d),")
_ORNAMENTS = re.compile(r"[%()\[\]_]|\b(?:percent|pct|fraction|facs|cytometry|cells|in)\b")
_GATE = re.compile(r"(?:.*/)?(?P<name>[^/|]+?) ?\| ?freq\. of .*")
"""FlowJo's heading, as in Cells/Singlets/Live | Freq. of Parent."""


class _Typed(NamedTuple):
    number: float
    is_percent: bool


def parse(text: str) -> dict[str, float]:
    """From text such as "live 90%, dead 10%", "90% live" or "live=0.9"."""
    text = " ".join(text.split())
    text = re.sub(r" (?=[\d.,]+ ?%)", ";", text) if text[:1].isdigit() else text.replace("% ", "%;")
    typed: dict[str, _Typed] = {}
    for part in filter(None, map(str.strip, _BETWEEN.split(text))):
        match = _FORMS[0].fullmatch(part) or _FORMS[1].fullmatch(part)
        if not match or not re.search(r"[^\W\d]", match["name"]):
            raise InputError(f"{part!r} is no class with its share; write live 90%, dead 10%")
        if _key(match["name"]) in map(_key, typed):
            raise InputError(f"{match['name']} is given twice")
        typed[match["name"]] = _typed(match)
    return _shares(typed, any(cell.number > 1 for cell in typed.values()))


def written(composition: Composition) -> str:
    """The text that `parse` reads back."""
    return "; ".join(f"{name} {round(100 * share, 4):g}%" for name, share in composition.items())


def among(composition: Composition, classes: Iterable[str]) -> dict[str, float]:
    """The shares of those of these classes that it names, in any letter case."""
    shares = {_key(name): share for name, share in composition.items()}
    total = max(sum(shares.values()), 1)
    return {name: shares[_key(name)] / total for name in classes if _key(name) in shares}


def columns(rows: Sequence[SheetRow], classes: Collection[str]) -> dict[str, str]:
    """The headings that give a composition, each with the class that it means."""
    known = {_key(name): name for name in (*_USUAL, *classes, _PURITY, COLUMN)}
    headings = [h for h in (rows[0].cells if rows else ()) if _has_a_number(rows, h)]
    meant = {h: known.get(_key(h)) or known.get(_key(_plain(h))) for h in headings}
    return {heading: name for heading, name in meant.items() if name}


def of_rows(
    rows: Sequence[SheetRow], labels: Sequence[str], classes: Collection[str], *, workbook: bool
) -> list[dict[str, float]]:
    """Each row's composition, which may be empty. `labels` are the rows', for a `purity` column.

    Bare numbers are percent if any in the sheet is over 1.
    """
    meant = columns(rows, {*classes, *filter(None, labels)})
    cells = [_cells(row, label, meant) for row, label in zip(rows, labels, strict=True)]
    bare = [[cell.number for cell in own.values() if not cell.is_percent] for own in cells]
    in_percent = any(number > 1 for own in bare for number in own)
    # A workbook holds 90% as 0.9, and shares that add up to 1 are no percentages.
    are_fractions = workbook or any(map(_is_whole, bare))
    heading = next((h for h in meant if "%" in h or _GATE.fullmatch(h)), None)
    if heading and any(map(any, bare)) and not (in_percent or are_fractions):
        raise InputError(
            f"no number under {heading} is over 1, so they may be fractions or percent; "
            "write % after each, or take it out of the heading"
        )
    has_signs = any(cell.is_percent for own in cells for cell in own.values())
    found = []
    for row, own, numbers in zip(rows, cells, bare, strict=True):
        if in_percent:
            is_in_doubt = _is_whole(numbers) and len(numbers) == len(own) and _has_live(own)
        else:
            is_in_doubt = has_signs and any(numbers) and not are_fractions
        try:
            if is_in_doubt:
                raise InputError(
                    f"{max(numbers):g} may be a fraction or percent; write % after each share"
                )
            text = " ".join(row.cells[h] for h, name in meant.items() if name == COLUMN)
            found.append(_shares(own, in_percent) or (parse(text) if is_given(text) else {}))
        except InputError as error:
            raise InputError(f"on line {row.line}, {error}") from error
    return found


def _cells(row: SheetRow, label: str, meant: Mapping[str, str]) -> dict[str, _Typed]:
    cells: dict[str, _Typed] = {}
    for heading, name in meant.items():
        if name == COLUMN or not is_given(cell := row.cells[heading]):
            continue
        if not (match := re.fullmatch(_NUMBER, cell, re.IGNORECASE)):
            raise InputError(f"on line {row.line}, {cell!r} under {heading} is no share, as 90% is")
        if not (name := label if name == _PURITY else name):
            raise InputError(f"on line {row.line}, a purity needs a label beside it")
        name = next((other for other in cells if _key(other) == _key(name)), name)
        if cells.setdefault(name, _typed(match)) != _typed(match):
            raise InputError(f"on line {row.line}, two columns give different shares of {name}")
    return cells


def _plain(heading: str) -> str:
    gate = _GATE.fullmatch(heading)
    return _ORNAMENTS.sub(" ", gate["name"] if gate else heading)


def _is_whole(numbers: Sequence[float]) -> bool:
    return len(numbers) > 1 and 0.9 < sum(numbers) <= _MOST


def _has_live(names: Iterable[str]) -> bool:
    return _LIVE[0] in map(_key, names)


def _has_a_number(rows: Sequence[SheetRow], heading: str) -> bool:
    return heading == COLUMN or any(re.search(r"\d", row.cells[heading]) for row in rows)


def is_given(cell: str) -> bool:
    """Whether a cell holds more than one of the signs for "not measured"."""
    return cell.casefold() not in _UNMEASURED


def _key(name: str) -> str:
    return _LIVE[0] if folded(name) in _LIVE else folded(name)


def _typed(match: re.Match[str]) -> _Typed:
    return _Typed(float(match["number"].replace(",", ".")), bool(match["sign"]))


def _shares(typed: Mapping[str, _Typed], in_percent: bool) -> dict[str, float]:
    shares = {
        name: cell.number / (100 if cell.is_percent or in_percent else 1)
        for name, cell in typed.items()
    }
    if (total := sum(shares.values())) > _MOST:
        raise InputError(f"the shares add up to {100 * total:.4g}%")
    return shares
