"""Pictures of a count, which the report and the dashboard both show."""

import cv2
import numpy as np

from cellwarden import images
from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Analysis
from cellwarden.counting import fields
from cellwarden.counting.result import Chip, Count, Spot, Trend
from cellwarden.images.display import decoded

_GALLERY_SPOTS = 12
_OUTLINED_PX = 7
"""A cell smaller than this in a picture gets a dot, which an outline would blot out."""
_DOT = (255, 170, 0)


def counts(result: Count, chip: Chip) -> Floats:
    """Rows × columns, NaN where there is none."""
    return np.array([spot.count for spot in result.spots], float).reshape(chip.rows, chip.columns)


def overview(analysis: Analysis[Count], *, marked: bool = True) -> Numbers:
    """The whole measurement in RGB. A small image is enlarged, so that its outlines are fine."""
    grey = decoded(analysis.arrays["overview"])
    zoom = max(1200 // max(grey.shape), 1)
    grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    if not marked:
        return images.overlay(grey, [])
    scale, cells = max(grey.shape) / analysis.arrays["shape"].max(), fields.cells(analysis)
    if (analysis.result.diameter_px or 0) * scale >= _OUTLINED_PX:
        return images.overlay(grey, cells.outlines, scale=scale)
    picture = images.overlay(grey, [])
    x, y = ((cells.centres + 0.5) * scale).astype(int).T
    picture[y.clip(0, len(grey) - 1), x.clip(0, grey.shape[1] - 1)] = _DOT
    return picture


def outlined(field: fields.Field, longest_px: int) -> Numbers:
    scale = longest_px / max(field.width_px, field.height_px)
    size = [max(round(side * scale), 1) for side in (field.width_px, field.height_px)]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    grey = cv2.resize(field.grey(), size, interpolation=method)
    return images.overlay(grey, field.outlines, scale=scale)


def gallery(analysis: Analysis[Count]) -> list[tuple[str, Numbers]]:
    """Titles and pictures: a usual spot, then the odd ones, of each kind in turn, worst first."""
    spots = [spot for spot in analysis.result.spots if spot.count is not None]
    usual = np.median([spot.count or 0 for spot in spots])
    spots.sort(key=lambda spot: -abs((spot.count or 0) - usual))
    turns: dict[tuple[str, ...], int] = {}

    def turn(spot: Spot) -> int:
        turns[spot.remarks] = turns.get(spot.remarks, 0) + 1
        return turns[spot.remarks]

    ordinary = [spot for spot in spots if not spot.remarks]
    chosen = ordinary[-1:] + sorted((spot for spot in spots if spot.remarks), key=turn)
    # With little that is odd, the furthest of the ordinary spots show the range.
    chosen += ordinary[:-1][: max(4 - len(chosen), 0)]
    by_name = {field.name: field for field in fields.fields(analysis)}
    return [
        (", ".join([f"{s.name}: {s.count}", *s.remarks]), outlined(by_name[s.name], 512))
        for s in chosen[:_GALLERY_SPOTS]
    ]


def marks(result: Count) -> dict[str, list[Spot]]:
    """The spots to point out on a map, by kind; a spot is under the first that applies."""
    kinds: dict[str, list[Spot]] = {"flagged": [], "empty": [], "outlying": [], "off target": []}
    for spot in result.spots:
        applies = (spot.flags, spot.status == "empty", spot.status != "ok", spot.remarks)
        if kind := next((k for k, does in zip(kinds, applies, strict=True) if does), None):
            kinds[kind].append(spot)
    return {kind: spots for kind, spots in kinds.items() if spots}


def colour_range(result: Count, chip: Chip) -> tuple[float, float]:
    """Centred on the target, or else the median. Chance alone stays pale."""
    values = counts(result, chip)
    middle = result.check.target if result.check else float(np.nanmedian(values))
    reach = max(0.5 * middle, 5 * middle**0.5, 1)
    return middle - reach, middle + reach


def line_errors(result: Count, chip: Chip) -> dict[str, Floats]:
    """Half the 95% interval of each row's mean and each column's."""
    values = counts(result, chip)
    seeded = np.array([spot.status not in ("empty", "not counted") for spot in result.spots])
    seeded = seeded.reshape(values.shape)
    spread = (chip.ordinary_cv or 0) * (values[seeded].mean() if seeded.any() else 0)
    lines = {"row": seeded.sum(axis=1), "column": seeded.sum(axis=0)}
    return {line: 1.96 * spread / np.sqrt(np.ravel(n).clip(1)) for line, n in lines.items()}


def trend_line(trend: Trend) -> tuple[float, float] | None:
    """The counts at the first and the last row or column, if a trend was found."""
    if not (trend.found and trend.change):
        return None
    places = np.linspace(-0.5, 0.5, len(trend.means))
    shape = 1 + trend.change * places
    level = float(np.nanmedian(np.array(trend.means, float) / np.maximum(shape, 1e-3)))
    return level * shape[0], level * shape[-1]


def diameters(analysis: Analysis[Count]) -> tuple[Floats, str]:
    """Every cell's, and their unit."""
    scale = analysis.result.um_per_px
    return fields.cells(analysis).diameters_px * (scale or 1), "µm" if scale else "px"
