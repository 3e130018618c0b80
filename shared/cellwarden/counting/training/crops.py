"""Random crops of marked images, at many scales and as many cameras would show them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from cellwarden.arrays import Numbers
from cellwarden.counting import preparation
from cellwarden.counting.cells import Cells
from cellwarden.counting.preparation import Levels
from cellwarden.counting.training.distortions import distorted, log_uniform
from cellwarden.counting.training.targets import targets, within

_USUAL_PX, _COUNTABLE_PX, _MEASURABLE_PX = (9.5, 24), (7, 32), (2.5, 80)
"""Ranges of the median diameter in a crop."""


@dataclass(frozen=True)
class Original:
    pixels: Numbers
    cells: Cells
    diameter_px: float
    levels: Levels
    distortion: float
    """How often to distort it, from 0 to 1."""

    @classmethod
    def of(
        cls, pixels: Numbers, cells: Cells, distortion: float, diameter_px: float | None = None
    ) -> Original:
        """An image with no cells needs the diameter that they would have."""
        diameter_px = diameter_px or float(np.median(cells.diameters_px))
        levels = Levels.of(preparation.resized(pixels, preparation.scale_for(diameter_px)))
        return cls(pixels, cells, diameter_px, levels, distortion)


@dataclass(frozen=True)
class Crops(Dataset[tuple[Numbers, dict[str, Numbers]]]):
    """Every crop is new, and follows from torch's seed."""

    originals: Sequence[Original]
    weights: Numbers
    length: int
    side_px: int = 128
    odd_sizes: float = 0.2
    """The share of crops at any scale, from which the network learns to measure cells."""
    size_spread: float | None = None
    """If given, the other crops stay about this near to the scale at which they are counted."""

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> tuple[Numbers, dict[str, Numbers]]:
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        shares = np.cumsum(self.weights)
        original = self.originals[np.searchsorted(shares, rng.random() * shares[-1])]
        scale = preparation.scale_for(original.diameter_px)
        if (draw := rng.random()) < self.odd_sizes:
            scale = min(log_uniform(rng, *_MEASURABLE_PX) / original.diameter_px, 4)
        elif self.size_spread is not None:
            scale *= math.exp(rng.normal(0, self.size_spread))
        elif draw < 0.8:
            scale = log_uniform(rng, *_USUAL_PX) / original.diameter_px
        diameter_px = scale * original.diameter_px
        image, covered, cells = _cut(original, scale, self.side_px, rng)
        image = distorted(image, diameter_px, original.distortion, rng)
        if not len(original.cells) or (len(cells) > 3 and rng.random() < 0.3):
            x, y, width, height = cv2.boundingRect(covered)
            Levels.of(image[y : y + height + 1, x : x + width + 1]).applied(image)
        image *= covered * np.float32(math.exp(rng.normal(0, 0.15 + 0.3 * original.distortion)))
        countable = _COUNTABLE_PX[0] <= diameter_px <= _COUNTABLE_PX[1]
        return preparation.as_input(image), targets(cells, self.side_px, countable=countable)


def _cut(
    original: Original, scale: float, side_px: int, rng: np.random.Generator
) -> tuple[Numbers, Numbers, Cells]:
    """A turned and levelled crop, the mask of where it has pixels, and its cells."""
    angle = rng.uniform(0, 2 * np.pi)
    if upright := rng.random() < 0.5:
        angle = rng.integers(4) * np.pi / 2
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * np.array([1, rng.choice([-1, 1])])
    if not upright:
        linear *= np.exp(rng.normal(0, 0.12 * original.distortion) * np.array([[1], [-1]]))

    size, reach = np.array(original.pixels.shape[::-1]), side_px / scale / 2
    middle = rng.uniform(0, size)
    if len(original.cells) and rng.random() < 0.6:
        middle = rng.choice(original.cells.centres) + rng.uniform(-0.7, 0.7, 2) * reach
    rim = np.minimum(0.85 * reach, size / 2)
    middle = np.clip(middle, rim, size - rim)
    reach = reach * np.abs(np.linalg.inv(linear)).sum(axis=1) + 2
    low, high = (np.clip(end, 0, size).astype(int) for end in (middle - reach, middle + reach))
    window = original.pixels[low[1] : high[1], low[0] : high[0]]
    image = original.levels.applied(preparation.resized(window, scale))

    # A whole shift leaves an upright crop as sharp as the images that are counted.
    shift = np.rint(side_px / 2 - linear @ ((middle - low) * scale))
    turn = np.column_stack([linear, shift])
    cells = original.cells.moved(*-low).mapped(preparation.rescaling(window.shape, image.shape))
    cells = within(cells.mapped(turn), np.array(-0.5), np.array(side_px - 0.5))
    square = (side_px, side_px)
    covered = cv2.warpAffine(np.ones(image.shape, np.uint8), turn, square, flags=cv2.INTER_NEAREST)
    return cv2.warpAffine(image, turn, square, borderMode=cv2.BORDER_REPLICATE), covered, cells
