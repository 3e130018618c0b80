"""Control samples and labelled crops, made ready to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.errors import InputError
from cellwarden.flow import tiles
from cellwarden.flow.framing import Framing
from cellwarden.flow.particles import Particles
from cellwarden.learning.classes import folded, some_of, spelled_alike
from cellwarden.learning.grouping import Grouping, group

MAX_CLASSES = 50
MOST_PARTICLES = 30_000
"""A random choice from the larger classes keeps to this."""
_FEWEST = 5
_LEAST_CONTRAST = 0.1
"""The smallest singular value of the compositions."""
_ROUNDING = 0.03


@dataclass(frozen=True)
class Control:
    """A run of known composition, or labelled crops."""

    name: str
    group: str | None
    label: str
    shares: Mapping[str, float]
    """As measured, for some classes or all. With none, every particle is of the label's class."""
    particles: Particles


class _Particle(NamedTuple):
    label: str
    group: str | None


@dataclass(frozen=True)
class Material:
    """A row for each particle."""

    classes: tuple[str, ...]
    framing: Framing
    tiles: Numbers
    labels: Ints
    owners: Ints
    """Which control it came from."""
    measured: Floats
    """Particles × classes: the composition of its control, with NaN where none was given."""
    grouping: Grouping

    @classmethod
    def of(cls, controls: Sequence[Control], seed: int) -> Material:
        """Raises `InputError` unless the classes can be told from these controls."""
        spellings = spelled_alike([control.label for control in controls])
        classes = tuple(sorted(set(spellings), key=folded))
        sizes = np.array([len(control.particles) for control in controls], np.intp)
        labels = np.array([classes.index(name) for name in spellings], np.intp)
        counts = np.bincount(labels, sizes, len(classes))
        _check(classes, counts)
        measured = np.array([composition(control, classes) for control in controls])
        if np.linalg.svd(np.unique(evenly(measured), axis=0))[1].min() < _LEAST_CONTRAST:
            raise InputError(
                "the controls' compositions are too alike to tell the classes apart; "
                "add a purer control"
            )
        rng, kept = np.random.default_rng(seed), _kept_shares(counts)[labels]
        parts = [
            c.particles[rng.random(n) < s] for c, n, s in zip(controls, sizes, kept, strict=True)
        ]
        framing = tiles.choose(parts)
        square = np.concatenate(
            [tiles.tiles(p, framing).astype(np.float16) for p in _merged(parts)]
        )
        # A copy on the other side of a split would flatter the score.
        hashes = [hash(tile.tobytes()) for tile in square]
        rows = np.sort(np.unique(hashes, return_index=True)[1])
        owners = np.repeat(np.arange(len(controls)), [len(part) for part in parts])[rows]
        _check(classes, np.bincount(labels[owners], minlength=len(classes)))
        each = [
            _Particle(name, control.group or (control.name if size > 1 else None))
            for name, control, size in zip(spellings, controls, sizes, strict=True)
        ]
        grouping = group([each[owner] for owner in owners])
        return cls(
            classes, framing, square[rows], labels[owners], owners, measured[owners], grouping
        )

    def some(self, rows: Ints, most: int, seed: int) -> Ints:
        """At most so many of each class."""
        shuffled = np.random.default_rng(seed).permutation(rows)
        labels = self.labels[shuffled]
        return np.concatenate([shuffled[labels == label][:most] for label in np.unique(labels)])


def evenly(measured: Floats, weights: Floats | float = 1.0) -> Floats:
    """Full compositions. What was not measured is shared out by `weights`."""
    known, open_ = np.nan_to_num(measured), np.isnan(measured) * weights
    rest = np.maximum(1 - known.sum(axis=1, keepdims=True), 0)
    full = known + rest * open_ / np.maximum(open_.sum(axis=1, keepdims=True), 1e-12)
    whole: Floats = full / full.sum(axis=1, keepdims=True)
    return whole


def composition(control: Control, classes: Sequence[str]) -> list[float]:
    """Each class's share, or NaN where none was given."""
    shares = {folded(name): share for name, share in control.shares.items()}
    known = [folded(name) for name in classes]
    if strange := [
        name for name in control.shares if folded(name) not in known and control.shares[name]
    ]:
        raise InputError(
            f"{control.name} has a share of {strange[0]}, but no control is labelled so; "
            f"the classes are {some_of(classes)}"
        )
    total = sum(shares.values())
    if total > 1 + _ROUNDING or min(shares.values(), default=0) < 0:
        raise InputError(f"the shares of {control.name} add up to {total:.0%}")
    if shares.keys() >= set(known) and not total:
        raise InputError(f"the shares of {control.name} are all 0")
    shares.setdefault(folded(control.label), max(1 - total, 0))
    return [shares.get(name, np.nan) for name in known]


def _check(classes: Sequence[str], counts: Numbers) -> None:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"fingerprints need 2 to {MAX_CLASSES} classes, not {len(classes)}")
    if few := [name for name, count in zip(classes, counts, strict=True) if count < _FEWEST]:
        raise InputError(
            f"a class needs at least {_FEWEST} different particles, and there are fewer of "
            f"{some_of(few)}; add some, or widen the size filter"
        )


def _kept_shares(counts: Numbers) -> Floats:
    """Of each class. Small classes stay whole."""
    ordered = np.sort(counts)
    most = ((MOST_PARTICLES - ordered.cumsum() + ordered) / np.arange(len(counts), 0, -1)).max()
    shares: Floats = np.minimum(most / counts, 1)
    return shares


def _merged(parts: Sequence[Particles]) -> list[Particles]:
    """In order. Single crops are quicker in batches."""
    batches: list[list[Particles]] = []
    for part in parts:
        last = batches[-1] if batches else []
        if 0 < len(last) < 256 and last[0].um_per_px == part.um_per_px and len(part) < 10:
            last.append(part)
        else:
            batches.append([part])
    return [Particles.joined(batch) for batch in batches]
