"""A small copy of a stitched image, reduced to what stands out in it."""

from functools import cached_property, reduce

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.chips.axis import Axis
from cellwarden.counting.chips.view import View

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

    @cached_property
    def views(self) -> list[View]:
        """Of things as small as cells, then as large as spots; none if the image is blank."""
        views = []
        noise = float(np.median(np.abs(np.diff(self.pixels[::3], append=0))))
        for raised in (self._raised(0.2, slanted=True), self.glow):
            floor = max(6 * noise, 0.02 * float(raised.max()))
            if not (raised > floor).any():
                continue
            level = np.quantile(raised[raised > floor], 0.9)
            floor = max(floor, 0.3 * level)
            rows, columns = np.nonzero(raised > floor)
            chosen = np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]
            rows, columns = rows[chosen], columns[chosen]
            weights = np.minimum(raised[rows, columns], level).astype(np.float64)
            weights /= weights.sum()
            y, x = (pixel.astype(np.float64) + 0.5 for pixel in (rows, columns))
            height, width = raised.shape
            down = Axis(y, x, weights, height, width, self.pitch)
            views.append(View(down, Axis(x, y, weights, width, height, self.pitch)))
        return views

    @cached_property
    def glow(self) -> Numbers:
        """Whatever is narrower than a spot, such as the gel and the rim of an empty one."""
        return self._raised(0.95)

    def _raised(self, pitches: float, *, slanted: bool = False) -> Numbers:
        """What is left when all that runs straight for this far is taken away.

        That takes the background and the seams between tiles, and with `slanted` also the rims.
        """
        length = int(max(pitches * self.pitch, 9)) | 1
        level, diagonal = (
            np.ones((1, length), np.uint8),
            np.eye(length * 3 // 4 | 1, dtype=np.uint8),
        )
        lines = [level, level.T, *[diagonal, diagonal[::-1].copy()] * slanted]
        # Thickened, so that a thin seam still holds a line where the chip is turned.
        thick = cv2.dilate(self.pixels, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        ground = reduce(np.maximum, (cv2.morphologyEx(thick, cv2.MORPH_OPEN, k) for k in lines))
        raised: Numbers = np.maximum(self.pixels - ground, 0)
        return raised
