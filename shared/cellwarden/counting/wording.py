"""Numbers and lists of spots in words."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cellwarden.counting.result import Chip, Spot, Trend

_MOST_NAMED = 8


def many(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def file_name(file: Path) -> str:
    """As JSON and zip can hold it, even if an old system wrote it in another encoding."""
    return file.name.encode(errors="surrogateescape").decode(errors="replace")


def whereabouts(spots: Sequence[Spot], chip: Chip) -> str:
    """Names whole rows and columns as such."""
    if len(spots) == chip.rows * chip.columns:
        return "the whole chip"
    by_row, by_column = Counter(s.row for s in spots), Counter(s.column for s in spots)
    rows = [row for row, number in by_row.items() if number == chip.columns > 1]
    columns = [column for column, number in by_column.items() if number == chip.rows > 1]
    rest = [spot.name for spot in spots if spot.row not in rows and spot.column not in columns]
    return listed([*(f"row {r}" for r in rows), *(f"column {c}" for c in columns), *rest])


def trends(chip: Chip) -> dict[str, Trend]:
    return {"row": chip.row_trend, "column": chip.column_trend}


def drift(trend: Trend) -> str:
    if trend.change is None or trend.change_interval is None:
        return "not measured"
    low, high = trend.change_interval
    change = f"{trend.change:+.0%} ({100 * low:+.0f} to {100 * high:+.0f})".replace("-", "−")
    return change if trend.found else f"none found, {change}"
