"""Cuts an image into tiles that overlap, for work that needs each pixel's surroundings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Tile:
    """Rows and columns of the image."""

    own: tuple[slice, slice]
    """Every pixel is in the own part of exactly one tile."""
    seen: tuple[slice, slice]
    """The own part with its margin, as far as the image reaches."""

    @property
    def own_in_seen(self) -> tuple[slice, slice]:
        rows, columns = (
            slice(own.start - seen.start, own.stop - seen.start)
            for own, seen in zip(self.own, self.seen, strict=True)
        )
        return rows, columns


def tiles(shape: tuple[int, ...], side: int, margin: int, step: int = 1) -> Iterator[Tile]:
    """Tiles of about equal size, at most `side` before the margin, row by row.

    If `side` and `margin` are multiples of `step`, so is every tile's first row and column.
    """

    def cuts(length: int) -> list[tuple[slice, slice]]:
        even = step * math.ceil(length / math.ceil(length / side) / step)
        return [
            (
                slice(start, min(start + even, length)),
                slice(max(start - margin, 0), min(start + even + margin, length)),
            )
            for start in range(0, length, even)
        ]

    for rows, columns in product(cuts(shape[0]), cuts(shape[1])):
        yield Tile((rows[0], columns[0]), (rows[1], columns[1]))
