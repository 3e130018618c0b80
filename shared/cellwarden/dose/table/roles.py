"""Which columns hold the doses, the drugs, the responses and the groups."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.dose.options import Options
from cellwarden.dose.table import headings as h
from cellwarden.dose.table.frame import Column, Frame, listed
from cellwarden.dose.table.groups import groups, numbers_series
from cellwarden.errors import InputError
from cellwarden.tables.numerals import is_numeral

_NUMBERED = re.compile(r"[\s_.#-]*(?:(?<![a-z])(?:rep(?:licate|eat)?|r|n)[\s_.#-]*)?\d{1,2}$", re.I)
_SAID_REPLICATE = re.compile(r"[\s_.#-]+(?:rep(?:licate|eat)?|r|n)[\s_.#-]*\d{1,2}$", re.I)


@dataclass(frozen=True)
class Axis:
    """One drug's columns."""

    doses: Column
    drugs: Column | None
    units: Column | None


@dataclass(frozen=True)
class Roles:
    axes: Sequence[Axis]
    responses: dict[str, list[Column]]
    """By name. Several columns under one name are replicates."""
    groups: Sequence[Column]
    controls: Column | None
    """One that marks positive and negative controls."""
    plates: Column | None
    identities: Sequence[Column]
    """Those that may name what was measured."""


def roles_of(frame: Frame, options: Options) -> Roles:
    named = [frame.named(name) for name in options.response or ()]
    by = [frame.named(name) for name in options.by or () if name.casefold() != "none"]
    rest = [column for column in frame.columns if column not in named]
    doses = [frame.named(name) for name in options.dose or ()] or _dose_columns(rest)
    if len(doses) > 2 or len({*doses, *named}) < len(doses) + len(named):
        raise InputError("give one or two columns of doses, and other columns for the responses")
    rest = [column for column in rest if column not in doses]
    drugs = [c for c in rest if c.words & h.DRUG and not c.words & (h.UNIT | h.RESPONSE | h.DOSE)]
    drugs = sorted(
        (c for c in drugs if not c.is_numeric or c.words <= h.DRUG | {"id", "no", "number"}),
        key=lambda column: column.is_numeric,
    )
    units = [column for column in rest if column.words & h.UNIT and not column.words & h.RESPONSE]
    is_pooled = options.by and not by and len(doses) == 1
    axes = [
        Axis(column, None if is_pooled else _own(drugs, n, len(doses)), _own(units, n, 1))
        for n, column in enumerate(doses)
    ]
    taken = {column for axis in axes for column in (axis.drugs, axis.units)}
    rest = [column for column in rest if column not in taken]
    controls = next((c for c in rest if c.words & h.ROLE and _marks_controls(c)), None)
    rest = [column for column in rest if column is not controls]
    numbered = [column for column in rest if numbers_series(column, doses)]
    responses = named or _response_columns([c for c in rest if c not in by + numbered], doses[0])
    rest = [column for column in rest if column not in responses]
    return Roles(
        axes,
        _by_name(responses),
        [c for c in by if c not in taken] if options.by else groups(rest, doses, responses[0]),
        controls,
        next((column for column in rest if column.words & h.PLATE), None),
        [column for column in rest if column.words & h.IDENTITY],
    )


def _dose_columns(columns: Sequence[Column]) -> list[Column]:
    said = [column for column in columns if h.names_doses(column.heading)]
    said = [column for column in said if not column.words & h.LOGARITHM] or said
    found = (
        said
        or [c for c in columns if h.split_unit(c.heading)[1] and not c.words & h.RESPONSE]
        or [column for column in columns if column.words == {"x"}]
    )
    if len(found) == 1:
        return found
    if len(found) == 2:
        first, second = (np.nan_to_num(column.numbers) > 0 for column in found)
        sides = [h.side(column.heading) for column in found]
        if set(sides) == {0, 1} or ((first & ~second).any() and (second & ~first).any()):
            return found[::-1] if sides[0] == 1 else found
    if len(exact := [column for column in found if column.words == {"dose"}]) == 1:
        return exact
    if not any(column.heading for column in columns):
        raise InputError("the table has no headings; say which is which, as --dose 1 --response 2")
    raise InputError(
        f"the doses could be in {listed(found)}; choose with --dose, twice for a combination"
        if found
        else f"no column is called dose; choose one of {listed(columns)} with --dose"
    )


def _own(columns: Sequence[Column], side: int, sides: int) -> Column | None:
    """Among columns of one kind, that of the first or the second drug."""
    if sided := [column for column in columns if h.side(column.heading) == side]:
        return sided[0]
    shared = [column for column in columns if h.side(column.heading) is None]
    return shared[0] if shared and sides == 1 else None


def _marks_controls(column: Column) -> bool:
    labels = set(column.texts)
    return all(any(h.is_control(x, kind) for x in labels) for kind in (h.POSITIVE, h.NEGATIVE))


def _response_columns(columns: Sequence[Column], doses: Column) -> list[Column]:
    if exact := [c for c in columns if h.in_order(c.heading.split("(")[0]) == ["response"]]:
        return exact + _unheaded(columns, exact[-1])
    numeric = [column for column in columns if column.is_numeric]
    if len(numeric) > 1 or not any(c.words & (h.RESPONSE | {"count", "number"}) for c in numeric):
        numeric = [column for column in numeric if not _is_bookkeeping(column)]
    numeric = [column for column in numeric if not column.words & h.DERIVED] or numeric
    said = [column for column in numeric if column.words & h.RESPONSE]
    found = said or [column for column in numeric if column.heading]
    is_wide = len(set(doses.texts)) == len(doses.texts) or len(_by_name(found)) < len(found)
    is_wide |= not said and len(found) == len(columns)
    if len(found) == 1 or (found and is_wide):
        return [own for column in found for own in (column, *_unheaded(columns, column))]
    raise InputError(
        f"the response could be in {listed(found)}; choose with --response"
        if found
        else "no column holds responses as numbers; name one with --response"
    )


def _unheaded(columns: Sequence[Column], after: Column) -> list[Column]:
    """Replicates under a merged heading."""
    found = []
    for column in columns[columns.index(after) + 1 :]:
        if column.heading or not column.is_numeric:
            break
        found.append(column)
    return found


def _is_bookkeeping(column: Column) -> bool:
    words = {word for word in column.words if not word.isdigit()}
    if words & {"sd", "se", "sem", "std", "stdev", "error", "cv"} or words & h.DOSE:
        return True
    known = h.ASIDE | h.TIME | h.GROUP | h.PLATE | h.IDENTITY | h.REPLICATE | {"h", "of"}
    is_measured = words == {"y"} or words != column.words or {"cell", "cells"} & words
    return bool(words) and words <= known and not (is_measured and len(set(column.texts)) > 3)


def _by_name(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """`rep 1` and `rep 2` are one curve, as are `A rep 1` and `A rep 2`; `drug 1` is its own."""
    found: dict[str, list[Column]] = defaultdict(list)
    name, headings = "response", [column.heading for column in columns if column.heading]
    are_counted = headings == [str(number) for number in range(1, len(headings) + 1)]
    for column in columns:
        stem = _NUMBERED.sub("", column.heading)
        own = h.words(stem)
        if is_numeral(column.heading):
            name = "response" if are_counted else column.heading
        elif column.heading and own <= h.REPLICATE | {"well", "exp", "experiment", "plate"}:
            name = "response"
        elif column.heading:
            is_replicate = _SAID_REPLICATE.search(column.heading) or own <= h.RESPONSE | {"value"}
            is_numbered = re.search(r"[_.]\d$", column.heading) and not own <= h.DRUG | h.GROUP
            name = stem if is_replicate or is_numbered else column.heading
        found[name].append(column)
    return dict(found)
