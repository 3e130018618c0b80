"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.tables.numerals import DecimalMark, decimal_mark, is_numeral
from cellwarden.tables.table import Table, require_few_cells

MAX_LINES = 4_000_000
SEPARATORS = ("\t", ";", "|", ",", " ")
"""The likelier first: a comma or a space may also stand inside a cell."""
_BLANK = "".join(SEPARATORS)
_SAMPLED_LINES = 48
_SAMPLED_CHARACTERS = 160
_LONGEST_PREAMBLE = 200
_DECLARED = re.compile(r'"?sep=(.)"?[^\w\n]*\n', re.I)
_COMMENT_SIGN = re.compile(r"^ *(?:#+(?![A-Z]+[/!?])|%+|//) *(?:[-+.\d].*)?", re.M)
"""What follows the sign stays, since it is often the header, unless it is disabled data."""
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+(?: [(\[][^)\]]*[)\]])?)')


def parse_table(text: str) -> Table:
    """The table in a text, whose separator and decimal mark are found from its content."""
    if text.count("\n") > MAX_LINES:
        raise InputError(f"the table is past the limit of {MAX_LINES:,} lines")
    if declared := _DECLARED.match(text):
        text = text[declared.end() - 1 :]
    if "#" in text or "%" in text or "/" in text:
        text = _COMMENT_SIGN.sub("", text)
    numbered = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip(_BLANK)]
    numbers, lines = [n for n, _ in numbered], [line for _, line in numbered]
    sample = [line[:_SAMPLED_CHARACTERS] for line in lines[:: len(lines) // _SAMPLED_LINES + 1]]
    separator = declared[1] if declared else _separator(sample)
    mark = decimal_mark(cell for line in sample for cell in _cells(line, separator))
    if mark is None and separator == ";" and not any("." in line for line in sample):
        mark = ","
    require_few_cells(1, text.count(separator) if separator != " " else 0)

    start, values = _block_of_numbers(lines, separator, mark)
    rows = [(numbers[index], cells) for index, cells in split_rows(lines[:start], separator)]
    table = Table.of(rows, mark, (np.array(numbers[start:], np.intp), values))
    return replace(table, ends_mid_line=not text[-1:].isspace())


def _separator(sample: Sequence[str]) -> str:
    """The likeliest one that gives rows of numbers, or else that divides most lines."""
    numeric, divided = [], []
    for separator in SEPARATORS:
        rows = [[cell for cell in _cells(line, separator) if cell.strip()] for line in sample]
        # A long line's last cell is cut off in the sample.
        numeric.append(sum(len(row) > 1 and all(map(is_numeral, row[:6])) for row in rows))
        divided.append(sum(separator in line.strip(" ") for line in sample))
    counts = numeric if any(numeric) else divided
    return next(s for s, count in zip(SEPARATORS, counts, strict=True) if 2 * count >= max(counts))


def _cells(line: str, separator: str) -> list[str]:
    """One line's cells, by a quick rule that does not let a quoted cell span lines."""
    if separator == " ":
        aligned = re.split(r"\s{2,}|\t", line.strip())
        if len(aligned) > 1 and not any(is_numeral(word) for word in line.split()):
            return [cell.strip('"') for cell in aligned]
        return [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
    if '"' not in line:
        return line.split(separator)
    return next(split_rows([line], separator))[1]


def split_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the index of its last line."""
    if separator == " ":
        yield from enumerate(_cells(line, separator) for line in lines)
        return
    try:
        reader = csv.reader((f"{x}\n" for x in lines), delimiter=separator, skipinitialspace=True)
        yield from ((reader.line_num - 1, cells) for cells in reader)
    except (csv.Error, ValueError) as error:
        raise InputError("the text is not a table, or a quotation mark is never closed") from error


def _block_of_numbers(
    lines: Sequence[str], separator: str, mark: DecimalMark | None
) -> tuple[int, Floats]:
    """Where a table turns into plain numbers to its end, and those, parsed at numpy's speed."""
    starts = (
        index
        for index, line in enumerate(lines[:_LONGEST_PREAMBLE])
        if all(map(is_numeral, _cells(line[:_SAMPLED_CHARACTERS], separator)[:6] or [""]))
    )
    start = next(starts, len(lines))
    block = [line.rstrip(separator) for line in lines[start:]]
    nothing = len(lines), np.empty((0, 0))
    if not block or (mark == "," and (separator == "," or any("." in line for line in block))):
        return nothing
    if mark == ",":
        block = [line.replace(",", ".") for line in block]
    delimiter = None if separator == " " else separator
    require_few_cells(len(block), len(block[0].split(delimiter)))
    try:
        values = np.loadtxt(block, delimiter=delimiter, comments=None, ndmin=2)
    except ValueError, TypeError:
        return nothing
    # numpy passes over lines that it finds blank, which would put the line numbers out of step.
    return (start, values) if len(values) == len(block) else nothing
