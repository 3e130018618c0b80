"""Gathers the spheroids of labelled analyses and tables into one set of lessons."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.errors import InputError
from cellwarden.learning.card import Member
from cellwarden.learning.classes import check_labels, folded, some_of, without_copies
from cellwarden.learning.composition import among
from cellwarden.learning.contract import Example
from cellwarden.spheroids.viability import features
from cellwarden.spheroids.viability.card import are_alike, protocol
from cellwarden.spheroids.viability.columns import Role, plain, role
from cellwarden.spheroids.viability.labels import Labels, percentages
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.looks import Kept
from cellwarden.spheroids.viability.table import FeatureTable

_PART = re.compile(r"(?<=\d)[ _-](?:[a-z]|part ?\d+)$", re.IGNORECASE)
"""exp1305_A and exp1305_B are parts of one experiment."""
_FEWEST_TO_GIVE_AWAY = 20


@dataclass(frozen=True)
class _Spheroid:
    name: str
    label: str
    group: str | None
    measured_percent: float
    values: Floats
    jpeg: Numbers | None = None


def gather(
    examples: Sequence[Example],
    *,
    alive_above_percent: float | None = None,
    label_column: str | None = None,
) -> Lessons:
    """Raises `InputError` if nothing can be learned from them."""
    tables = [table for e in examples if (table := FeatureTable.of(e.analysis.arrays))]
    warnings: list[str] = []
    if not tables:
        columns, found = features.NAMES, list(_of_pictures(examples, warnings))
    elif len(tables) == len(examples):
        columns = tuple({plain(name): name for own in tables for name in own.columns}.values())
        pairs = zip(examples, tables, strict=True)
        found = [s for pair in pairs for s in _of_table(*pair, columns, label_column, warnings)]
    else:
        raise InputError("one model learns from pictures or from tables, and these are both")
    # A row of a few coarse features may equal another by chance.
    contents = ((s.values.tobytes(), bool(tables) and (s.label, s.group)) for s in found)
    spheroids = without_copies(found, contents)
    if copies := len(found) - len(spheroids):
        warnings.append(f"Left out {copies:,} of the spheroids, as copies of others.")
    if not spheroids:
        raise InputError("none of the labelled samples holds a spheroid")

    measured = np.array([own.measured_percent for own in spheroids])
    labels = Labels.of([own.label for own in spheroids], measured, alive_above_percent)
    check_labels(named := [name for name in labels.names if name])
    middle = {name: -(band[0] or -np.inf) for name, band in labels.bands.items()}
    classes = tuple(sorted(set(named), key=lambda name: (middle.get(name, 0), name)))
    lessons = Lessons(
        members=[
            Member(name=own.name, label=name or f"{percent:.3g}%", group=own.group)
            for own, name, percent in zip(
                spheroids, labels.names, labels.measured_percent, strict=True
            )
        ],
        columns=columns,
        values=np.array([own.values for own in spheroids], float),
        jpegs=[own.jpeg for own in spheroids if own.jpeg is not None],
        classes=classes,
        bands=labels.bands,
        targets=np.array([classes.index(name) if name else -1 for name in labels.names]),
        measured_percent=labels.measured_percent,
        um_per_px=None if tables else _one_pixel_size(examples),
        simulated=all(example.analysis.result.simulated for example in examples),
        warnings=tuple(warnings),
    )
    return _without_giveaways(lessons) if tables else lessons


def _measured(example: Example) -> float:
    shares = example.cytometry
    # `among` would scale a metabolic viability down to 100%.
    live = shares.get("live", among(shares, ["live"]).get("live", np.nan))
    return round(100 * live, 9)


def _of_pictures(examples: Sequence[Example], warnings: list[str]) -> Iterator[_Spheroid]:
    """Failing another group, the pictures of one sample are one pool."""
    empty = []
    for example in examples:
        kept = Kept.of(example.analysis.arrays)
        if kept.treatments > 1:
            raise InputError(
                f"{example.name} has one label, but its drops had {kept.treatments} different "
                "treatments; label each picture, or lids that were treated alike"
            )
        empty += [example.name] * (not kept.looks)
        is_pool = len(kept.looks) > 1
        group = example.group or (example.name if is_pool else None)
        for name, look in zip(kept.names, kept.looks, strict=True):
            own = f"{example.name}/{name}" if is_pool else example.name
            yield _Spheroid(own, example.label, group, _measured(example), look.features, look.jpeg)
    if empty:
        warnings.append(f"Left out {some_of(empty)}, where no spheroid was found.")


def _one_pixel_size(examples: Sequence[Example]) -> float | None:
    sizes = {e.name: e.analysis.result.um_per_px for e in examples if e.analysis.result.um_per_px}
    usual: float | None = next((size for size, _ in Counter(sizes.values()).most_common(1)), None)
    if odd := [name for name, size in sizes.items() if not are_alike(size, usual)]:
        raise InputError(
            f"one model serves one protocol, but most samples are {protocol(usual)} and "
            f"{len(odd)} are not, such as {odd[0]} ({protocol(sizes[odd[0]])})"
        )
    return usual


def _of_table(
    example: Example,
    table: FeatureTable,
    columns: tuple[str, ...],
    wanted: str | None,
    warnings: list[str],
) -> Iterator[_Spheroid]:
    """A table with no labels of its own takes its sample's. Failing another group, it is one."""
    headings = [h for h in table.labels if any(table.labels[h])]
    chosen = [h for h in headings if not wanted or plain(h) == plain(wanted)]
    if not chosen and (wanted or not example.label):
        missing = wanted or "class or viability"
        others = f"; it has {some_of(headings)}" * bool(headings)
        raise InputError(f"{example.name} has no column of {missing}{others}")
    count = len(table.names)
    named = [table.labels[h] for h in chosen if role(h) is Role.CLASS]
    numbers = [table.labels[h] for h in chosen + headings if role(h) is Role.VIABILITY]
    labels = named[0] if named else ("" if chosen else example.label,) * count
    measured = percentages(numbers[0]) if numbers else np.full(count, _measured(example))
    whole = example.group or _PART.sub("", re.sub(r"\.\w+$", "", example.name))
    rows = zip(table.names, labels, table.groups, measured, table.select(columns), strict=True)
    for name, label, group, percent, values in rows:
        if (label or not np.isnan(percent)) and not np.isnan(values).all():
            count -= 1
            yield _Spheroid(f"{example.name}#{name}", label, group or whole, percent, values)
    if count:
        warnings.append(f"Left out {count:,} of {example.name}'s rows, with no label or feature.")


def _without_giveaways(lessons: Lessons) -> Lessons:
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
