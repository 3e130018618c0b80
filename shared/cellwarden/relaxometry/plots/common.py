"""Axes and text that the interactive figures share."""

from collections.abc import Sequence

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.relaxometry.result import Peak
from cellwarden.relaxometry.summary import duration
from cellwarden.report.plots import Json


def rounded(values: Numbers) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def time_axis(name: str, times_s: Sequence[float], margin: float = 0.12) -> Json:
    """A logarithmic axis that spans the times, with `margin` decades to spare."""
    ends = np.log10([min(times_s, default=0.01), max(times_s, default=1)])
    ends += (-margin, margin)
    decades = ends[1] - ends[0]
    return {
        "type": "log",
        "title": {"text": f"{name} (s)"},
        "range": ends.tolist(),
        "tickformat": "~g",
        "dtick": 1 if decades > 3.3 else "D2" if decades > 0.9 else None,
    }


def describe(peak: Peak) -> str:
    times = (("T1", peak.t1_s), ("T2", peak.t2_s))
    place = ", ".join(f"{axis} {duration(time_s)}" for axis, time_s in times if time_s)
    return f"{peak.name or 'peak'}: {place}, {peak.fraction:.0%} of the signal"
