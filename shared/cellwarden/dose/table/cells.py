"""The values of a column of doses, of responses or of labels."""

import math
import re
from collections.abc import Sequence
from unicodedata import normalize

from cellwarden.arrays import Ints
from cellwarden.dose.table import headings as h
from cellwarden.dose.table.frame import Column
from cellwarden.dose.units import split_amount
from cellwarden.errors import InputError
from cellwarden.tables.numerals import decimal_mark, to_number

POSITIVE_CONTROL = math.inf
_BASES = {"10": 10.0, "2": 2.0, "e": math.e}


def log_base(column: Column, given: str | None) -> float | None:
    if given:
        return _BASES[given]
    if not column.words & h.LOGARITHM:
        return None
    return (
        math.e
        if "ln" in column.words
        else 2.0
        if re.search(r"(?i)log_?2", column.heading)
        else 10.0
    )


def doses(column: Column, lines: Ints, base: float | None) -> list[tuple[float, str] | None]:
    """Each dose, and the unit that its own cell gives. A vehicle's is 0, and a word's is None."""
    found: list[tuple[float, str] | None] = []
    mark = decimal_mark(split_amount(text)[0] for text in set(column.texts))
    for number, text, line in zip(column.numbers.tolist(), column.texts, lines, strict=True):
        unit = ""
        if math.isnan(number):
            if h.is_control(text, h.POSITIVE) or h.is_control(text, h.NEGATIVE):
                found.append((POSITIVE_CONTROL if h.is_control(text, h.POSITIVE) else 0, ""))
                continue
            numeral, unit = split_amount(text)
            if (number := to_number(numeral, mark, line)) is None or math.isnan(number):
                found.append(None)
                continue
        if base and number * math.log10(base) < 90:
            number = base**number
        elif number < 0:
            raise InputError(
                f"line {line} has the dose {text}; if doses are logarithms, add --log-doses 10"
            )
        elif base or number > 1e90:
            raise InputError(f"the dose {text} on line {line} is impossibly large")
        found.append((number, unit))
    return found


def responses(column: Column, lines: Ints) -> list[float | None]:
    """None where a cell says that there is no value."""
    found: list[float | None] = []
    mark = decimal_mark(text.rstrip("% ") for text in column.texts if text.endswith("%"))
    for number, text, line in zip(column.numbers.tolist(), column.texts, lines, strict=True):
        if math.isnan(number) and (not text or text.casefold() in h.NO_VALUE):
            number = None
        elif math.isnan(number) and (number := to_number(text.rstrip("% "), mark, line)) is None:
            raise InputError(f"the response {text} on line {line} is not a number")
        if number is not None and not abs(number) < 1e90:
            raise InputError(f"the response {text} on line {line} is impossibly large")
        found.append(number)
    return found


def labels(texts: Sequence[str], *, fill_down: bool) -> list[str]:
    """Spelled as each was first. In a spreadsheet a label often stands only on its first row."""
    spellings: dict[str, str] = {}
    found = [spellings.setdefault(normalize("NFKC", text).casefold(), text) for text in texts]
    if fill_down and found and found[0] and 2 * found.count("") > len(found):
        for row in range(1, len(found)):
            found[row] = found[row] or found[row - 1]
    return found
