"""What a table's rows teach."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cellwarden.errors import InputError
from cellwarden.learning.classes import folded, some_of
from cellwarden.learning.contract import Example
from cellwarden.spheroids.viability.columns import Role, plain, role
from cellwarden.spheroids.viability.labels import are_viabilities, percentages
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.table import FeatureTable
from cellwarden.spheroids.viability.taught import Taught, measured_percent

_PART = re.compile(r"(?<=\d)[ _-](?:[a-z]|part ?\d+)$", re.IGNORECASE)
"""exp1305_A and exp1305_B are parts of one experiment."""
_FEWEST_TO_GIVE_AWAY = 20


def of_table(
    example: Example,
    table: FeatureTable,
    columns: tuple[str, ...],
    wanted: str | None,
    warnings: list[str],
) -> Iterator[Taught]:
    """A table with no labels of its own takes its sample's. Failing another group, it is one."""
    if lacking := table.lacks(columns):
        raise InputError(f"{example.name} lacks {some_of(lacking)}, which another table has")
    count = len(table.names)
    filled = {heading: cells for heading, cells in table.labels.items() if any(cells)}
    classes, numbers = (
        next((heading for heading in filled if role(heading) is own), "")
        for own in (Role.CLASS, Role.VIABILITY)
    )
    if wanted:
        if not (classes := next((h for h in filled if plain(h) == plain(wanted)), "")):
            raise InputError(
                f"{example.name} has no column of labels called {wanted}; "
                f"besides its features it has {some_of(list(filled), 10) or 'none'}"
            )
        if role(classes) is Role.VIABILITY or any(are_viabilities(filled[classes])):
            classes, numbers = "", classes
    if not (classes or numbers or example.label):
        raise InputError(
            f"{example.name} has no column headed class, label or viability; "
            "name the one to learn with --label-column"
        )
    labels = filled.get(classes, ("" if numbers else example.label,) * count)
    measured = (
        percentages(filled[numbers]) if numbers else np.full(count, measured_percent(example))
    )
    whole = example.group or _PART.sub("", re.sub(r"\.\w+$", "", example.name))
    rows = zip(table.names, labels, table.groups, measured, table.select(columns), strict=True)
    for name, label, group, percent, values in rows:
        if (label or not np.isnan(percent)) and not np.isnan(values).all():
            count -= 1
            yield Taught(f"{example.name}#{name}", label, group or whole, percent, values)
    if count:
        warnings.append(f"Left out {count:,} of {example.name}'s rows, with no label or feature.")


def without_giveaways(lessons: Lessons) -> Lessons:
    """A column with a harmless heading may still be the label in another form."""
    empty, giveaways = set(), set()
    for name, column in zip(lessons.columns, lessons.values.T, strict=True):
        has = ~np.isnan(column)
        own, measured = column[has], lessons.measured_percent[has]
        if (distinct := np.unique(own).size) < 2:
            empty.add(name)
        elif len(own) >= _FEWEST_TO_GIVE_AWAY:
            pairs = np.unique([own, lessons.targets[has]], axis=1).shape[1]
            is_a_code = pairs == distinct <= len(lessons.classes) + 1
            steps = np.diff(measured[np.argsort(own)])
            is_a_copy = np.ptp(measured) > 0 and (np.all(steps >= 0) or np.all(steps <= 0))
            if is_a_code or (is_a_copy and distinct == np.unique(measured).size):
                giveaways.add(name)
    kept = [name not in empty | giveaways for name in lessons.columns]
    if not any(kept):
        raise InputError("no column of morphology varies from spheroid to spheroid")
    told = f"Left out the column {some_of(sorted(giveaways, key=folded))}, which repeats the label."
    return replace(
        lessons,
        columns=tuple(name for name, own in zip(lessons.columns, kept, strict=True) if own),
        values=lessons.values[:, kept],
        warnings=lessons.warnings + (told,) * bool(giveaways),
    )
