"""What the detectors have in common: a block of the image, and samples around points in it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.evening import blurred, halved

FAINTEST = 0.003
"""Contrast under this counts as none, which keeps ratios finite in an image without noise."""
_WINDOW_UM = 33
_MOST_ROWS = 30_000
"""OpenCV's limit on a map is 32,767."""


@dataclass(frozen=True)
class Block:
    """At 0.5 µm a pixel. Its sides are multiples of four."""

    contrast: Numbers
    colony: Numbers
    imaged: Numbers
    """False where the image is mirrored past its edge."""

    @cached_property
    def smooth(self) -> Numbers:
        return blurred(self.contrast, 1)

    @cached_property
    def half(self) -> Numbers:
        """At 1 µm a pixel, as are those below."""
        return halved(self.smooth)

    @cached_property
    def depth_um(self) -> Numbers:
        """How far inside the colony, up to 10 µm."""
        inside = (halved(self.colony.astype(np.float32)) > 0.5).view(np.uint8)
        return np.asarray(np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 3), 10))

    @cached_property
    def roughness(self) -> Numbers:
        """Of the cytoplasm. A geometric mean, so the objects in it count for little."""
        logs = cv2.log(np.abs(self.half - blurred(self.half, 2)) + FAINTEST / 3)
        return cv2.exp(self._local_mean(logs))

    @cached_property
    def level(self) -> Numbers:
        """The cytoplasm's contrast, which cracks and stacks hardly raise."""
        mean, reach = self._local_mean(self.half), 6 * self.roughness
        return self._local_mean(np.minimum(np.maximum(self.half, mean - reach), mean + reach))

    @cached_property
    def inside(self) -> Numbers:
        """1 within the image, and a half on its edge."""
        return blurred(halved(self.imaged.astype(np.float32)), 1.5)

    def _local_mean(self, values: Numbers) -> Numbers:
        weights, window = np.minimum(self.depth_um, 1) + 1e-3, (_WINDOW_UM, _WINDOW_UM)
        return np.asarray(cv2.blur(values * weights, window) / cv2.blur(weights, window))


@dataclass(frozen=True)
class Candidates:
    points: Numbers
    """N × 2: x and y in the block's pixels."""
    features: Numbers
    """What the SVM is shown."""
    surround: Numbers
    peak: Numbers
    """The contrast around each, and on it."""
    radius_px: Numbers

    def __getitem__(self, rows: Numbers) -> Candidates:
        return Candidates(*(column[rows] for column in vars(self).values()))


def sampled(image: Numbers, x: Numbers, y: Numbers) -> Numbers:
    """Interpolated, at N × M places."""
    x, y = x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
    cuts = (slice(start, start + _MOST_ROWS) for start in range(0, len(x), _MOST_ROWS))
    parts = [cv2.remap(image, x[c], y[c], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for c in cuts]
    return np.concatenate(parts) if parts else x


def at(half: Numbers, points: Numbers) -> Numbers:
    """A map at 1 µm a pixel, under points that are given at 0.5."""
    return sampled(half, points[:, :1] / 2 - 0.25, points[:, 1:] / 2 - 0.25)[:, 0]


def places(found: Numbers, border_px: int) -> Numbers:
    """N × 2: x and y of each true pixel that is clear of the border."""
    inner = found[border_px:-border_px, border_px:-border_px]
    rows, columns = np.divmod(np.flatnonzero(inner), inner.shape[1])
    return np.column_stack([columns, rows]) + border_px


def patches(image: Numbers, points: Numbers, reach_px: int) -> Numbers:
    """N × side × side, around whole pixels."""
    windows = np.lib.stride_tricks.sliding_window_view(image, (2 * reach_px + 1,) * 2)
    return np.asarray(windows[points[:, 1] - reach_px, points[:, 0] - reach_px])
