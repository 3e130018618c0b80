"""From a series of frames to its particles, without those that stay in place."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.readers.frames.ground import Relief, relief
from cellwarden.flow.readers.frames.spots import Spot, find_spots
from cellwarden.flow.readers.run import Particle

_FEWEST, _MOST, _MOST_PIXELS = 5, 15, 12_000_000
"""Frames in one median."""
_BAND_ROWS = 32
_SMALLEST_CROP_PX, _MARGIN_PX = 32, 5
_SAME_PLACE_PX, _SAME_SIZE = 1.5, 0.15


class _Frame(NamedTuple):
    name: str
    pixels: Numbers
    relief: Relief


class Cutter:
    """For one pass over one run."""

    def __init__(self, um_per_px: float | None) -> None:
        self._um_per_px = um_per_px
        self._pattern = np.zeros((0, 0), np.float32)
        self._before = np.empty((0, 3))
        self._cut = self._repeated = self._stuck = 0

    def particles(self, images: Iterable[tuple[str, Numbers]]) -> Iterator[Particle]:
        waiting: list[_Frame] = []
        for name, pixels in images:
            frame = _Frame(name, pixels, relief(pixels, self._um_per_px))
            size = frame.relief.heights.size
            if waiting and (
                waiting[0].pixels.shape != pixels.shape
                or len(waiting) >= min(_MOST, max(_FEWEST, _MOST_PIXELS // size))
            ):
                yield from self._together(waiting)
                waiting = []
            waiting.append(frame)
        yield from self._together(waiting)

    def notes(self) -> Iterator[str]:
        if self._cut:
            yield f"Left out, as cut by a frame's edge: {_particles(self._cut)}."
        if self._stuck:
            yield f"Left out, as dirt or stuck in place in most frames: {_particles(self._stuck)}."
        if self._repeated:
            yield f"Left out, as unmoved since the frame before: {_particles(self._repeated)}."

    def _together(self, frames: Sequence[_Frame]) -> Iterator[Particle]:
        """Too few frames for a median make do with the last one."""
        if len(frames) >= _FEWEST:
            self._pattern = _median([frame.relief.heights for frame in frames])
            stuck = find_spots(np.abs(self._pattern), frames[0].relief.floor)
            self._stuck = max(self._stuck, sum(not spot.cut for spot in stuck))
        for frame in frames:
            yield from self._in_frame(frame)

    def _in_frame(self, frame: _Frame) -> Iterator[Particle]:
        heights = frame.relief.heights
        contrast = np.abs(heights)
        if self._pattern.shape == heights.shape:
            # The lesser of the two, so that no ghost is left where the pattern is absent.
            np.minimum(contrast, np.abs(heights - self._pattern), out=contrast)
        found = list(find_spots(contrast, frame.relief.floor))
        whole = sorted((spot for spot in found if not spot.cut), key=lambda spot: (spot.y, spot.x))
        moved = [spot for spot in whole if not self._was_there(spot)]
        self._cut += len(found) - len(whole)
        self._repeated += len(whole) - len(moved)
        self._before = np.array([spot[:3] for spot in whole]).reshape(-1, 3)
        for spot in moved:
            yield Particle(
                f"{frame.name} at {int(spot.x)}, {int(spot.y)}",
                _crop(frame.pixels, spot),
                spot.diameter_px * (self._um_per_px or math.nan),
            )

    def _was_there(self, spot: Spot) -> bool:
        # The last frame's spots are sorted by row.
        rows = self._before[:, 1].searchsorted((spot.y - _SAME_PLACE_PX, spot.y + _SAME_PLACE_PX))
        return any(
            abs(x - spot.x) < _SAME_PLACE_PX and abs(size / spot.diameter_px - 1) < _SAME_SIZE
            for x, _, size in self._before[slice(*rows)].tolist()
        )


def _median(planes: Sequence[Numbers]) -> Numbers:
    median = np.empty_like(planes[0])
    for top in range(0, len(median), _BAND_ROWS):
        band = np.s_[top : top + _BAND_ROWS]
        ranked = np.sort(np.stack([plane[band] for plane in planes], axis=-1))
        median[band] = ranked[..., len(planes) // 2]
    return median


def _crop(pixels: Numbers, spot: Spot) -> Numbers:
    """A square with the particle in its middle, filled with its rim's value beyond the frame."""
    half = max(_SMALLEST_CROP_PX // 2, math.ceil(spot.extent_px / 2) + _MARGIN_PX)
    top, left = int(spot.y) - half, int(spot.x) - half
    part = pixels[max(top, 0) : top + 2 * half, max(left, 0) : left + 2 * half]
    if part.shape[:2] == (2 * half, 2 * half):
        return part.copy()
    rim = np.concatenate((part[0], part[-1], part[:, 0], part[:, -1]))
    crop = np.full((2 * half, 2 * half, *pixels.shape[2:]), np.median(rim, axis=0), pixels.dtype)
    crop[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return crop


def _particles(count: int) -> str:
    return f"{count:,} particle{'s' * (count > 1)}"
