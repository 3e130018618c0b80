"""A lid as a map of thumbnails, each with its dose, its state and its flags."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cellwarden.assay import Analysis, Plot
from cellwarden.dose.units import amount, figure
from cellwarden.images.display import decoded
from cellwarden.report.plots import CAPTION_GREY, Json, backdrop, picture_axes, text
from cellwarden.spheroids import summary
from cellwarden.spheroids.figures.states import LEFT_OUT, colours, state_of
from cellwarden.spheroids.result import Drop, Lid, Spheroids

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HALF = 0.465
"""Of a frame's side, in drops."""
_CAPTION = "Frames show each drop's state. A drop that is left out is in no curve."


@dataclass(frozen=True)
class _Tile:
    drop: Drop
    state: str
    remark: str
    """Why it is left out, or what is odd about it."""
    details: tuple[str, ...]

    @property
    def frame(self) -> tuple[list[float], list[float]]:
        across, down = (-1, 1, 1, -1, -1), (-1, -1, 1, 1, -1)
        x, y = self.drop.column, self.drop.row
        return [x + _HALF * way for way in across], [y + _HALF * way for way in down]


def _tiles(result: Spheroids, lid: Lid) -> Iterator[_Tile]:
    by_drop = result.by_drop()
    for drop, reading in zip(lid.drops, lid.readings.readings, strict=True):
        own = by_drop.get(drop.name, [])
        odd = [flag for flag in drop.flags if flag != "irregular"]
        details = [f"{drop.name}: {drop.treatment}"]
        for each in own:
            details += [
                summary.state(each),
                f"{summary.size(each)}, integrity {each.integrity:.2f}",
            ]
        details += [", ".join(drop.flags), reading.reason and f"left out: {reading.reason}"]
        state = LEFT_OUT if reading.response is None else state_of(own[0])
        yield _Tile(drop, state, reading.reason or ", ".join(odd), tuple(filter(None, details)))


def _title(result: Spheroids, lid: Lid) -> str:
    own = lid.readings
    return f"{own.screen}, lid {own.lid} of {own.lids}" + " (simulated)" * result.simulated


def _letter(row: int) -> str:
    return chr(ord("A") + row - 1)


def plot(analysis: Analysis[Spheroids], lid: Lid) -> Plot:
    tiles = list(_tiles(analysis.result, lid))
    data: list[Json] = []
    for state, colour in colours(tile.state for tile in tiles).items():
        frames = [tile.frame for tile in tiles if tile.state == state]
        x, y = ([end for frame in frames for end in (*frame[way], None)] for way in (0, 1))
        style = {"mode": "lines", "line": {"color": colour, "width": 2}, "hoverinfo": "skip"}
        data.append({"name": f"{text(state)} ({len(frames)})", "x": x, "y": y, **style})
    if odd := [tile.drop for tile in tiles if tile.remark]:
        marker = {"symbol": "triangle-up", "color": "white", "size": 9, "line": {"width": 1.5}}
        places = {"x": [d.column + 0.28 for d in odd], "y": [d.row - 0.26 for d in odd]}
        style = {"mode": "markers", "marker": marker, "hoverinfo": "skip"}
        data.append({"name": "flagged", **places, **style})
    places = {"x": [t.drop.column for t in tiles], "y": [t.drop.row for t in tiles]}
    hovers = ["<br>".join(map(text, tile.details)) for tile in tiles]
    unseen = {"mode": "markers", "marker": {"opacity": 0, "size": 30}, "showlegend": False}
    data.append({**places, **unseen, "text": hovers, "hoverinfo": "text"})
    data.append(
        {
            "name": "doses",
            "x": places["x"],
            "y": [row + 0.33 for row in places["y"]],
            "text": [_short(tile.drop) for tile in tiles],
            "mode": "text",
            "textfont": {"size": 8, "color": "#111111", "shadow": "auto"},
            "hoverinfo": "skip",
        }
    )
    axes = picture_axes(0.5, 0.5, lid.columns + 0.5, lid.rows + 0.5)
    rows, columns = list(range(1, lid.rows + 1)), list(range(1, lid.columns + 1))
    shown = {"visible": True, "showgrid": False}
    axes["xaxis"] |= {**shown, "tickvals": columns, "side": "top"}
    axes["yaxis"] |= {**shown, "tickvals": rows, "ticktext": list(map(_letter, rows))}
    sheet = backdrop(analysis.arrays["thumbnails"].tobytes(), 0.5, 0.5, lid.columns, lid.rows)
    caption = f"{_CAPTION} Point at a drop for its treatment, and drag to zoom in."
    layout = {**axes, "images": [sheet], "showlegend": True}
    return Plot(_title(analysis.result, lid), caption, data, layout)


def _short(drop: Drop) -> str:
    if drop.role in ("vehicle", "positive"):
        return drop.role
    return "+".join(figure(float(f"{dose.final:.2g}")) for dose in drop.doses)


def _cut(name: str) -> str:
    return name if len(name) <= 13 else f"{name[:12]}…"


def draw(analysis: Analysis[Spheroids], lid: Lid) -> Figure:
    from matplotlib.figure import Figure

    tiles = list(_tiles(analysis.result, lid))
    width = max(1.15 * lid.columns + 0.5, 6.4)
    sheet = Figure((width, 1.15 * lid.rows + 1.3), layout="constrained")
    axes = sheet.subplots()
    picture = decoded(analysis.arrays["thumbnails"], in_colour=True)
    axes.imshow(picture, extent=(0.5, lid.columns + 0.5, lid.rows + 0.5, 0.5))
    for state, colour in colours(tile.state for tile in tiles).items():
        frames = [tile.frame for tile in tiles if tile.state == state]
        x, y = ([end for frame in frames for end in (*frame[way], math.nan)] for way in (0, 1))
        label = f"\u200b{state} ({len(frames)})".replace("$", r"\$")
        axes.plot(x, y, color=colour, linewidth=2.5, label=label)

    def write(drop: Drop, down: float, words: str, ink: str, paper: str) -> None:
        box = {"facecolor": paper, "alpha": 0.8, "linewidth": 0, "pad": 1}
        style = {"ha": "center", "va": "bottom" if down > 0 else "top", "in_layout": False}
        own = axes.text(drop.column, drop.row + down, words, fontsize=6.5, color=ink, bbox=box)
        own.set(parse_math=False, **style)

    for tile in tiles:
        doses = (f"{_cut(dose.drug)} {amount(dose.final, dose.unit)}" for dose in tile.drop.doses)
        write(tile.drop, 0.44, "\n".join(doses) or tile.drop.role, "black", "white")
        if tile.remark:
            write(tile.drop, -0.44, textwrap.fill(tile.remark, 18), "white", "black")
    rows = range(1, lid.rows + 1)
    axes.set_yticks(rows, list(map(_letter, rows)))
    axes.set_xticks(range(1, lid.columns + 1))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_title(_CAPTION, fontsize=9, color=CAPTION_GREY)
    sheet.suptitle(_title(analysis.result, lid), parse_math=False)
    sheet.legend(loc="outside lower center", ncols=6, frameon=False)
    return sheet
