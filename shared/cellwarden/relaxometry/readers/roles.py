"""Which columns of a table are times, which are signals, and which only describe them."""

from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import MIN_POINTS
from cellwarden.relaxometry.readers.block import Block, Column, ascends


@dataclass(frozen=True)
class Signal:
    """The columns of one measurement."""

    name: str
    times: tuple[Column, ...]
    """One for a curve, two for a map with a row for each point."""
    real: Column
    imaginary: Column | None = None


@dataclass(frozen=True)
class Roles:
    signals: list[Signal]
    grouping: list[Column]
    """The columns that say which measurement a row belongs to."""


def roles_of(block: Block) -> Roles:
    """From the header, or else from the order and the values of the columns."""
    grouping = [column for column in block.columns if _is_grouping(column)]
    columns = [c for c in block.numeric if not any(c is other for other in grouping)]
    times = [index for index, column in enumerate(columns) if column.label.is_time]
    times = [i for i in times if _could_be_times(columns[i].values)] or times[:1]
    if len(columns) < 2:
        raise InputError(
            "a curve needs a column of times and one of signal, and the table has only one with "
            "numbers; the rest is missing or NaN"
        )
    if not times:
        block.checked(columns[0])
        times = _unnamed_times(columns)
    is_long = len(times) == 2 and all(_repeats(columns[i].values) for i in times)

    signals: list[Signal] = []
    for index, column in enumerate(columns):
        if index in times or _counts_rows(column.values) or _is_setting(column):
            continue
        own = times if is_long else [max((i for i in times if i < index), default=times[0])]
        if signals and signals[-1].imaginary is None and column.label.is_imaginary:
            signals[-1] = replace(signals[-1], imaginary=column)
        elif signals and signals[-1].real.label.is_imaginary and column.label.is_real:
            signals[-1] = replace(signals[-1], real=column, imaginary=signals[-1].real)
        else:
            name = column.label.name or f"column {index + 1}"
            signals.append(Signal(name, tuple(columns[i] for i in own), column))
    if not signals:
        raise InputError("the table has times but no column of signal")
    if ascends(columns[times[0]].values):
        # One run of times is one curve, whatever remarks stand beside it.
        grouping = [column for column in grouping if _is_constant(column)]
    return Roles(_without_derived(signals), grouping)


def _is_grouping(column: Column) -> bool:
    if column.is_text:
        is_full = len(column.words) == column.values.size
        return (
            len(set(column.words.values())) <= column.values.size / 3
            if is_full
            else column.label.is_grouping
        )
    if not column.label.is_grouping:
        return False
    names, counts = np.unique(column.values, return_counts=True)
    are_alike = counts.min() >= max(MIN_POINTS, counts.max() / 2)
    return bool(are_alike and np.array_equal(names, names.round()))


def _is_constant(column: Column) -> bool:
    return len(set(column.words.values())) <= 1 and np.unique(column.values).size == 1


def _is_setting(column: Column) -> bool:
    """Whether it is a named time that is not an axis, such as an echo spacing on every row."""
    return column.label.is_time and _is_constant(column)


def _could_be_times(values: Floats) -> bool:
    is_constant = np.unique(values).size == 1
    return not is_constant and (ascends(values) or (_repeats(values) and not np.any(values < 0)))


def _repeats(values: Floats) -> bool:
    return bool(np.unique(values).size <= np.count_nonzero(np.isfinite(values)) / 2)


def _counts_rows(values: Floats) -> bool:
    return values.size > 2 and np.array_equal(values, np.arange(values.size) + (values[0] == 1))


def _unnamed_times(columns: list[Column]) -> list[int]:
    first, second = columns[0].values, columns[1].values
    if len(columns) > max(4, first.size) and not columns[-1].label.text:
        raise InputError(
            "the file is a matrix without its times; keep it beside the instrument's other files, "
            "or add the times as its first row and column"
        )
    if len(columns) > 2:
        if _repeats(first) and _repeats(second) and not np.any((first < 0) | (second < 0)):
            return [0, 1]
        # Times keep their pace to the end, where a recovery levels off.
        if _counts_rows(first) and ascends(second) and _keeps_pace(second):
            return [1]
    in_order = ascends(first) or (ascends(first[::-1]) and not ascends(second))
    if in_order or (
        not np.any(first < 0) and np.sum(first[1:] >= first[:-1]) >= 0.8 * (first.size - 1)
    ):
        return [0]
    raise InputError(
        "no column is headed as a time, and the first does not hold rising times; "
        "head the times with their name and unit, such as time_ms"
    )


def _keeps_pace(times: Floats) -> bool:
    steps = np.diff(times[np.isfinite(times)])
    return bool(steps[-1] >= np.median(steps) / 2)


def _without_derived(signals: list[Signal]) -> list[Signal]:
    """Without errors, fits and magnitudes; and with unnamed parts joined into a complex curve."""
    if not any(signal.real.label.text for signal in signals):
        parts = [signal.real.values for signal in signals]
        if len(parts) == 2 or (len(parts) == 3 and _is_magnitude(*parts)):
            return [replace(signals[0], imaginary=signals[1].real)]
    if any(signal.imaginary is not None for signal in signals):
        signals = [s for s in signals if s.imaginary is not None or not s.real.label.is_magnitude]
    return [signal for signal in signals if not signal.real.label.is_auxiliary] or signals


def _is_magnitude(real: Floats, imaginary: Floats, magnitude: Floats) -> bool:
    return bool(np.mean(np.isclose(np.hypot(real, imaginary), magnitude, 0.02, 0)) > 0.8)
