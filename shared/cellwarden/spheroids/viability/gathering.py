"""Gathers the spheroids of labelled analyses and tables into one set of lessons."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from cellwarden.errors import InputError
from cellwarden.learning.card import Member
from cellwarden.learning.classes import check_labels, some_of, spelled_alike, without_copies
from cellwarden.learning.contract import Example
from cellwarden.spheroids.viability import features
from cellwarden.spheroids.viability.card import are_alike, protocol
from cellwarden.spheroids.viability.columns import plain
from cellwarden.spheroids.viability.labels import Labels
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.looks import Kept
from cellwarden.spheroids.viability.rows import of_table, without_giveaways
from cellwarden.spheroids.viability.table import FeatureTable
from cellwarden.spheroids.viability.taught import Taught, measured_percent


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
        found = [s for pair in pairs for s in of_table(*pair, columns, label_column, warnings)]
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
    if not (named := [name for name in labels.names if name]):
        raise InputError("every viability lies between 60 and 80%, which no class stands for")
    check_labels(named)
    middle = {name: -(band[0] or -np.inf) for name, band in labels.bands.items()}
    classes = tuple(sorted(set(named), key=lambda name: (middle.get(name, 0), name)))
    lessons = Lessons(
        members=list(_members(spheroids, labels)),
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
    return without_giveaways(lessons) if tables else lessons


def _members(spheroids: Sequence[Taught], labels: Labels) -> Iterator[Member]:
    """Failing another group, those that share one measured viability come from one pool."""
    percents = labels.measured_percent.tolist()
    counts, groups = Counter(percents), spelled_alike([own.group or "" for own in spheroids])
    for own, name, group, percent in zip(spheroids, labels.names, groups, percents, strict=True):
        pool = f"pool at {percent:g}%" if counts[percent] > 1 and not np.isnan(percent) else None
        yield Member(name=own.name, label=name or f"{percent:.3g}%", group=group or pool)


def _of_pictures(examples: Sequence[Example], warnings: list[str]) -> Iterator[Taught]:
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
            yield Taught(
                own, example.label, group, measured_percent(example), look.features, look.jpeg
            )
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
