"""A table's cells, as numbers and words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from cellwarden.arrays import Floats, Ints
from cellwarden.errors import InputError
from cellwarden.tables.numerals import DecimalMark, plain_numbers, to_number

MAX_CELLS = 20_000_000
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Table:
    """One sheet or text table, without its empty rows and columns."""

    numbers: Floats
    """Rows × columns; NaN where a cell is empty or holds a word."""
    words: Mapping[tuple[int, int], str]
    """The cells that are not numbers, by row and column."""
    lines: Ints
    """Each row's number in the file, from 1."""
    name: str = ""
    """The sheet's name, in a workbook."""
    ends_mid_line: bool = False
    """Whether the last line has no line end, as when a file was cut off."""

    @classmethod
    def of(
        cls,
        rows: Sequence[tuple[int, Sequence[str | float]]],
        mark: DecimalMark | None,
        block: tuple[Ints, Floats] | None = None,
    ) -> Table:
        """From numbered rows of cells, and the lines and values of a block of numbers below."""
        block_lines, values = block or (np.empty(0, np.intp), np.empty((0, 0)))
        width = max(values.shape[1], max((len(cells) for _, cells in rows), default=0))
        require_few_cells(len(rows) + len(values), width)
        numbers = np.full((len(rows) + len(values), width), np.nan)
        filled = np.zeros(numbers.shape, bool)
        numbers[len(rows) :, : values.shape[1]] = values
        filled[len(rows) :, : values.shape[1]] = True
        words = {}
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            batch = rows[start : start + _ROWS_AT_ONCE]
            here = slice(start, start + len(batch))
            for column, cells in enumerate(zip_longest(*(r for _, r in batch), fillvalue="")):
                filled[here, column] = True
                if (plain := plain_numbers(cells, mark)) is not None:
                    numbers[here, column] = plain
                    continue
                for row, cell in enumerate(cells, start):
                    if cell != "" and (value := to_number(cell, mark, rows[row][0])) is not None:
                        numbers[row, column] = value
                    elif word := " ".join(str(cell).split()):
                        words[row, column] = word
                    else:
                        filled[row, column] = False
        kept_rows, kept_columns = filled.any(axis=1), filled.any(axis=0)
        new_row, new_column = ((kept.cumsum() - 1).tolist() for kept in (kept_rows, kept_columns))
        lines = np.concatenate([np.array([line for line, _ in rows], np.intp), block_lines])
        return cls(
            numbers.compress(kept_rows, axis=0).compress(kept_columns, axis=1),
            {(new_row[r], new_column[c]): word for (r, c), word in words.items()},
            lines[kept_rows],
        )

    def text(self, row: int, column: int) -> str:
        """A cell as a label: its word, its number spelled out, or nothing."""
        number = self.numbers[row, column]
        return self.words.get((row, column), "" if np.isnan(number) else f"{number:.12g}")

    def transposed(self, first_row: int) -> Table:
        """The rows from `first_row` on, as columns. Its `lines` count the file's columns."""
        numbers = self.numbers[first_row:].T
        words = {(c, r - first_row): word for (r, c), word in self.words.items() if r >= first_row}
        return replace(self, numbers=numbers, words=words, lines=np.arange(1, len(numbers) + 1))


def require_few_cells(rows: int, columns: int) -> None:
    """Refuse a table that is past the size limit."""
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"the table spans {rows:,} rows and {columns:,} columns, "
            f"past the limit of {MAX_CELLS:,} cells"
        )
