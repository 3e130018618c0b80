"""Which columns divide a table's rows into curves."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from cellwarden.dose.table import headings as h
from cellwarden.dose.table.frame import Column

_FEWEST_DOSES = 3
_NO_GROUP = h.ASIDE | h.UNIT | h.PLATE | h.REPLICATE | {"well", "wells"}
_NO_NUMBERED_GROUP = _NO_GROUP | h.RESPONSE | {"index", "spheroid", "drop"}


def groups(columns: Sequence[Column], doses: Sequence[Column], response: Column) -> list[Column]:
    """Those that divide the rows into parts of which each is a series of doses."""
    found: list[Column] = []
    for column in columns:
        is_said = column.words & (h.GROUP | h.TIME) and not column.words & h.PLATE
        is_label = not column.is_numeric and not column.words & _NO_GROUP and column.heading
        if not (is_said or is_label or numbers_series(column, doses)):
            continue
        series = _series(column, doses)
        if len(series) < 2 or series.keys() <= {"true", "false", "yes", "no"}:
            continue
        if not is_said and not _are_alike(series) and _grades(column, response):
            continue
        is_sparse = 2 * column.texts.count("") > len(column.texts) and column.texts[0]
        if median(map(len, series.values())) >= _FEWEST_DOSES or (is_sparse and is_said):
            found.append(column)
    return found


def numbers_series(column: Column, doses: Sequence[Column]) -> bool:
    """Whether its numbers are labels, as of clones or temperatures: each has all of the doses."""
    if not column.is_numeric or not column.heading or column.words & _NO_NUMBERED_GROUP:
        return False
    if not 1 < len(set(column.texts)) <= len(column.texts) / _FEWEST_DOSES:
        return False
    return _are_alike(_series(column, doses))


def _series(column: Column, doses: Sequence[Column]) -> dict[str, set[tuple[str, ...]]]:
    """Each label's doses."""
    found = defaultdict(set)
    for label, *given in zip(column.texts, *(c.texts for c in doses), strict=True):
        found[label.casefold()].add(tuple(given))
    found.pop("", None)
    return found


def _are_alike(series: dict[str, set[tuple[str, ...]]]) -> bool:
    return len(set(map(frozenset, series.values()))) == 1


def _grades(column: Column, response: Column) -> bool:
    """Whether its labels only sort the responses by size, as `alive` and `dead` do."""
    by_label = defaultdict(list)
    for label, value in zip(column.texts, response.numbers.tolist(), strict=True):
        if label and np.isfinite(value):
            by_label[label.casefold()].append(value)
    ranges = sorted((min(own), max(own)) for own in by_label.values())
    return len(ranges) > 1 and all(low[1] <= high[0] for low, high in pairwise(ranges))
