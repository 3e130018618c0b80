"""Which parts of an image are colony.

A small network reads maps of brightness and roughness. It judges each place by its surroundings
and never by the image's histogram, so an empty dish and a confluent one are no special cases.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.colonies.blocks import mapped
from cellwarden.colonies.evening import Evened, blurred, halved
from cellwarden.images.tiles import Tile
from cellwarden.learning.runtime import Session

SHIPPED = Path(__file__).parent / "shipped"
STEP = 8
"""The network's sides are multiples of this."""
_FINEST_CELL_UM, _CELL_UM = 1.3, 2
_BLOCK, _MARGIN, _BLOCK_PX = 640, 56, 4000
_QUIETEST = 0.002**2
_LEVELS_IN_A_LOGIT = 12
_FEWEST_CELLS = 40
"""In a colony: less is debris, or one rounded cell."""
_SMALLEST_GAP_CELLS = 120
"""A smaller hole in a colony is a crack or a dead cell, and no bare dish."""
Network = Callable[[Numbers], Numbers]
"""From maps × rows × columns to logits."""


@dataclass(frozen=True)
class Mask:
    levels: Numbers
    """Eight bits, above 128 in a colony, on cells of about 2 µm that span the image."""
    imaged_cells: int

    @property
    def confluence(self) -> float:
        return int(np.count_nonzero(self.levels > 128)) / max(self.imaged_cells, 1)

    def resized(self, shape: tuple[int, ...]) -> Numbers:
        return resized(self.levels, shape)

    def compact(self) -> Numbers:
        """Levels that give nearly the same outline, and compress well."""
        return self.levels.clip(104, 153)


def resized(levels: Numbers, shape: tuple[int, ...]) -> Numbers:
    """True in a colony."""
    larger = cv2.resize(levels, shape[::-1])
    return np.asarray(cv2.threshold(larger, 128, 1, cv2.THRESH_BINARY, larger)[1].view(bool))


def colony_mask(pixels: Numbers, um_per_px: float) -> Numbers:
    """True for each pixel of a colony. If the pixel size is unknown, 1 serves best."""
    return find_colonies(Evened.of(pixels, um_per_px)).resized(pixels.shape)


def find_colonies(image: Evened, network: Network | None = None) -> Mask:
    rows, columns = cells_of(image)
    levels, run = np.empty((rows, columns), np.uint8), network or shipped_network()

    def fill(block: Tile) -> int:
        maps, imaged = maps_of(image, block.seen)
        height, width = imaged.shape
        padded = np.pad(maps, ((0, 0), (0, -height % STEP), (0, -width % STEP)), "symmetric")
        logits = np.where(imaged, run(padded)[:height, :width], -8)
        seen = np.rint(128.5 + _LEVELS_IN_A_LOGIT * logits).clip(0, 255).astype(np.uint8)
        seen[_islands(seen > 128, _FEWEST_CELLS)] = 120
        seen[_islands(seen <= 128, _SMALLEST_GAP_CELLS) & imaged] = 140
        own = block.own_in_seen
        levels[block.own] = seen[own]
        return int(np.count_nonzero(imaged[own]))

    side = int(np.clip(_BLOCK_PX / _cell_px(image), 2 * _MARGIN, _BLOCK)) // STEP * STEP
    blocks = list(images.tiles((rows, columns), side, _MARGIN, STEP))
    return Mask(levels, sum(mapped(fill, blocks)))


def _islands(inside: Numbers, cells: int) -> Numbers:
    """Pieces smaller than that. What the frame cuts may be the tip of something larger."""
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    pieces = np.asarray(labels, np.int32)
    small = sizes[:, cv2.CC_STAT_AREA] < cells
    small[[0, *pieces[[0, -1]].flat, *pieces[:, [0, -1]].flat]] = False
    return np.asarray(small[pieces])


def cells_of(image: Evened) -> tuple[int, int]:
    """The mask's shape."""
    rows, columns = (side / _cell_px(image) for side in image.pixels.shape)
    return max(round(rows), 1), max(round(columns), 1)


def _cell_px(image: Evened) -> float:
    """Fine pixels allow finer cells. None is less than two pixels wide."""
    um_per_px = image.um_per_px
    return max(min(max(4 * um_per_px, _FINEST_CELL_UM), _CELL_UM) / um_per_px, 2)


def maps_of(image: Evened, cells: tuple[slice, slice]) -> tuple[Numbers, Numbers]:
    """The network's input, and where there is an image."""
    (rows, columns), (height, width) = (2 * side for side in cells_of(image)), image.pixels.shape
    down, across = (slice(2 * cut.start, 2 * cut.stop) for cut in cells)
    contrast, imaged = image.view((rows, columns), (height / rows, width / columns), (down, across))
    sharp, soft, level = blurred(contrast, 0.8), blurred(contrast, 2), halved(contrast)
    fine, coarse = halved((contrast - sharp) ** 2), halved((sharp - soft) ** 2)
    relief = level - blurred(level, 3)
    maps = [
        np.arcsinh(8 * level),
        np.log(blurred(fine, 0.7) + _QUIETEST) / 3 + 2.5,
        np.log(blurred(coarse, 0.7) + _QUIETEST) / 3 + 2.5,
        relief / np.sqrt(blurred(relief**2, 4) + _QUIETEST),
    ]
    return np.stack(maps), imaged[::2, ::2] & imaged[1::2, 1::2]


@cache
def shipped_network() -> Network:
    session = Session((SHIPPED / "mask.onnx").read_bytes())
    return lambda maps: session.run("logits", maps[None], np.float32)[0, 0]
