"""A small copy of a stitched image, reduced to what stands out in it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.chips.axis import Axis

_PITCH_PX = 64
_LEAST_SIDE_PX = 600
_MOST_POINTS = 30_000


class Sketch:
    def __init__(self, pixels: Numbers, spots: int) -> None:
        area = max(spots * _PITCH_PX**2, _LEAST_SIDE_PX**2)
        step = max(round((pixels.size / area) ** 0.5), 1)
        height, width = (max(side // step, 1) for side in pixels.shape)
        # Band by band, since a whole chip in floating point would take half a gigabyte.
        bands = np.array_split(pixels[: height * step, : width * step], height)
        means = np.stack([band.mean(axis=0, dtype=np.float32) for band in bands])
        small = np.nan_to_num(cv2.resize(means, (width, height), interpolation=cv2.INTER_AREA))
        self.step = step
        """The image's pixels to one of the sketch's."""
        self.pixels = cv2.GaussianBlur(small, (0, 0), 0.7)
        self.pitch = float((small.size / spots) ** 0.5)
        """As it would be without margins."""

    def views(self) -> Iterator[tuple[Axis, Axis]]:
        """The rows' and the columns' axis: of things as small as cells, then as large as spots."""
        for raised in (self._raised(0.2), self.glow):
            usual = np.median(raised[::3, ::3])
            noise = np.median(np.abs(np.diff(self.pixels[::3], append=0)))
            floor = usual + max(10 * noise, 0.02 * float(raised.max()))
            if not (raised > floor).any():
                continue
            level = np.quantile(raised[raised > floor], 0.9)
            floor = max(floor, 0.3 * level)
            rows, columns = np.nonzero(raised > floor)
            chosen = np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]
            rows, columns = rows[chosen], columns[chosen]
            weights = np.minimum(raised[rows, columns], level).astype(np.float64)
            weights /= weights.sum()
            y, x, (height, width) = rows + 0.5, columns + 0.5, raised.shape
            yield (
                Axis(y, x, weights, height, width, self.pitch),
                Axis(x, y, weights, width, height, self.pitch),
            )

    @cached_property
    def glow(self) -> Numbers:
        """Whatever is narrower than a spot, such as the gel and the rim of an empty one."""
        return self._raised(0.95)

    def _raised(self, pitches: float) -> Numbers:
        """What is left when all that runs this far along a row or column is taken away.

        That takes the background, and the seams between tiles.
        """
        length = int(max(pitches * self.pitch, 9)) | 1
        lines = (np.ones(shape, np.uint8) for shape in ((1, length), (length, 1)))
        opened = [cv2.morphologyEx(self.pixels, cv2.MORPH_OPEN, line) for line in lines]
        raised: Numbers = self.pixels - np.maximum(*opened)
        return raised
