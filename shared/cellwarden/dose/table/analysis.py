"""From a file to its curves, synergy scores and Z′."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cellwarden.dose.controls import z_prime
from cellwarden.dose.observations import Naming, Trial
from cellwarden.dose.options import Options
from cellwarden.dose.results import Effects, Synergy, ZPrime
from cellwarden.dose.table import scale
from cellwarden.dose.table.frame import frame_of
from cellwarden.dose.table.roles import roles_of
from cellwarden.dose.table.rows import Row, rows_of
from cellwarden.errors import InputError
from cellwarden.tables import Table, read_tables

MOST_CELLS, MOST_GROUPS = 2_000_000, 20_000


def analyse_table(path: Path, options: Options) -> Effects:
    """Every sheet that holds doses and responses is analysed."""
    tables = [table for table in read_tables(path) if table.numbers.size]
    if sum(table.numbers.size for table in tables) > MOST_CELLS:
        raise InputError(f"the table is past the limit of {MOST_CELLS:,} cells")
    parts: list[Effects] = []
    refused: dict[str, InputError] = {}
    for table in tables:
        try:
            parts += [*_of_sheet(table, options, {"sheet": table.name} if len(tables) > 1 else {})]
        except InputError as error:
            refused[table.name] = error
    curves = tuple(curve for part in parts for curve in part.curves)
    if refused and not parts:
        name, cause = max(refused.items(), key=lambda own: "line" in str(own[1]))
        raise InputError(f"in sheet {name}, {cause}") if len(tables) > 1 else cause
    synergies = tuple(pair for part in parts for pair in part.synergies)
    if not curves:
        raise InputError("no row has a response to one drug at a dose above 0")
    if not synergies and all(curve.reach == "too few doses" for curve in curves):
        raise InputError("a curve needs 5 responses at 4 different doses, and there are fewer")
    warnings = [f"Sheet {name} is left out: {cause}." for name, cause in refused.items()]
    warnings += [warning for part in parts for warning in part.warnings]
    return Effects(
        curves=curves,
        synergies=synergies,
        z_primes=tuple(found for part in parts for found in part.z_primes),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _of_sheet(table: Table, options: Options, sheet: Mapping[str, str]) -> Iterator[Effects]:
    frame = frame_of(table, options.dose or ())
    roles = roles_of(frame, options)
    for response, columns in roles.responses.items():
        found = rows_of(frame, roles, columns, options)
        yield Effects(warnings=tuple(found.warnings))
        is_wide = len(roles.responses) > 1
        for labels, rows in _grouped(found.rows).items():
            group = {**sheet, **dict(zip(found.headings, labels, strict=True))}
            group |= {"column": response} if is_wide else {}
            naming = Naming("response" if is_wide else response, found.units, group)
            yield _of_group(rows, naming, response, options)


def _grouped(rows: Sequence[Row]) -> dict[tuple[str, ...], list[Row]]:
    """A control with an empty label serves every group that it otherwise matches."""
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    shared: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        is_control = not any(dose for _, dose in row.observation.doses)
        (shared if is_control and "" in row.group else groups)[row.group].append(row)
    if len(groups) > MOST_GROUPS:
        raise InputError(f"the table is past the limit of {MOST_GROUPS:,} groups")
    for labels, controls in shared.items():
        for own, group in groups.items():
            if all(label in ("", other) for label, other in zip(labels, own, strict=True)):
                group += controls
    return groups


def _of_group(rows: Sequence[Row], naming: Naming, heading: str, options: Options) -> Effects:
    observations = [row.observation for row in rows if not row.is_positive]
    if not observations:
        return Effects()
    trial = Trial(observations, naming)
    warnings = [
        f"{naming.name(drug)} has no dose above 0, so its rows are left out."
        for drug in trial.never_given
    ]
    responses = np.array([observation.response for observation in observations])
    full_effect = scale.full_effect(responses, options.scale or scale.named_scale(heading))
    synergies: list[Synergy] = []
    for pair in trial.pairs:
        span = scale.span_of(trial.matrix(pair), options.scale, heading)
        synergies.append(trial.synergy(pair, span.no_effect, span.full_effect))
        full_effect = span.full_effect
        warnings += filter(None, [span.remark])
    return Effects(
        curves=tuple(trial.curves(options.start, options.end, full_effect)),
        synergies=tuple(synergies),
        z_primes=tuple(_z_primes(rows, naming)),
        warnings=tuple(warnings),
    )


def _z_primes(rows: Sequence[Row], naming: Naming) -> Iterator[ZPrime]:
    plates: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for row in rows:
        if not any(dose for _, dose in row.observation.doses):
            plates[row.plate][row.is_positive].append(row.observation.response)
    for plate, (negatives, positives) in plates.items():
        if positives and (found := z_prime(negatives, positives)):
            name = naming.name(f"plate {plate}" if plate else "")
            yield found.model_copy(update={"name": name, "group": dict(naming.group)})
