"""How well the shares from imaging agree with those from flow cytometry."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellwarden.assay import Cell, Summary
from cellwarden.flow.options import Range
from cellwarden.learning.composition import Composition, among

FEWEST_PAIRS = 3
_Z_95 = 1.96
_LEAST_SPREAD = 1e-6


class Pair(NamedTuple):
    """One class's share in one sample, by both methods."""

    name: str
    link: str
    cytometry: float
    imaging: float
    interval: Range


@dataclass(frozen=True)
class Agreement:
    """Imaging regressed on cytometry, and Bland and Altman's figures for imaging − cytometry."""

    samples: int
    bias: float
    limits: Range | None = None
    """The bias ± 1.96 standard deviations."""
    slope: float | None = None
    intercept: float | None = None
    r_squared: float | None = None


class Estimated(NamedTuple):
    name: str
    link: str
    cytometry: Composition
    fractions: Mapping[str, float]
    intervals: Mapping[str, Range]


def paired(samples: Iterable[Estimated]) -> dict[str, list[Pair]]:
    """By class. The first is live, or else the one with the most pairs."""
    pairs = defaultdict(list)
    for name, link, cytometry, fractions, intervals in samples:
        for own, share in among(cytometry, fractions).items():
            pairs[own].append(Pair(name, link, share, fractions[own], intervals[own]))
    live = among({"live": 1}, pairs)
    return dict(sorted(pairs.items(), key=lambda item: (item[0] not in live, -len(item[1]))))


def agree(pairs: Sequence[Pair]) -> Agreement:
    x, y = np.array([(pair.cytometry, pair.imaging) for pair in pairs]).T
    bias = float(np.mean(y - x))
    if len(pairs) < FEWEST_PAIRS:
        return Agreement(len(pairs), bias)
    reach = _Z_95 * float(np.std(y - x, ddof=1))
    limits = bias - reach, bias + reach
    if min(np.ptp(x), np.ptp(y)) < _LEAST_SPREAD:
        return Agreement(len(pairs), bias, limits)
    slope, intercept = np.polyfit(x, y, 1).tolist()
    return Agreement(
        len(pairs), bias, limits, slope, intercept, float(np.corrcoef(x, y)[0, 1] ** 2)
    )


def summarise(classes: Mapping[str, Agreement]) -> Summary:
    def shown(number: float | None, form: str, scale: float = 1) -> str:
        return "–" if number is None else f"{scale * number:{form}}"

    rows = [
        [
            name,
            str(own.samples),
            shown(own.r_squared, ".3f"),
            shown(own.slope, ".3f"),
            shown(own.intercept, "+.1f", 100),
            shown(own.bias, "+.1f", 100),
            " to ".join(shown(end, "+.1f", 100) for end in own.limits) if own.limits else "–",
        ]
        for name, own in classes.items()
    ]
    columns = ["Class", "Samples", "R²", "Slope", "Intercept", "Bias", "95% limits of agreement"]
    facts = {"differences": "imaging − cytometry, in percentage points"}
    if any(own.r_squared is None for own in classes.values()):
        facts["a regression"] = f"needs {FEWEST_PAIRS} samples whose shares differ"
    return Summary("Agreement with flow cytometry", facts, columns, rows)


def records(classes: Mapping[str, Agreement]) -> list[dict[str, Cell]]:
    rows = []
    for name, own in classes.items():
        row = {"class": name, **vars(own)}
        row["limit_low"], row["limit_high"] = row.pop("limits") or (None, None)
        rows.append(row)
    return rows
