"""Which viabilities each class stands for."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from cellwarden.learning.classes import folded

Band = tuple[float | None, float | None]
"""The lowest and the highest viability in percent; None where it is open."""
Bands = Mapping[str, Band]
PAPER: Bands = {"unaffected": (80, None), "mildly affected": (40, 60), "affected": (None, 40)}
_SHORT = {"mild": "mildly affected", "mildly": "mildly affected"}


def alive_and_dead(above_percent: float) -> Bands:
    return {"alive": (above_percent, None), "dead": (None, above_percent)}


def of_the_paper(classes: Sequence[str]) -> Bands:
    """The paper's bands under these spellings, if each class is one of its three."""
    plain = [
        folded(name.replace("_", " ").replace("-", " ")).lstrip("0123456789 ") for name in classes
    ]
    meant = [_SHORT.get(name, name).replace("mildlyaffected", "mildly affected") for name in plain]
    if len(set(meant) & set(PAPER)) < len(classes):
        return {}
    return {name: PAPER[own] for name, own in zip(classes, meant, strict=True)}


def class_of(viability_percent: float, bands: Bands) -> str | None:
    """None in a gap. The paper's middle class holds both its ends, and no class holds 80."""
    for name, (low, high) in bands.items():
        is_closed = low is not None and high is not None
        above = low is None or viability_percent > low or (is_closed and viability_percent == low)
        if above and (high is None or viability_percent <= high):
            return name
    return None


def gaps(bands: Bands) -> list[Band]:
    """The viabilities that no class stands for."""
    if not bands:
        return []
    ordered = sorted(bands.values(), key=lambda band: (band[0] is not None, band[0]))
    inner = [(below[1], above[0]) for below, above in pairwise(ordered)]
    ends = [(None, ordered[0][0]), (ordered[-1][1], None)]
    return [gap for gap in (*inner, *ends) if gap[0] != gap[1]]


def in_words(band: Band) -> str:
    low, high = band
    if low is None or high is None:
        return f"under {high:.3g}%" if low is None else f"over {low:.3g}%"
    return f"{low:.3g}–{high:.3g}%"
