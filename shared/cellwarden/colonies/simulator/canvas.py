"""Draws shapes that are given in µm."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from cellwarden.arrays import Floats, Numbers

_BITS = 4
_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)


@dataclass(frozen=True)
class Canvas:
    shape: tuple[int, int]
    um_per_px: float

    def blurred(self, image: Numbers, sigma_um: float) -> Numbers:
        sigma = sigma_um / self.um_per_px
        if sigma < 4:
            return cv2.GaussianBlur(image, (0, 0), sigma)
        small = cv2.resize(image, None, None, 2 / sigma, 2 / sigma, cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), self.shape[::-1])

    def grain(self, sigma_um: float, rng: np.random.Generator) -> Numbers:
        """Smooth noise of about unit variance."""
        coarse = [int(side * self.um_per_px / (2.5 * sigma_um)) + 2 for side in self.shape]
        noise = rng.standard_normal(coarse, np.float32)
        return 1.15 * cv2.resize(noise, self.shape[::-1], interpolation=cv2.INTER_CUBIC)

    def ovals(self, ovals: Floats, rng: np.random.Generator, spread: float = 0) -> Numbers:
        """Slightly lumpy. Each is filled with 1 ± `spread`."""
        lumps = 1 + 0.05 * np.cos(3 * _TURN + rng.uniform(0, 7, (len(ovals), 1)))
        # OpenCV fills the pixels on an outline too, which adds half a pixel all round.
        long, short = (ovals[:, [axis]] / 2 - self.um_per_px / 2 for axis in (2, 3))
        outlines = lumps * (long * np.cos(_TURN) + 1j * short * np.sin(_TURN))
        outlines = outlines * np.exp(1j * np.radians(ovals[:, [4]])) + ovals[:, :2] @ [[1], [1j]]
        corners = self._fixed(np.stack([outlines.real, outlines.imag], axis=2))
        image = np.zeros(self.shape, np.float32)
        for each, value in zip(corners, 1 + rng.uniform(-spread, spread, len(ovals)), strict=True):
            cv2.fillConvexPoly(image, each, value, cv2.LINE_8, _BITS)
        return image

    def distance_um(self, lines: Floats) -> Numbers:
        """From each pixel to the nearest of N × points × 2 lines."""
        image = np.ones(self.shape, np.uint8)
        cv2.polylines(image, list(self._fixed(lines)), False, 0, 1, cv2.LINE_8, _BITS)
        away = cv2.distanceTransform(image, cv2.DIST_L2, 5)
        return np.asarray(np.minimum(away, 1000) * self.um_per_px)

    def nearest(self, points: Floats) -> Numbers:
        """The index of the point that is nearest to each pixel; the points may lie outside."""
        rows, columns = (max(round(side * self.um_per_px / 2), 1) for side in self.shape)
        y, x = np.mgrid[:rows, :columns] + 0.5
        steps_um = np.array(self.shape[::-1]) * self.um_per_px / (columns, rows)
        found = KDTree(points).query(np.dstack([x, y]) * steps_um)[1].astype(np.int32)
        return cv2.resize(found, self.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def _fixed(self, points_um: Floats) -> Numbers:
        return np.rint((points_um / self.um_per_px - 0.5) * 2**_BITS).astype(np.int32)
