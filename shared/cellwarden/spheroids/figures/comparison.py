"""What several measurements show together: a screen's pooled curves, or the pictures' spread."""

from collections.abc import Sequence

from cellwarden.assay import Compared, Plot, Pooled, Summary, Together
from cellwarden.report.plots import Json, text
from cellwarden.screens import showing
from cellwarden.screens.findings import findings
from cellwarden.screens.results import Findings
from cellwarden.spheroids.figures.states import colours, state_of
from cellwarden.spheroids.result import Spheroids
from cellwarden.spheroids.sources import POOLED_PREFIX


def together(samples: Sequence[Compared[Spheroids]]) -> Together:
    """Lids are pooled only if they have one plan and one kind of response."""
    screens: dict[tuple[str, str], list[Spheroids]] = {}
    for sample in samples:
        if lid := sample.result.lid:
            key = lid.readings.plan_id, lid.readings.response
            screens.setdefault(key, []).append(sample.result)
    found = [_findings(lids) for lids in screens.values()]
    plots = {}
    for number, screen in enumerate(found, 1):
        for name, plot in showing.plots(screen).items():
            if found[1:]:
                name, title = f"{number}-{name}", f"{_name(number, screen)}: {plot.title}"
                plot = Plot(title, plot.caption, plot.data, plot.layout)
            plots[POOLED_PREFIX + name] = plot
    if pictured := [s for s in samples if s.result.kind == "picture" and s.result.spheroids]:
        plots[f"{POOLED_PREFIX}spheroids"] = _spread(pictured)
    simulated = any(lid.simulated for lids in screens.values() for lid in lids)
    return Together(plots, pooled=_pooled(found, simulated) if found else None)


def _findings(lids: Sequence[Spheroids]) -> Findings:
    if len(lids) == 1 and lids[0].findings:
        return lids[0].findings
    return findings([each.lid.readings for each in lids if each.lid])


def _name(number: int, screen: Findings) -> str:
    return f"{number}. {screen.screen}, by {screen.response}"


def _pooled(found: Sequence[Findings], simulated: bool) -> Pooled:
    notes = ["The data are simulated."] * simulated
    if len(found) == 1:
        warnings = [*notes, *showing.all_warnings(found[0])]
        return Pooled(showing.summarise(found[0]), showing.records(found[0]), warnings)
    named = {_name(number, screen): screen for number, screen in enumerate(found, 1)}
    summaries = {name: showing.summarise(screen) for name, screen in named.items()}
    columns = ["Screen", *next(iter(summaries.values())).columns]
    rows = [[name, *row] for name, own in summaries.items() for row in own.rows]
    notes.append("Lids of different plans, or with different responses, are not pooled.")
    return Pooled(
        Summary(f"{len(found)} screens", {}, columns, rows),
        [{"screen": name, **row} for name, own in named.items() for row in showing.records(own)],
        [*notes, *(f"{n}: {w}" for n, own in named.items() for w in showing.all_warnings(own))],
    )


def _spread(samples: Sequence[Compared[Spheroids]]) -> Plot:
    in_um = all(sample.result.um_per_px for sample in samples)
    groups: dict[str, list[Compared[Spheroids]]] = {}
    for sample in samples:
        groups.setdefault(sample.label or state_of(sample.result), []).append(sample)
    data: list[Json] = []
    for name, colour in colours(groups).items():
        largest = [sample.result.pictured[0] for sample in groups[name]]
        data.append(
            {
                "name": text(name),
                "x": [each.diameter_um if in_um else each.diameter_px for each in largest],
                "y": [each.integrity for each in largest],
                "mode": "markers",
                "marker": {"color": colour, "size": 8},
                "text": [text(sample.name) for sample in groups[name]],
                "customdata": [sample.link for sample in groups[name]],
                "hoverinfo": "text",
            }
        )
    layout = {
        "xaxis": {"title": {"text": f"Diameter ({'µm' if in_um else 'px'})"}},
        "yaxis": {"title": {"text": "Integrity of the rim"}, "range": [-0.02, 1.02]},
        "showlegend": len(data) > 1,
    }
    caption = "The largest spheroid of each picture. A smooth skin gives 1, and loose cells 0."
    return Plot("Size and integrity", caption, data, layout)
