"""What several images show together: each culture's trend over its days, or else side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import cycle, groupby

from cellwarden.assay import Compared, Plot, Pooled, Summary, Together
from cellwarden.colonies.figures.layers import grade_colours
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.sources import POOLED_PREFIX
from cellwarden.colonies.summary import FEATURES, share_cells, shown_features, shown_shares
from cellwarden.colonies.trend import Day, dated, doubling_h
from cellwarden.learning.classes import some_of
from cellwarden.learning.verdict import UNKNOWN
from cellwarden.report.plots import COLOURS, Json, text

_MEASURES = {"confluence": "Confluence", **FEATURES}
_MOST_GRADED_CULTURES, _MOST_NAMED = 6, 40
_SYMBOLS = ("circle", "diamond", "x")
"""Ochre and red look alike to colour-blind readers."""


def together(samples: Sequence[Compared[Colonies]]) -> Together:
    days, undated = dated(samples)
    cultures = {name: list(own) for name, own in groupby(days, lambda day: day.culture)}
    has_trend = len(days) > len(cultures)
    plots = _trends(cultures) if has_trend else _side_by_side(samples)
    warnings = ["The data are simulated."] * any(sample.result.simulated for sample in samples)
    if undated:
        warnings.append(f"These state no day, and are left out: {some_of(undated)}.")
    if repeated := [name for day in days for name in day.namesakes]:
        warnings.append(
            f"Several images are called {some_of(repeated)}, and were pooled as fields of one "
            "culture. If they are of different cultures, start each name with its own."
        )
    if len({bool(sample.result.shares) for sample in samples if sample.result.tiles}) > 1:
        warnings.append("Some images were not graded, so the shares are of the others.")
    pooled = _table(cultures, warnings) if days else None
    return Together({POOLED_PREFIX + name: plot for name, plot in plots}, pooled=pooled)


def _table(cultures: Mapping[str, Sequence[Day]], warnings: Sequence[str]) -> Pooled:
    days = [day for own in cultures.values() for day in own]
    doublings = {name: doubling_h(own) for name, own in cultures.items()}
    rows = [
        {"Culture": day.culture, "Day": f"{day.day:g}", "Images": str(day.images)}
        | {"Confluence": f"{day.confluence:.0%}", **shown_features(day)}
        | {"Grades": ", ".join(f"{s} {n}" for n, s in shown_shares(day).items())}
        for day in days
    ]
    columns = list(dict.fromkeys(name for row in rows for name in row if row[name]))
    facts = {name: f"its area doubles in {own:.0f} h" for name, own in doublings.items() if own}
    headline = f"{len(cultures)} cultures"
    if len(cultures) == 1:
        headline = f"{days[-1].confluence:.0%} confluent on day {days[-1].day:g}"
    records = [
        {name: value for name, value in asdict(day).items() if name not in ("shares", "namesakes")}
        | {"doubling_h": doublings[day.culture], **share_cells(day)}
        for day in days
    ]
    table = [[row.get(name, "") for name in columns] for row in rows]
    return Pooled(Summary(headline, facts, columns, table), records, warnings)


def _trends(cultures: Mapping[str, Sequence[Day]]) -> Iterator[tuple[str, Plot]]:
    def over_days(title: str, axis: str, data: list[Json]) -> Plot:
        ticks = sorted({x for line in data for x in line["x"]})
        days = {"tickvals": ticks, "ticktext": [f"{x:g}" for x in ticks]} if len(ticks) < 16 else {}
        top = max(y for line in data for y in line["y"]) or 1
        yaxis = {"title": {"text": axis}, "range": [-0.02 * top, 1.08 * top]}
        layout = {"xaxis": {"title": {"text": "Day"}, **days}, "yaxis": yaxis, "showlegend": True}
        return Plot(title, "The images of one culture and day are pooled.", data, layout)

    def line(name: str, marker: Json, values: Mapping[float, float]) -> Json:
        style = {"mode": "lines+markers", "line": {"color": marker["color"]}, "marker": marker}
        return {"name": text(name), "x": list(values), "y": list(values.values()), **style}

    graded = {name: [day for day in own if day.shares] for name, own in cultures.items()}
    named = [(name, own) for name, own in graded.items() if own][:_MOST_GRADED_CULTURES]
    for number, (culture, own) in enumerate(named, 1):
        data = [
            line(grade, marker, {d.day: 100 * (d.shares or {}).get(grade, 0) for d in own})
            for grade, marker in _markers(own).items()
        ]
        yield f"grades-{number}", over_days(f"Grades of {culture}", "% of the colony", data)
    for name, title in _MEASURES.items():
        data = [
            line(culture, {"color": colour}, values)
            for (culture, own), colour in zip(cultures.items(), cycle(COLOURS), strict=False)
            if (values := {d.day: y for d in own if (y := _value(d, name)) is not None})
        ]
        if data:
            yield name.replace("_", "-"), over_days(title, _axis(name), data)


def _side_by_side(samples: Sequence[Compared[Colonies]]) -> Iterator[tuple[str, Plot]]:
    places, names = list(range(1, len(samples) + 1)), [text(sample.name) for sample in samples]
    ticks = {"tickvals": places, "ticktext": names} if len(samples) <= _MOST_NAMED else {}
    links = {"x": places, "customdata": [sample.link for sample in samples], "hovertext": names}

    def dots(title: str, axis: str, series: Mapping[str, tuple[Json, list[float | None]]]) -> Plot:
        data = [
            links | {"name": text(name), "y": y, "mode": "markers", "marker": own | {"size": 9}}
            for name, (own, y) in series.items()
        ]
        top = max(value or 0 for _, y in series.values() for value in y) or 1
        yaxis = {"title": {"text": axis}, "range": [-0.03 * top, 1.08 * top]}
        layout = {
            "xaxis": ticks or {"title": {"text": "Image"}},
            "yaxis": yaxis,
            "showlegend": len(data) > 1,
        }
        return Plot(title, "For a trend, name images like well-A1_day3.tif.", data, layout)

    results = [sample.result for sample in samples]
    if markers := _markers(results):
        shares = {
            name: (
                marker,
                [100 * own.shares.get(name, 0) if own.shares else None for own in results],
            )
            for name, marker in markers.items()
        }
        yield "grades", dots("Grades", "% of the colony", shares)
    for name, title in _MEASURES.items():
        values = [_value(result, name) for result in results]
        if any(value is not None for value in values):
            series = {title: ({"color": COLOURS[0]}, values)}
            yield name.replace("_", "-"), dots(title, _axis(name), series)


def _markers(some: Sequence[Day] | Sequence[Colonies]) -> dict[str, Json]:
    shares = [pair for own in some for pair in (own.shares or {}).items()]
    shown = {name: None for name, share in shares if share or name != UNKNOWN}
    colours = grade_colours(shown, on_white=True).items()
    return {
        name: {"color": colour, "symbol": symbol, "size": 8}
        for (name, colour), symbol in zip(colours, cycle(_SYMBOLS), strict=False)
    }


def _value(own: Day | Colonies, name: str) -> float | None:
    value: float | None = getattr(own, name)
    return value if value is None or name == "nucleoli_per_tile" else 100 * value


def _axis(name: str) -> str:
    usual = {"confluence": "% of the dish", "nucleoli_per_tile": "In 2,500 µm² of colony"}
    return usual.get(name, "% of the colony")
