"""A fit as rounded text for people, and as spreadsheet rows."""

import math

from cellwarden.assay import Cell, Summary
from cellwarden.relaxometry.result import Fit, Interval, Peak


def summarise(fit: Fit) -> Summary:
    has_t1 = any(peak.t1_s is not None for peak in fit.peaks)
    has_t2 = any(peak.t2_s is not None for peak in fit.peaks)
    columns = ["Peak", *["T1 (95%)"] * has_t1, *["T2 (95%)"] * has_t2, "Share (95%)"]
    rows = []
    for number, peak in enumerate(fit.peaks, 1):
        times = ((peak.t1_s, peak.t1_interval_s), (peak.t2_s, peak.t2_interval_s))
        low, high = peak.fraction_interval
        rows.append(
            [
                label(number, peak),
                *(_estimate(time, interval) for time, interval in times if time and interval),
                f"{peak.fraction:.1%} ({100 * low:.1f}–{100 * high:.1f})",
            ]
        )
    means = {"log-mean T1": fit.logmean_t1_s, "log-mean T2": fit.logmean_t2_s}
    facts = {name: duration(value) for name, value in means.items() if value}
    facts["SNR"] = _digits(fit.snr, 3)
    facts["residual/noise"] = f"{fit.residual_to_noise:.2f}"
    if fit.inversion_factor is not None:
        facts["inversion factor"] = f"{fit.inversion_factor:.2f}"
    facts["α"] = f"{fit.alpha:.2g}"
    if fit.simulated:
        facts["data"] = "simulated"
    return Summary("; ".join(map(_brief, fit.peaks)) or "No peak", facts, columns, rows)


def records(fit: Fit) -> list[dict[str, Cell]]:
    """One row for each peak, each with the whole fit's figures; one row if there is no peak."""
    whole = fit.model_dump(exclude={"peaks", "warnings", "format_version"})
    whole["warnings"] = " ".join(fit.warnings)
    peaks = [(number, peak.model_dump()) for number, peak in enumerate(fit.peaks, 1)]
    rows = []
    for number, values in peaks or [(0, dict.fromkeys(Peak.model_fields))]:
        row: dict[str, Cell] = {"peak": number or None}
        for key, value in values.items():
            if "interval" in key:
                ends = (key.replace("interval", "low"), key.replace("interval", "high"))
                row.update(zip(ends, value or (None, None), strict=True))
            else:
                row[key] = value
        rows.append(row | whole)
    return rows


def label(number: int, peak: Peak) -> str:
    return f"{number} {peak.name}" if peak.name else str(number)


def duration(time_s: float) -> str:
    scale, unit = _unit(time_s)
    return f"{_digits(time_s * scale, 3)} {unit}"


def _brief(peak: Peak) -> str:
    times = [f"{axis} {duration(t)}" for axis, t in (("T1", peak.t1_s), ("T2", peak.t2_s)) if t]
    return f"{peak.fraction:.0%} {peak.name or 'at'} {', '.join(times)}"


def _estimate(time_s: float, interval_s: Interval) -> str:
    scale, unit = _unit(time_s)
    low, high = interval_s
    digits = 4 if high - low < 0.02 * time_s else 3
    value, start, end = (_digits(time * scale, digits) for time in (time_s, low, high))
    return f"{value} {unit} ({start}–{end})"


def _unit(time_s: float) -> tuple[float, str]:
    return (1, "s") if time_s >= 1 else (1e3, "ms")


def _digits(value: float, significant: int) -> str:
    whole = math.floor(math.log10(value)) + 1 if value > 0 else 1
    return f"{value:.{max(0, significant - whole)}f}"
