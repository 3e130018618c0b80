"""A whole chip, seeded as a dispenser would and stitched as a scanner would."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells
from cellwarden.counting.options import Layout, Simulation
from cellwarden.counting.simulator import CHIP, SPOT_PX, Scene, spot
from cellwarden.errors import InputError
from cellwarden.threads import cores

_MOST_CELLS = 400
"""What a dome of gel holds."""


def seeding(
    layout: Layout, settings: Simulation, rng: np.random.Generator
) -> tuple[Numbers, Numbers]:
    """Rows × columns of counts, and of what was done to each spot: ok, empty, high or low."""
    odd = settings.empty_spots + settings.outlying_spots
    if odd > layout[0] * layout[1]:
        raise InputError(f"the chip has fewer spots than the {odd} empty and outlying ones")
    axis = ("row", "column").index(settings.trend)
    position = (np.indices(layout)[axis] - (layout[axis] - 1) / 2) / max(layout[axis] - 1, 1)
    means = settings.cells * (1 + position * settings.trend_percent / 100)
    spread = np.sqrt(np.log1p((settings.seeding_cv_percent / 100) ** 2))
    means *= rng.lognormal(-(spread**2) / 2, spread, layout)
    kinds = np.full(layout, "ok", "U5")
    faults = ["empty"] * settings.empty_spots + ["high", "low"] * settings.outlying_spots
    kinds.flat[rng.choice(kinds.size, odd, replace=False)] = faults[:odd]
    means *= np.select([kinds == "empty", kinds == "high", kinds == "low"], [0, 2, 0.25], 1)
    return np.minimum(rng.poisson(means), _MOST_CELLS), kinds


def simulate_chip(
    layout: Layout, settings: Simulation, rng: np.random.Generator
) -> tuple[Scene, list[dict[str, Any]]]:
    """The stitched image with all its cells, and the truth about each spot."""
    counts, kinds = seeding(layout, settings, rng)
    turn = cv2.getRotationMatrix2D((0, 0), -settings.rotation_deg, 1)[:, :2]
    extent = np.array(layout[::-1]) * SPOT_PX
    size = np.ceil(np.abs(turn) @ extent).astype(int) + 2 * settings.margin_px
    canvas = np.full(size[::-1], CHIP.black, np.uint8)
    found, truth = [], []
    with ThreadPoolExecutor(cores()) as pool:
        scenes = pool.map(spot, counts.ravel().tolist(), rng.spawn(counts.size))
        for (row, column), scene in zip(np.ndindex(layout), scenes, strict=True):
            corner = turn @ (np.array([column, row]) * SPOT_PX - (extent - 1) / 2) + (size - 1) / 2
            _paste(canvas, scene.pixels, turn, corner)
            found.append(scene.cells.mapped(np.column_stack([turn, corner])))
            place = {"row": row + 1, "column": column + 1}
            truth.append({**place, "count": len(scene.cells), "kind": str(kinds[row, column])})
    return Scene(canvas, Cells.joined(found)), truth


def _paste(canvas: Numbers, tile: Numbers, turn: Numbers, corner: Numbers) -> None:
    """Tile by tile, since OpenCV turns no image wider than 32,767 pixels."""
    start = np.maximum(corner - SPOT_PX // 8, 0).astype(int)
    region = canvas[start[1] :, start[0] :][: SPOT_PX * 5 // 4, : SPOT_PX * 5 // 4]
    affine, size = np.column_stack([turn, corner - start]), region.shape[::-1]
    turned = cv2.warpAffine(tile, affine, size, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpAffine(np.ones_like(tile), affine, size, flags=cv2.INTER_NEAREST)
    np.copyto(region, turned, where=covered > 0)
