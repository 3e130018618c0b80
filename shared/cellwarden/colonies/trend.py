"""Pools the fields of each culture and day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.assay import Compared, natural_order
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.sources import culture_and_day
from cellwarden.learning.classes import spelled_alike

UNNAMED = "culture"
_FREELY_GROWING = (0.005, 0.8)
"""The confluence between which a culture's area is neither noise nor hemmed in."""


@dataclass(frozen=True)
class Day:
    culture: str
    day: float
    images: int
    confluence: float
    nucleoli_per_tile: float | None
    crack_fraction: float | None
    differentiating_fraction: float | None
    shares: dict[str, float] | None
    namesakes: tuple[str, ...]
    """The names that several of its images have, as when only their folders tell them apart."""


def dated(samples: Sequence[Compared[Colonies]]) -> tuple[list[Day], list[str]]:
    """In order of culture and day, and the names of the images that have no day.

    If none states its day, those that arrived on different dates are counted from the first.
    """
    places = []
    for sample in samples:
        culture, day = culture_and_day(sample.name)
        stated = sample.result.day
        places.append(
            (sample.result.culture or culture or UNNAMED, day if stated is None else stated)
        )
    dates = [sample.arrived.date() for sample in samples if sample.arrived]
    if all(day is None for _, day in places) and len(dates) == len(samples) and len(set(dates)) > 1:
        places = [(own, (on - min(dates)).days) for (own, _), on in zip(places, dates, strict=True)]
    fields: dict[tuple[str, float], list[Compared[Colonies]]] = {}
    names = spelled_alike([name for name, _ in places])
    for sample, name, (_, age) in zip(samples, names, places, strict=True):
        if age is not None:
            fields.setdefault((name, age), []).append(sample)
    order = sorted(fields, key=lambda place: (natural_order(place[0]), place[1]))
    undated = [s.name for s, (_, day) in zip(samples, places, strict=True) if day is None]
    return [_pooled(*place, fields[place]) for place in order], undated


def doubling_h(days: Sequence[Day]) -> float | None:
    """Of one culture's area, if it grew over two days or more before it was crowded."""
    low, high = _FREELY_GROWING
    growing = [(own.day, np.log2(own.confluence)) for own in days if low < own.confluence < high]
    if len(growing) < 2:
        return None
    ages, doublings = np.transpose(growing)
    slope = float(np.polyfit(ages, doublings, 1)[0])
    return 24 / slope if slope > 0.05 else None


def _pooled(culture: str, day: float, samples: Sequence[Compared[Colonies]]) -> Day:
    """Confluence is weighted by each field's area, and the rest by its colony."""
    fields, called = [own.result for own in samples], Counter(own.name for own in samples)
    namesakes = tuple(name for name, count in called.items() if count > 1)
    confluence = np.average([f.confluence for f in fields], weights=[f.area_um2 for f in fields])
    tiled, graded = [f for f in fields if f.tiles], [f for f in fields if f.shares]
    means, shares = [None] * 3, None
    if tiled:
        values = [
            (f.nucleoli_per_tile, f.crack_fraction, f.differentiating_fraction) for f in tiled
        ]
        means = np.average(np.array(values, float), 0, [f.colony_tiles for f in tiled]).tolist()
    if graded:
        names = dict.fromkeys(name for f in graded for name in f.shares or ())
        table = [[(f.shares or {}).get(name, 0) for name in names] for f in graded]
        pooled = np.average(table, 0, [f.colony_tiles for f in graded]).tolist()
        shares = dict(zip(names, pooled, strict=True))
    nucleoli, cracks, dark = means
    return Day(
        culture, day, len(fields), float(confluence), nucleoli, cracks, dark, shares, namesakes
    )
