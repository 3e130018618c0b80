"""A table whose columns are times and signals: curves side by side, or a row for each point."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.errors import InputError
from cellwarden.relaxometry.readers.block import Block, Column
from cellwarden.relaxometry.readers.roles import Signal, roles_of
from cellwarden.relaxometry.readers.series import Axis, Curve, Map, as_complex
from cellwarden.relaxometry.readers.shape import noise_of, rotated

Extract = Callable[[], Curve | Map]
"""Takes one measurement out of a table, so that a fault in it spares the others."""


def in_columns(block: Block) -> Iterator[tuple[str, Extract]]:
    """Each measurement by name. A table's only one has no name."""
    roles = roles_of(block)
    groups = _groups(roles.grouping, len(block.lines))
    for group, rows in groups.items():
        if len(roles.signals) == 1:
            yield group, partial(_extract, block, roles.signals[0], rows)
            continue
        for signal in roles.signals:
            name = f"{group}_{signal.name}" if len(groups) > 1 else signal.name
            yield name, partial(_extract, block, signal, rows)


def _groups(grouping: list[Column], count: int) -> dict[str, Ints]:
    if not grouping:
        return {"": np.arange(count)}
    groups: dict[str, list[int]] = {}
    names = [""] * len(grouping)
    for row in range(count):
        for index, column in enumerate(grouping):
            number = "" if np.isnan(column.values[row]) else f"{column.values[row]:.12g}"
            # People often write a name on its first row only.
            names[index] = column.words.get(row, number) or names[index]
        groups.setdefault("_".join(filter(None, names)), []).append(row)
    return {name: np.array(rows) for name, rows in groups.items()}


def _extract(block: Block, signal: Signal, rows: Ints) -> Curve | Map:
    values: Numbers = block.checked(signal.real)[rows]
    if signal.imaginary is not None:
        values = as_complex(values, block.checked(signal.imaginary)[rows])
        if not signal.imaginary.label.text:
            _require_one_curve(values)
    times = [block.checked(column)[rows] for column in signal.times]
    # Where a shorter curve stands beside a longer one, its own rows end early.
    present = np.isfinite(times[0]) | np.isfinite(values)
    axes = [
        Axis(axis[present], block.unit_s(column.label), column.label.experiment)
        for axis, column in zip(times, signal.times, strict=True)
    ]
    if len(axes) == 2:
        return Map.of_points(axes[0], axes[1], values[present])
    _require_one_run(axes[0].times, block.lines[rows][present])
    return Curve(axes[0], values[present])


def _require_one_curve(signal: Numbers) -> None:
    """Two unnamed columns are one complex curve only if one is faint or they share a shape."""
    if (signal := signal[np.isfinite(signal)]).size < 3:
        return
    turned = rotated(signal)
    faint, strong = sorted(np.abs(part).max() for part in (signal.real, signal.imag))
    misfit = np.sqrt(np.mean(turned.imag**2))
    if faint > 0.3 * strong and misfit > max(2 * noise_of(turned.imag), 0.01 * turned.real.std()):
        raise InputError(
            "the two columns after the times may be two curves or the parts of a complex one; "
            "add a header that names them, such as time_ms,real,imaginary"
        )


def _require_one_run(times: Floats, lines: Ints) -> None:
    if not np.isfinite(times).all():
        raise InputError(f"line {lines[np.argmin(np.isfinite(times))]} has a signal but no time")
    restarts = np.flatnonzero(times[1:] < times[:-1])
    if restarts.size and np.unique(times).size < 0.75 * times.size:
        raise InputError(
            f"the times start over on line {lines[restarts[0] + 1]}; give each curve its own "
            "column, or add a column named sample that tells them apart"
        )
