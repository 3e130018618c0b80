"""Numbers as people and locales spell them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from cellwarden.errors import InputError

DecimalMark = Literal[".", ","]

_PLAIN = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I | re.A)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.A)
"""1,234 and 1.234: a thousand and more, or a little over one."""
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ \u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_INDIAN = re.compile(r"[-+]?[1-9]\d?(,)(?:\d\d,)+\d{3}(?:\.\d+)?")


def _tidy(cell: str) -> str:
    """Without padding, a typeset minus, or Excel's marks for a number kept as text."""
    return cell.strip().removeprefix("'").removeprefix('="').removesuffix('"').replace("−", "-")


def _ungrouped(cell: str) -> str:
    grouped = _GROUPED.fullmatch(cell) or _INDIAN.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped else cell


def is_numeral(cell: str) -> bool:
    """Whether a cell is a number in some spelling."""
    return bool(_PLAIN.fullmatch(_ungrouped(_tidy(cell)).replace(",", ".")))


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark in most of the cells that can be read in only one way."""
    clear = [_ungrouped(c) for c in map(_tidy, cells) if is_numeral(c) and not _EITHER.fullmatch(c)]
    lead = sum(("." in cell) - ("," in cell) for cell in clear)
    return "." if lead > 0 else "," if lead < 0 else None


def plain_numbers(cells: Sequence[Any], mark: DecimalMark | None) -> list[float] | None:
    """The values of cells that are all simple numbers, far faster than `to_number` gives them."""
    try:
        joined = "\0".join(cells)
        if "_" in joined or not joined.isascii() or (mark == "," and "." in joined):
            return None
        return list(map(float, joined.replace(",", ".").split("\0") if mark == "," else cells))
    except TypeError:
        return list(cells) if set(map(type, cells)) == {float} else None
    except ValueError:
        return None


def to_number(cell: str | float, mark: DecimalMark | None, line: int) -> float | None:
    """A cell's value, or None for a word. `mark` settles the cells that have two readings."""
    if not isinstance(cell, str) or (mark != "," and _PLAIN.fullmatch(cell)):
        return float(cell)
    cell = _tidy(cell)
    if not _EITHER.fullmatch(cell):
        cell = _ungrouped(cell)
    elif mark is None and "," in cell:
        raise InputError(
            f"the comma in {cell} on line {line} may mark decimals or thousands; "
            "save the table with decimal points and no thousands separator"
        )
    elif (mark or ".") not in cell:
        cell = _ungrouped(cell)
    cell = cell.replace(",", ".")
    return float(cell) if _PLAIN.fullmatch(cell) else None
