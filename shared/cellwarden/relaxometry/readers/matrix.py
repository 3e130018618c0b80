"""A table that is one map, with times along its first row and down its first column."""

from dataclasses import replace

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import MIN_POINTS
from cellwarden.relaxometry.readers.block import Block, Column, ascends
from cellwarden.relaxometry.readers.labels import Label, unit_in_title
from cellwarden.relaxometry.readers.series import Axis, Map
from cellwarden.relaxometry.readers.shape import experiments_of, rotated

_MOSTLY = 0.7


def as_matrix(block: Block) -> Map | None:
    """The map, or None where the columns are separate curves."""
    first, *others = _with_header(block.numeric)
    parsed = [column.label.as_time() for column in others]
    headers = [header for header in parsed if header]
    named = first.label.axes()
    if len(headers) < len(others):
        if len(headers) > _MOSTLY * len(others) and (len(named) > 1 or not first.label.text):
            faulty = parsed.index(None)
            raise InputError(
                f'column {faulty + 2} of the matrix has "{others[faulty].label.text[:40]}" '
                "where its time belongs; correct that cell"
            )
        return None
    times = np.array([time for time, _ in headers])
    if times.size < 3 or np.unique(times).size < times.size:
        return None
    signal = np.column_stack([block.checked(column) for column in others])
    down = Axis(block.checked(first))
    across = Axis(times, headers[0][1].unit_s, headers[0][1].experiment)
    are_repeats = np.array_equal(times, np.arange(times.size) + times[0].round())
    # Headers in minutes or seconds may as well be a time course.
    is_stated = len(named) > 1 or (across.unit_s or 1) < 1 or (across.experiment and across.unit_s)
    is_implied = (across.experiment or not named) and not are_repeats
    if not (is_stated or is_implied or _relaxes(down, across, signal, named)):
        return None

    if across.unit_s:
        units_s = [rest.unit_s or across.unit_s for _, rest in headers]
        across = replace(across, times=times * units_s, unit_s=1.0)
    is_turned = Map(down, across, signal).echoes_run_down
    down = replace(down, experiment="cpmg" if is_turned else "ir")
    across = replace(across, experiment="ir" if is_turned else "cpmg")
    title_unit_s = unit_in_title(block.title)
    down = replace(down, unit_s=_unit_s(down, named, 0) or title_unit_s)
    across = replace(across, unit_s=across.unit_s or _unit_s(across, named, -1) or title_unit_s)
    return Map(down, across, signal)


def _with_header(columns: list[Column]) -> list[Column]:
    """A corner that holds 0 makes the row of times look like data, so make it the header."""
    top = np.array([column.values[0] for column in columns])
    has_header = any(column.label.text for column in columns)
    is_small = top.size <= MIN_POINTS or columns[0].values.size == 1
    if has_header or is_small or top[0] != 0 or not ascends(top[1:]):
        return columns
    labels = ["", *map(repr, top[1:].tolist())]
    return [Column(Label(a), c.values[1:], c.words) for a, c in zip(labels, columns, strict=True)]


def _relaxes(down: Axis, across: Axis, signal: Floats, named: list[Label]) -> bool:
    """Whether numbered columns are steps in time, and not repeats or a series of doses."""
    if set(experiments_of(down.times, across.times, signal)) != {"cpmg", "ir"}:
        return False
    if not named or named[0].experiment:
        return True
    values = rotated(signal[np.isfinite(signal)]).real
    return bool(min(values.max(), -values.min()) > 0.2) or _dips(signal)


def _dips(signal: Floats) -> bool:
    """Whether the start of the trains passes through a null, as magnitude data do."""
    starts = np.abs(signal[0] if signal.shape[0] > signal.shape[1] else signal[:, 0])
    return bool(starts.min() < min(starts[0], starts[-1]) / 2)


def _unit_s(axis: Axis, named: list[Label], position: int) -> float | None:
    """The unit that the corner gives for an axis: by name, or else by its place, rows first."""
    own = [label for label in named if label.experiment == axis.experiment]
    unnamed = [label for label in named if label.experiment is None]
    if not (labels := own or unnamed):
        return None
    # In `TI \ TE (ms)` the unit at the end serves both.
    return labels[position].unit_s or named[-1].unit_s
