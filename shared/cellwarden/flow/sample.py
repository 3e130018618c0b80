"""The random sample of a run's images that its analysis keeps."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.particles import Particles

SIZE = 3000
"""Of all particles, and again of the cells."""
_MOST_BYTES = 48 * 2**20
"""Of each of the two."""
_LONGEST_PX = 320
"""A larger image keeps its middle."""


@dataclass(frozen=True)
class Sample:
    particles: Particles
    rows: Numbers
    """Each one's place in the run."""
    is_random: Numbers
    """Whether it was drawn from all particles. The others only add to the cells."""

    def arrays(self) -> dict[str, Numbers]:
        crops = self.particles.crops
        return {
            "sample_rows": self.rows,
            "sample_is_random": self.is_random,
            "sample_shapes": np.array([(*crop.shape, 0)[:3] for crop in crops], np.int32),
            "sample_pixels": np.concatenate([np.zeros(0, np.uint8), *map(np.ravel, crops)]),
        }

    @classmethod
    def of(cls, arrays: Mapping[str, Numbers], um_per_px: float | None) -> Sample:
        pixels, rows, start, crops = arrays["sample_pixels"], arrays["sample_rows"], 0, []
        for height, width, channels in arrays["sample_shapes"].tolist():
            stop = start + height * width * (channels or 1)
            crops.append(
                pixels[start:stop].reshape((height, width, channels)[: 2 + (channels > 0)])
            )
            start = stop
        particles = Particles(crops, arrays["diameters_um"][rows], um_per_px)
        return cls(particles, rows, arrays["sample_is_random"])


class Sampler:
    """Gives each particle a random key, and keeps those with the smallest."""

    def __init__(self) -> None:
        self._rng, self._seen = np.random.default_rng(0), 0
        self._of_all, self._of_cells = _Reservoir(), _Reservoir()

    def add(self, batch: Particles, is_cell: Numbers) -> None:
        keys = self._rng.random(len(batch))
        self._of_all.offer(batch, keys, self._seen)
        self._of_cells.offer(batch, np.where(is_cell, keys, np.inf), self._seen)
        self._seen += len(batch)

    def sample(self, diameters_um: Numbers, um_per_px: float | None) -> Sample:
        """In random order."""
        kept = self._of_all.kept | self._of_cells.kept
        rows = np.array(sorted(kept, key=lambda row: kept[row][0]), np.int64)
        particles = Particles(
            [kept[row][1] for row in rows.tolist()], diameters_um[rows], um_per_px
        )
        return Sample(particles, rows, np.isin(rows, list(self._of_all.kept)))


class _Reservoir:
    def __init__(self) -> None:
        self.kept: dict[int, tuple[float, Numbers]] = {}
        self._limit = 1.0

    def offer(self, batch: Particles, keys: Numbers, first_row: int) -> None:
        for index in np.flatnonzero(keys < self._limit).tolist():
            self.kept[first_row + index] = keys[index], _middle(batch.crops[index])
        rows = np.fromiter(self.kept, np.int64)
        own_keys = np.array([key for key, _ in self.kept.values()])
        sizes_bytes = np.array([crop.nbytes for _, crop in self.kept.values()])
        order = np.argsort(own_keys)
        dropped = order[min(SIZE, np.searchsorted(sizes_bytes[order].cumsum(), _MOST_BYTES)) :]
        if len(dropped):
            self._limit = own_keys[dropped[0]]
        for row in rows[dropped].tolist():
            del self.kept[row]


def _middle(crop: Numbers) -> Numbers:
    if max(crop.shape) <= _LONGEST_PX:
        return crop
    top, left = (max(side - _LONGEST_PX, 0) // 2 for side in crop.shape[:2])
    return crop[top : top + _LONGEST_PX, left : left + _LONGEST_PX].copy()
