"""Measures of how alike two or more sets of labels are."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

Pair = tuple[str, str]
"""The reference's label for one item, and the label that is judged against it."""


def f_measures[L: (str, int)](pairs: Sequence[tuple[L, L]]) -> dict[L, float]:
    """The harmonic mean of precision and recall, for each class that the reference has."""
    given, called = Counter(p[0] for p in pairs), Counter(p[1] for p in pairs)
    both = Counter(first for first, second in pairs if first == second)
    return {name: 2 * both[name] / (given[name] + called[name]) for name in sorted(given)}


def cohen_kappa(pairs: Sequence[Pair]) -> float | None:
    """Agreement beyond chance (Cohen, 1960). None where chance alone would be perfect."""
    given, called = Counter(p[0] for p in pairs), Counter(p[1] for p in pairs)
    by_chance = sum(count * called[name] for name, count in given.items())
    observed, whole = len(pairs) * sum(first == second for first, second in pairs), len(pairs) ** 2
    return (observed - by_chance) / (whole - by_chance) if whole > by_chance else None


def fleiss_kappa(items: Iterable[Collection[str]]) -> float | None:
    """The same for many graders (Fleiss, 1971), from each item's labels.

    Items may have different numbers of labels. Each with two or more weighs the same.
    """
    agreements, shares = [], dict[str, float]()
    for labels in items:
        if (total := len(labels)) > 1:
            counts = Counter(labels)
            agreements.append(sum(n * (n - 1) for n in counts.values()) / (total * (total - 1)))
            for name, count in counts.items():
                shares[name] = shares.get(name, 0) + count / total
    if len(shares) < 2:
        return None
    by_chance = sum((share / len(agreements)) ** 2 for share in shares.values())
    return (fmean(agreements) - by_chance) / (1 - by_chance)


def consensus(labels: Iterable[str]) -> str | None:
    """The label that more graders gave than any other. None for a tie."""
    match Counter(labels).most_common(2):
        case [(only, _)]:
            return only
        case [(first, most), (_, fewer)] if most > fewer:
            return first
    return None
