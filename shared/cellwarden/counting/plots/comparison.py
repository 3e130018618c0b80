"""Several counts together, coloured by their labels."""

from collections.abc import Callable, Sequence
from itertools import cycle

from cellwarden.assay import Compared, Plot
from cellwarden.counting.result import Count
from cellwarden.counting.summary import summarise
from cellwarden.report.plots import COLOURS, GREY, Json, text

_MOST_NAMED = 30
_Samples = Sequence[Compared[Count]]
_Estimate = tuple[float, float, float]
"""A value, and how far its bar reaches down and up."""


def compare(samples: _Samples) -> list[Plot]:
    labels = sorted({sample.label for sample in samples if sample.label}, key=str.casefold)
    colours: dict[str | None, str] = dict(zip(labels, cycle(COLOURS), strict=False))
    colours[None] = GREY if labels else COLOURS[0]
    chips = [sample for sample in samples if sample.result.chip]
    others = [sample for sample in samples if not sample.result.chip]
    kinds = (
        (chips, _mean, "Cells a spot", "Each chip's mean, with the deviation between its spots."),
        (chips, _cv, "CV between spots (%)", "Each bar reaches down to what chance alone gives."),
        (others, _count, "Cells in each image", "Bars are 95% intervals."),
    )
    return [_dots(some, colours, estimate, *words) for some, estimate, *words in kinds if some]


def _count(result: Count) -> _Estimate:
    low, high = result.count_interval
    return result.count, result.count - low, high - result.count


def _mean(result: Count) -> _Estimate:
    assert result.chip
    deviation = (result.chip.cv or 0) * result.chip.mean
    return result.chip.mean, deviation, deviation


def _cv(result: Count) -> _Estimate:
    assert result.chip
    cv, chance = (100 * (share or 0) for share in (result.chip.cv, result.chip.poisson_cv))
    return cv, max(cv - chance, 0), 0


def _dots(
    samples: _Samples,
    colours: dict[str | None, str],
    estimate: Callable[[Count], _Estimate],
    title: str,
    caption: str,
) -> Plot:
    data: list[Json] = []
    for label, colour in colours.items():
        if not (own := {x: s for x, s in enumerate(samples) if (s.label or None) == label}):
            continue
        values, down, up = zip(*(estimate(s.result) for s in own.values()), strict=True)
        symbols = ["x" if _is_doubtful(s.result) else "circle" for s in own.values()]
        data.append(
            {
                "name": text(label or "no label"),
                "x": list(own),
                "y": values,
                "error_y": {"array": up, "arrayminus": down, "thickness": 1, "width": 0},
                "mode": "markers",
                "marker": {"color": colour, "size": 9, "symbol": symbols},
                "hovertext": [
                    f"{text(s.name)}<br>{text(summarise(s.result).headline)}" for s in own.values()
                ],
                "hoverinfo": "text",
                "customdata": [sample.link for sample in own.values()],
            }
        )
    names = [text(sample.name[:24]) for sample in samples] * (len(samples) <= _MOST_NAMED)
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    layout = {
        "xaxis": {**ticks, "range": [-0.5, len(samples) - 0.5], "showgrid": False},
        "yaxis": {"title": {"text": title}, "rangemode": "tozero"},
        "showlegend": len(colours) > 1,
    }
    caption += " A cross is flagged or did not pass. Click a mark to open the sample."
    return Plot(title, caption, data, layout)


def _is_doubtful(result: Count) -> bool:
    return bool(result.flags or (result.check and result.check.verdict != "pass"))
