"""From pixels to the colony's mask and each tile's three features."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies import sheets
from cellwarden.colonies.blocks import mapped
from cellwarden.colonies.detectors import Detectors
from cellwarden.colonies.evening import Evened
from cellwarden.colonies.frame import MARGIN_PX, Box, Frame
from cellwarden.colonies.grading.patches import patch
from cellwarden.colonies.grading.tiles import Tiles
from cellwarden.colonies.mask import Mask, find_colonies
from cellwarden.colonies.sheets import Mark
from cellwarden.colonies.terms import (
    COARSEST_UM_PER_PX,
    LEAST_COLONY_FRACTION,
    TILE_PX,
    WORKING_UM_PER_PX,
)
from cellwarden.errors import InputError
from cellwarden.learning.contract import Progress

_FINEST_UM_PER_PX, _WIDEST_UM_PER_PX, _NARROWEST_UM = 0.04, 25, 25
_FULL, _LEAST_CORRELATION, _CELLS_SPAN_PIXELS_UM = 0.9, 0.03, 2
_OWN = (slice(MARGIN_PX, -MARGIN_PX),) * 2


@dataclass(frozen=True)
class Findings:
    tiles: Tiles
    """Their nucleoli are scaled up to a whole tile of colony, as the grader needs."""
    colony_fractions: Numbers
    counts: Numbers
    """Each tile's nucleoli."""
    nucleoli: Numbers
    """N × 3: x and y in the image's pixels, and the diameter in µm."""
    sheets: dict[str, Numbers]


@dataclass(frozen=True)
class Survey(Findings):
    """Tiles come row by row. There are none if the pixels are too large."""

    image: Evened
    mask: Mask


def survey(
    pixels: Numbers,
    um_per_px: float,
    detectors: Detectors | None = None,
    progress: Progress | None = None,
) -> Survey:
    frame = framed(pixels, um_per_px)
    boxes = frame.boxes() if um_per_px <= COARSEST_UM_PER_PX else []
    boxes = [box for box in boxes if frame.has_colony(box)]
    parts = [Findings(Tiles.of({}), np.zeros(0), np.zeros(0, int), np.zeros((0, 3)), {})]
    for part in mapped(partial(_examine, frame, detectors or Detectors()), boxes):
        parts.append(part)
        if progress:
            progress((len(parts) - 1) / len(boxes), "Measuring the tiles")
    tiles = Tiles.joined([part.tiles for part in parts])
    # A scan's patches take hundreds of megabytes, so the blocks' copies go before the sorting's.
    parts = [replace(part, tiles=parts[0].tiles) for part in parts]
    order = np.lexsort(tiles.places.T[::-1])
    corners = [(down.start, down.stop, across.start, across.stop) for down, across in boxes]
    return Survey(
        tiles[order],
        np.concatenate([part.colony_fractions for part in parts])[order],
        np.concatenate([part.counts for part in parts])[order],
        np.concatenate([part.nucleoli for part in parts], dtype=np.float32),
        {name: sheet for part in parts for name, sheet in part.sheets.items()}
        | {sheets.BOXES: np.array(corners, int).reshape(-1, 4)},
        frame.image,
        frame.mask,
    )


def framed(pixels: Numbers, um_per_px: float) -> Frame:
    if um_per_px < _FINEST_UM_PER_PX:
        raise InputError(
            f"a pixel of {um_per_px:g} µm is finer than a light microscope's; check --um-per-px"
        )
    if um_per_px > _WIDEST_UM_PER_PX:
        raise InputError(
            f"a pixel of {um_per_px:g} µm is wider than a cell; give --um-per-px in µm, not nm"
        )
    if (narrowest_um := min(pixels.shape) * um_per_px) < _NARROWEST_UM:
        raise InputError(
            f"the image is only {narrowest_um:.3g} µm across, under half a tile; check --um-per-px"
        )
    image = Evened.of(pixels, um_per_px)
    mask = find_colonies(image)
    # The mask goes by roughness, so the noise of a frame taken without light would fill it.
    if mask.confluence > _FULL and um_per_px <= _CELLS_SPAN_PIXELS_UM and _is_noise(pixels):
        mask = replace(mask, levels=np.zeros_like(mask.levels))
    return Frame(image, mask)


def _is_noise(pixels: Numbers) -> bool:
    """Whether no pixel tells anything of its neighbour."""
    rows = pixels[:: pixels.size // 2**18 + 1].astype(np.float64)
    rows -= rows.mean()
    return bool(abs(np.mean(rows[:, 1:] * rows[:, :-1])) < _LEAST_CORRELATION * rows.var())


def _examine(frame: Frame, detectors: Detectors, box: Box) -> Findings:
    block = frame.block(box)
    found = detectors.detect(block)
    contrast, colony = block.contrast[_OWN], block.colony[_OWN] & block.imaged[_OWN]
    cracks, dark = found.cracks[_OWN] & colony, found.differentiating[_OWN] & colony
    areas = _sums(colony)

    spots = np.floor(found.nucleoli_px[:, 1::-1] + 0.5).astype(np.intp) - MARGIN_PX
    own = np.flatnonzero(((spots >= 0) & (spots < colony.shape)).all(axis=1))
    own = own[colony[tuple(spots[own].T)]]
    counts = np.zeros(areas.shape, int)
    np.add.at(counts, tuple(spots[own].T // TILE_PX), 1)
    circles = found.nucleoli_px[own]

    kept = areas >= LEAST_COLONY_FRACTION * TILE_PX**2
    places, top, left = np.argwhere(kept), box[0].start, box[1].start
    amounts = np.column_stack([counts[kept] * TILE_PX**2, _sums(cracks)[kept], _sums(dark)[kept]])
    patches = [patch(contrast[y : y + TILE_PX, x : x + TILE_PX]) for y, x in places * TILE_PX]
    places += (top // TILE_PX + 1, left // TILE_PX + 1)
    marks = colony.astype(np.uint8)
    marks[cracks] += Mark.CRACK.value
    marks[dark] += Mark.DIFFERENTIATING.value
    return Findings(
        Tiles.of(Tiles(places, amounts / areas[kept, None], np.array(patches)).arrays()),
        areas[kept] / TILE_PX**2,
        counts[kept],
        np.column_stack(
            [frame.in_image(circles[:, :2], box), 2 * WORKING_UM_PER_PX * circles[:, 2]]
        ),
        # Past its edges the image is mirrored, which people would take for cells.
        sheets.packed(top, left, contrast * block.imaged[_OWN], marks),
    )


def _sums(mask: Numbers) -> Numbers:
    bands = mask.view(np.uint8).reshape(-1, TILE_PX, mask.shape[1]).sum(axis=1, dtype=np.uint8)
    return np.asarray(bands.reshape(len(bands), -1, TILE_PX).sum(axis=2, dtype=np.intp))
