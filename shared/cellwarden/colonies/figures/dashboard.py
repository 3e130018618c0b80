"""An image's interactive figures."""

from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Plot
from cellwarden.colonies import views
from cellwarden.colonies.figures import layers
from cellwarden.colonies.figures.layers import Layers
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.terms import TILE_UM
from cellwarden.images.display import encoded
from cellwarden.report.plots import Json, backdrop, picture_axes, text

_MOST_EXPLAINED = 5000
"""Past this many tiles, a note on each would outweigh the rest of the page."""


def plot(analysis: Analysis[Colonies]) -> list[Plot]:
    shown = [layers.quality(analysis)]
    if analysis.result.tiles:
        shown += [layers.detections(analysis), *layers.features(analysis)]
    return [_plot(own, analysis.result) for own in shown]


def _plot(own: Layers, result: Colonies) -> Plot:
    tiled, extent = views.tiles_extent(result), own.extent
    grid = {
        "x0": tiled.left + TILE_UM / 2,
        "y0": tiled.top + TILE_UM / 2,
        "dx": TILE_UM,
        "dy": TILE_UM,
    }
    grid_of: Json = {"type": "heatmap", "hoverongaps": False, **grid}
    data: list[Json] = [
        grid_of
        | {"name": text(words), "z": _listed(np.where(tiles, 1, np.nan), 0), "opacity": 0.42}
        | {"colorscale": [[0, colour], [1, colour]], "showscale": False, "showlegend": True}
        | {"hoverinfo": "skip"}
        for words, (colour, tiles) in own.grades.items()
    ]
    if own.grades and len(result.tiles) <= _MOST_EXPLAINED:
        data.append(_explanations(result))
    if heat := own.heat:
        ramp = {"colorscale": [[0, "#ffffff"], [1, heat.colour]], "zmin": 0, "zmax": heat.top}
        bar = {"title": {"text": heat.name, "side": "right"}, "thickness": 12}
        words = {"colorbar": bar, "hovertemplate": f"%{{z}} {heat.name}<extra></extra>"}
        data.append(grid_of | ramp | words | {"z": _listed(heat.values, 1), "opacity": 0.7})
    for line in own.outlines:
        x, y = _listed(line.points_um.T, 1)
        style = {"mode": "lines", "line": {"color": line.colour, "width": 1.2}, "hoverinfo": "skip"}
        data.append({"name": line.name, "x": x, "y": y, **style})
    place = (extent.left, extent.top, extent.width, extent.height)
    layout = {
        **picture_axes(
            extent.left, extent.top, extent.left + extent.width, extent.top + extent.height
        ),
        "images": [backdrop(encoded(own.picture, 85).tobytes(), *place)],
        "showlegend": bool(own.outlines),
    }
    hint = " Drag to zoom in, and click the legend to hide a layer." * bool(own.outlines)
    return Plot(own.title, (own.caption + hint).strip(), data, layout)


def _explanations(result: Colonies) -> Json:
    """Unseen markers, whose notes say why a tile has its grade."""
    notes = [
        f"{text(tile.label or '')}, row {tile.row}, column {tile.column}<br>"
        f"{tile.nucleoli} nucleoli, {tile.crack_fraction:.1%} cracks, "
        f"{tile.differentiating_fraction:.1%} differentiating nuclei"
        for tile in result.tiles
    ]
    x, y = _listed(np.transpose([(t.x_px, t.y_px) for t in result.tiles]) * result.um_per_px, 0)
    unseen = {"mode": "markers", "marker": {"opacity": 0, "color": "#ffffff"}, "showlegend": False}
    return {"x": x, "y": y, "text": notes, "hoverinfo": "text", **unseen}


def _listed(values: Numbers, decimals: int) -> Any:
    """JSON has no NaN."""
    return np.where(np.isnan(values), np.array(None), values.round(decimals)).tolist()
