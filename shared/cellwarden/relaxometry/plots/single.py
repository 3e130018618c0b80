"""One fit's map or distribution."""

import numpy as np

from cellwarden.assay import Analysis, Plot
from cellwarden.relaxometry.plots.common import describe, rounded, time_axis
from cellwarden.relaxometry.result import Fit, Interval
from cellwarden.relaxometry.summary import label
from cellwarden.report.plots import COLOURS, GREY, Json

_CAPTION = "Dots are the peaks, with 95% intervals. The printable report shows the residuals."
_DOT = {"color": COLOURS[1], "size": 7, "line": {"color": "white", "width": 1}}


def plot(analysis: Analysis[Fit]) -> Plot:
    if "t1_s" in analysis.arrays and "t2_s" in analysis.arrays:
        return _map(analysis)
    return _distribution(analysis)


def _map(analysis: Analysis[Fit]) -> Plot:
    peaks, t1_s, t2_s = analysis.result.peaks, analysis.arrays["t1_s"], analysis.arrays["t2_s"]
    amplitude = analysis.arrays["amplitude"]
    data: list[Json] = []
    if peaks and amplitude.any():
        heights = amplitude / amplitude.max()
        rows, columns = (_around(np.flatnonzero((heights > 0.01).any(axis=a))) for a in (1, 0))
        data.append(
            {
                "type": "contour",
                "x": rounded(t2_s[columns]),
                "y": rounded(t1_s[rows]),
                "z": np.log10(np.maximum(heights[rows, columns], 0.005)).round(2).tolist(),
                "contours": {"start": -2, "end": -0.2, "size": 0.2},
                "line": {"width": 0},
                "colorscale": [[0, "rgba(214,230,244,0)"], [0.1, "#d6e6f4"], [1, "#08306b"]],
                "colorbar": {
                    "tickvals": [-2, -1, -0.3],
                    "ticktext": ["1%", "10%", "50%"],
                    "title": {"text": "Height"},
                    "thickness": 10,
                    "outlinewidth": 0,
                },
                "hoverinfo": "skip",
            }
        )
    ends = t2_s[[0, -1]].tolist()
    line = {"color": GREY, "dash": "dot", "width": 1}
    data.append({"x": ends, "y": ends, "mode": "lines", "line": line, "hoverinfo": "skip"})
    data.append(
        {
            "x": [peak.t2_s for peak in peaks],
            "y": [peak.t1_s for peak in peaks],
            "error_x": _errors([(peak.t2_s, peak.t2_interval_s) for peak in peaks]),
            "error_y": _errors([(peak.t1_s, peak.t1_interval_s) for peak in peaks]),
            "mode": "markers",
            "marker": _DOT,
            "hovertext": [describe(peak) for peak in peaks],
            "hoverinfo": "text",
        }
    )
    # A protocol's grid spans decades that hold nothing, so the view starts around the peaks.
    xs, ys = [p.t2_s for p in peaks if p.t2_s] or ends, [p.t1_s for p in peaks if p.t1_s] or ends
    layout = {
        "xaxis": time_axis("T2", xs, 0.7),
        "yaxis": time_axis("T1", ys, 0.7),
        "annotations": [
            _note(label(number, peak), x, np.log10(y))
            for number, (peak, x, y) in enumerate(zip(peaks, xs, ys, strict=False), 1)
        ],
        "showlegend": False,
    }
    return Plot("T1–T2 map", f"The dotted line is T1 = T2. {_CAPTION}", data, layout)


def _distribution(analysis: Analysis[Fit]) -> Plot:
    axis = "t1" if "t1_s" in analysis.arrays else "t2"
    peaks, times_s = analysis.result.peaks, analysis.arrays[f"{axis}_s"]
    amplitude = analysis.arrays["amplitude"].ravel()
    heights = 100 * amplitude / (amplitude.max() or 1) * bool(peaks)
    places = [getattr(peak, f"{axis}_s") for peak in peaks]
    tops = np.interp(places, times_s, heights).tolist()
    intervals = [getattr(peak, f"{axis}_interval_s") for peak in peaks]
    data: list[Json] = [
        {
            "x": rounded(times_s),
            "y": rounded(heights),
            "fill": "tozeroy",
            "line": {"color": COLOURS[0]},
            "hovertemplate": "%{x:.3g} s<extra></extra>",
        },
        {
            "x": places,
            "y": tops,
            "error_x": _errors(list(zip(places, intervals, strict=True))),
            "mode": "markers",
            "marker": _DOT,
            "hovertext": [describe(peak) for peak in peaks],
            "hoverinfo": "text",
        },
    ]
    layout = {
        "xaxis": time_axis(axis.upper(), times_s[[0, -1]].tolist(), 0),
        "yaxis": {"title": {"text": "Height (% of the highest)"}, "range": [0, 120]},
        "annotations": [
            _note(label(number, peak), x, y)
            for number, (peak, x, y) in enumerate(zip(peaks, places, tops, strict=True), 1)
        ],
        "showlegend": False,
    }
    return Plot(f"{axis.upper()} distribution", _CAPTION, data, layout)


def _around(indices: np.ndarray) -> slice:
    return slice(max(indices[0] - 2, 0), indices[-1] + 3)


def _errors(estimates: list[tuple[float | None, Interval | None]]) -> Json:
    known = [(value, interval) for value, interval in estimates if value and interval]
    return {
        "array": [high - value for value, (_, high) in known],
        "arrayminus": [value - low for value, (low, _) in known],
        "color": COLOURS[1],
        "thickness": 1.2,
        "width": 0,
    }


def _note(words: str, time_s: float, y: float) -> Json:
    place = {"x": float(np.log10(time_s)), "y": float(y), "ax": 44, "ay": -36}
    return {"text": words, **place, "arrowcolor": GREY, "arrowwidth": 1, "standoff": 5}
