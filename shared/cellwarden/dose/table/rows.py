"""A table's rows as observations, each with the labels of its group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from cellwarden.dose.observations import Observation
from cellwarden.dose.options import Options
from cellwarden.dose.table import cells
from cellwarden.dose.table import headings as h
from cellwarden.dose.table.frame import Column, Frame
from cellwarden.dose.table.roles import Axis, Roles
from cellwarden.dose.units import convert, spelled
from cellwarden.errors import InputError

_REPEATED = 0.8
"""Fewer distinct measurements than this share of the rows are no coincidence."""


class Row(NamedTuple):
    group: tuple[str, ...]
    plate: str
    observation: Observation
    is_positive: bool


@dataclass
class Rows:
    """Of one response."""

    headings: list[str]
    """Of the groups."""
    rows: list[Row] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def rows_of(frame: Frame, roles: Roles, responses: Sequence[Column], options: Options) -> Rows:
    values = list(zip(*(cells.responses(column, frame.lines) for column in responses), strict=True))
    kept, groups, warnings = _without_repeats(roles, values, is_chosen=bool(options.by))
    found = Rows([column.heading for column in groups], warnings=warnings)
    labels = [cells.labels(column.texts, fill_down=True) for column in groups]
    sides = [_Side(frame, roles, axis, options) for axis in roles.axes]
    without, footers = [], []
    named = [frame.columns[0], *(c for a in roles.axes for c in (a.doses, a.drugs) if c)]
    for row in kept:
        line, own = frame.lines[row], [value for value in values[row] if value is not None]
        is_dosed = any(side.doses[row] for side in sides)
        if not own:
            without += [line] * is_dosed
            continue
        if any(c.texts[row].casefold().strip(":") in h.FOOTER for c in named):
            footers.append(line)
            continue
        role = roles.controls.texts[row] if roles.controls else ""
        is_positive = h.is_control(role, h.POSITIVE) or any(s.is_positive(row) for s in sides)
        doses: list[tuple[str, float]] = []
        if not is_positive and not h.is_control(role, h.NEGATIVE):
            doses = [own for side in sides for own in side.given(row, is_dosed, found.units)]
        if len(doses) == 2 and doses[0][0] == doses[1][0]:
            doses[1] = f"{doses[1][0]} again", doses[1][1]
            found.units[doses[1][0]] = found.units.get(doses[0][0], "")
        group, plate = tuple(own[row] for own in labels), roles.plates and roles.plates.texts[row]
        found.rows += [
            Row(group, plate or "", Observation(tuple(doses), y), is_positive) for y in own
        ]
    found.warnings += _left_out(without, "have no response")
    found.warnings += _left_out(footers, "sum up the others")
    return found


def _left_out(lines: Sequence[int], reason: str) -> Iterator[str]:
    if lines := sorted(set(lines)):
        some = ", ".join(map(str, lines[:8])) + f" and {len(lines) - 8} more" * (len(lines) > 8)
        yield f"Lines that {reason} are left out: {some}."


class _Side:
    """One drug's name and dose in each row."""

    def __init__(self, frame: Frame, roles: Roles, axis: Axis, options: Options) -> None:
        self._axis, self._lines, self._wanted = axis, frame.lines, spelled(options.unit or "")
        self.doses = cells.doses(
            axis.doses, frame.lines, cells.log_base(axis.doses, options.log_doses)
        )
        name, self._unit = h.split_unit(axis.doses.heading)
        self._is_paired = len(roles.axes) == 2
        bare = h.DOSE | h.DRUG | h.LOGARITHM | {"10", "x", "final", "of"}
        name = " ".join(w for w in name.replace("_", " ").split() if not h.words(w) <= bare)
        if (
            self._is_paired
            and len(h.words(name) - h.DOSE - h.DRUG) <= 1
            and h.side(name) is not None
        ):
            name = ""
        self._name = name.strip("[]") or f"drug {roles.axes.index(axis) + 1}" * self._is_paired
        self._drugs = axis.drugs and cells.labels(axis.drugs.texts, fill_down=not self._is_paired)

    def _drug(self, row: int) -> str:
        return self._drugs[row] if self._drugs else self._name

    def is_positive(self, row: int) -> bool:
        dose = self.doses[row]
        drug = self._drug(row)
        is_named = self._drugs and h.is_control(drug, h.POSITIVE) and not self._is_series(drug)
        return bool(is_named or (dose and dose[0] == cells.POSITIVE_CONTROL))

    def given(self, row: int, is_dosed: bool, units: dict[str, str]) -> list[tuple[str, float]]:
        """The drug and its dose in the drug's one unit, or nothing where the row names no drug."""
        drug, dose, text = self._drug(row), self.doses[row], self._axis.doses.texts[row]
        is_blank = not text or text.casefold() in h.NO_VALUE
        is_nameless = bool(self._drugs) and (not drug or drug.casefold() in h.NO_VALUE)
        if self._drugs and h.is_control(drug, h.NEGATIVE) and not self._is_series(drug):
            return []
        if dose is None and not (is_blank and is_dosed):
            cause = "has no dose" if is_blank else f"has the dose {text}, which is not a number"
            raise InputError(f"line {self._lines[row]} {cause}")
        if dose is None or dose[0] == 0:
            return [] if is_nameless else [(drug, 0.0)]
        if is_nameless:
            raise InputError(f"line {self._lines[row]} has a dose but names no drug")
        unit = dose[1] or (self._axis.units and self._axis.units.texts[row]) or self._unit
        to = units.setdefault(drug, self._wanted or spelled(self._unit or unit))
        if not unit and self._wanted:
            return [(drug, dose[0])]
        if bool(unit) != bool(to):
            raise InputError(
                f"only some doses have a unit; see line {self._lines[row]}, or add --unit"
            )
        return [(drug, convert(dose[0], unit, to))]

    def _is_series(self, drug: str) -> bool:
        """A `control` with its own series of doses is a curve, and no control of the others."""
        return len(self._series[drug]) > 2

    @cached_property
    def _series(self) -> dict[str, set[object]]:
        found: dict[str, set[object]] = defaultdict(set)
        for row, dose in enumerate(self.doses):
            found[self._drug(row)].add(dose)
        return found


def _without_repeats(
    roles: Roles, values: Sequence[tuple[float | None, ...]], *, is_chosen: bool
) -> tuple[Sequence[int], Sequence[Column], list[str]]:
    """The rows and the groups to use, where one end point is written on each day's row."""
    groups = [column for column in roles.groups if is_chosen or not column.words & h.TIME]
    keys = [c.texts for axis in roles.axes for c in (axis.doses, axis.drugs) if c]
    keys += [column.texts for column in (*groups, roles.plates) if column]
    best: tuple[list[int], Column] | None = None
    for column in roles.identities:
        first: dict[tuple[str, ...], int] = {}
        named = enumerate(zip(column.texts, *keys, strict=True))
        is_constant = all(values[first.setdefault(key, n)] == values[n] for n, key in named)
        if is_constant and len(first) < (len(best[0]) if best else _REPEATED * len(values)):
            best = list(first.values()), column
    if best is None:
        return range(len(values)), roles.groups, []
    rows, column = best
    warning = (
        f"Each {column.heading} repeats one response on all its rows, so it counts once: "
        f"{len(rows)} in {len(values)} rows."
    )
    return rows, groups, [warning]
