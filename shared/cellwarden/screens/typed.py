"""Numbers, lists of doses and settings, as they are typed into a design's sheet."""

import difflib
import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

from cellwarden.dose.table import headings as h
from cellwarden.dose.units import convert, spelled, split_amount
from cellwarden.errors import InputError
from cellwarden.screens.design import Design
from cellwarden.tables.numerals import decimal_mark, is_numeral

_UNITS = {"mm": ("length", 1), "cm": ("length", 10), "s": ("time", 1), "min": ("time", 60)}
_UNITS |= dict.fromkeys(("ul", "µl", "μl"), ("volume", 1)) | {"ml": ("volume", 1000)}
_UNITS |= dict.fromkeys(("percent", "%"), ("share", 1))
_ALIASES = {
    "screen": "name",
    "screen name": "name",
    "cell line": "cells",
    "lid size": "lid_cm",
    "dish": "lid_cm",
    "drop volume": "drop_ul",
    "dose volume": "dose_ul",
    "spacing": "pitch_mm",
    "number of lids": "lids",
    "reps": "replicates",
    "random seed": "seed",
    "time per drop": "drop_s",
    "grid": "grid",
}
_SETTINGS = _ALIASES | {
    " ".join(word for word in field.split("_") if word not in _UNITS): field
    for field in Design.model_fields.keys() - {"drugs", "combinations", "positive", "drop_s"}
}
_NOTES = {"date", "operator", "author", "by", "note", "notes", "comment", "project", "setting"}
_WITH_UNIT = re.compile(r"([\d.,]+) ?([a-zµμ%]+)")


def number(text: str) -> float:
    """Doses are small, so a comma marks decimals unless it could mark thousands."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"the comma in {text} may mark decimals or thousands; write it without")
    plain = text.replace(",", "" if text.count(",") > 1 or "." in text else ".").replace(" ", "")
    if not is_numeral(text) or not re.fullmatch(r"[-+\d.eE]+", plain):
        raise InputError(f"{text} is not a number")
    return float(plain)


def require_one_mark(cells: Sequence[tuple[int, str]]) -> None:
    """Beside decimal commas, 1.500 may be a thousand times what it seems."""
    numerals = [(line, split_amount(text)[0]) for line, text in cells]
    if decimal_mark(numeral for _, numeral in numerals) != ",":
        return
    for line, numeral in numerals:
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", numeral):
            raise InputError(
                f"on line {line}, the point in {numeral} may mark decimals or thousands; "
                "write it without"
            )


def only(values: Sequence[float]) -> float:
    if len(values) != 1:
        raise InputError("one number above 0 is wanted where there are none or several")
    return values[0]


def amounts(text: str, unit: str) -> tuple[list[float], str]:
    """A list such as `0.1, 1, 10 µM` or `0,1; 1; 10`, in one unit. Dose 0 is the vehicle's."""
    text = re.sub(r"(?<=\d) +(?=[^\W\d])", "", text.strip())
    pieces = [piece for piece in re.split(r"\s*[;|]\s*|,?\s+", text) if piece]
    if len(pieces) == 1 and (text.count(",") > 1 or ("," in text and "." in text)):
        pieces = text.split(",")
        if any(re.fullmatch(r"0\d+", piece) for piece in pieces) or "0" in pieces[1:-1]:
            raise InputError(f"the commas in {text} could be decimal; put spaces between doses")
    split = [split_amount(piece) for piece in pieces]
    said = [own for _, own in split if own]
    if len(set(said)) > 1 and len(said) < len(split) and not unit:
        raise InputError(f"only some of {text} have a unit")
    # A unit after the last dose is that of them all.
    bare = said[0] if len(said) == 1 and split[-1][1] else spelled(unit) or next(iter(said), "")
    to = spelled(unit) or bare
    doses = [convert(number(numeral), own or bare, to) for numeral, own in split]
    return [dose for dose in doses if dose], to


def settings(rows: Sequence[tuple[int, Sequence[str]]]) -> dict[str, Any]:
    """A setting is a name and then a value. Other rows are titles or remarks."""
    found: dict[str, Any] = {}
    for line, row in rows:
        cells = list(dropwhile(lambda cell: not cell, row))
        if cells and not any(cells[1:]):
            cells = [cell.strip() for cell in re.split(r"[:=]", cells[0], maxsplit=1)]
        if len(cells) < 2 or not cells[1] or cells[0].startswith("#"):
            continue
        words = h.in_order(cells[0])
        name = " ".join(word for word in words if word not in _UNITS)
        if name in _SETTINGS:
            unit = next((word for word in words if word in _UNITS), "")
            try:
                found |= _setting(_SETTINGS[name], cells[1], unit)
            except InputError as error:
                raise InputError(f"on line {line}, {error}") from error
        elif name not in _NOTES and is_numeral(cells[1].split()[0]):
            # Passing over a misspelt setting would give a plan that was not asked for.
            near = difflib.get_close_matches(name, _SETTINGS, 1)
            hint = f"is it {near[0]}?" if near else "put # before a remark"
            raise InputError(f"on line {line}, {cells[0]} is no setting; {hint}")
    return found


def _setting(field: str, text: str, unit: str) -> dict[str, Any]:
    if field in ("name", "cells", "marker"):
        return {field: text}
    if field == "grid":
        if len(sides := re.split(r"(?i) ?(?:[x×*]|by) ?", text)) != 2:
            raise InputError("write the grid as rows by columns, such as 10x10")
        return {"rows": number(sides[0]), "columns": number(sides[1])}
    if (found := _WITH_UNIT.fullmatch(text.lower())) and found[2] in _UNITS:
        text, unit = found.groups()
    if field == "cells_per_ml":
        text = re.sub(r",(?=\d{3}\b)", "", text)
    own = field.rpartition("_")[2]
    if unit and (size := _UNITS[unit])[0] != _UNITS.get(own, ("",))[0]:
        raise InputError(f"{field.replace('_', ' ')} cannot be given in {unit}")
    value = number(text) * (size[1] / _UNITS[own][1] if unit else 1)
    return {field: int(value) if value.is_integer() else value}
