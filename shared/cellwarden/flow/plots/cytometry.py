"""Imaging against flow cytometry: the regression, and the Bland–Altman plot."""

from collections.abc import Mapping, Sequence

import numpy as np

from cellwarden.assay import Plot
from cellwarden.flow.agreement import Pair, agree
from cellwarden.flow.plots import parts
from cellwarden.report.plots import GREY, Json, text

_PERCENT = [-3, 103]
_CYTOMETRY = "flow cytometry"
_Pairs = Mapping[str, Sequence[Pair]]


def plots(pairs: _Pairs, standard: str = _CYTOMETRY) -> dict[str, Plot]:
    if not pairs:
        return {}
    colours = parts.colours(sorted(pairs, key=str.casefold))
    return {
        "regression": _regression(pairs, colours, standard),
        "bland-altman": _bland_altman(pairs, colours, standard),
    }


def _marks(own: Sequence[Pair], places: Sequence[Sequence[float]], name: str, colour: str) -> Json:
    hovers = [f"{text(p.name)}<br>{p.imaging:.1%} against {p.cytometry:.1%}" for p in own]
    links = {"hoverinfo": "text", "hovertext": hovers, "customdata": [pair.link for pair in own]}
    return parts.dots(100 * np.array(places), name, colour, 8, **links)


def _regression(pairs: _Pairs, colours: Mapping[str, str], standard: str) -> Plot:
    data, words = [parts.line([0, 100], [0, 100], GREY, dash="dot", width=1)], []
    for name, own in pairs.items():
        fit, x, y = agree(own), [p.cytometry for p in own], [p.imaging for p in own]
        title = name if fit.r_squared is None else f"{name} (R² {fit.r_squared:.3f})"
        marks = _marks(own, list(zip(x, y, strict=True)), title, colours[name])
        data.append(marks | {"error_y": parts.errors(y, [p.interval for p in own], 100)})
        if fit.slope is not None and fit.intercept is not None:
            ends = 100 * np.array([min(x), max(x)])
            heights = fit.slope * ends + 100 * fit.intercept
            data.append(parts.line(ends.tolist(), heights.tolist(), colours[name], width=1.5))
            words.append(f"{name}: slope {fit.slope:.2f}, intercept {100 * fit.intercept:+.1f}")
    layout = {
        "xaxis": parts.axis(f"Share by {standard} (%)", range=_PERCENT),
        "yaxis": parts.axis("Share by imaging (%)", range=_PERCENT),
        "showlegend": True,
    }
    fits = f"For {'; '.join(words)}." if words else "A regression needs three samples that differ."
    caption = f"{fits} The dotted line is perfect agreement."
    caption += " Runs that the model learned from flatter it." * (standard == _CYTOMETRY)
    return Plot(f"Imaging against {standard}", caption, data, layout)


def _bland_altman(pairs: _Pairs, colours: Mapping[str, str], standard: str) -> Plot:
    data, reach = [parts.line(_PERCENT, [0, 0], GREY, dash="dot", width=1)], 2.0
    for name, own in pairs.items():
        places = [((p.imaging + p.cytometry) / 2, p.imaging - p.cytometry) for p in own]
        data.append(_marks(own, places, name, colours[name]))
        reach = max(reach, *(100 * abs(difference) for _, difference in places))
    first = next(iter(pairs))
    fit, colour = agree(pairs[first]), colours[first]
    bias = f"bias of {first}: {100 * fit.bias:+.1f}"
    data.append(parts.line(_PERCENT, [100 * fit.bias] * 2, colour, bias, width=1.5))
    if fit.limits:
        low, high = (100 * end for end in fit.limits)
        x, y = [*_PERCENT, None, *_PERCENT], [low, low, None, high, high]
        name = f"95% limits: {low:+.1f} to {high:+.1f}"
        data.append(parts.line(x, y, colour, name, dash="dash", width=1.2))
        reach = max(reach, -low, high)
    layout = {
        "xaxis": parts.axis("Mean of the two shares (%)", range=_PERCENT),
        "yaxis": parts.axis(f"Imaging − {standard} (points)", range=[-1.2 * reach, 1.2 * reach]),
    }
    caption = "In 19 of 20 samples the two methods should differ by no more than the limits."
    return Plot("Bland–Altman plot", caption, data, layout)
