"""From pixels to cells: measure their size, bring them to the working scale, and find each."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting import maps, preparation, quality
from cellwarden.counting.cells import Cells
from cellwarden.counting.preparation import Levels, scale_for
from cellwarden.errors import InputError
from cellwarden.images.tiles import tiles
from cellwarden.learning.runtime import Session
from cellwarden.threads import cores

SHIPPED = Path(__file__).parent / "shipped" / "model.onnx"
THRESHOLD = 0.4
"""The least score of a cell."""
SMALLEST_PX = 3.5

_MARGIN_PX = 64
_FIRST_SCALES = (0.5, 1, 0.125)
_MEASURED_WELL_PX, _COUNTED_WELL_PX = (4.5, 36), (9.5, 25)
_WINDOW_PX, _WINDOWS, _SPOTS_SAMPLED = 256, 4, 16
_LARGE_PX = 2048
_SHARED_ERROR = 0.08
"""As a standard deviation. Real images err by this much; simulated ones by far less."""


@dataclass(frozen=True)
class Counted:
    cells: Cells
    interval: tuple[int, int]
    """95%, from the scores of the doubtful cells and an error that all of an image's share."""
    diameter_px: float | None
    """The median, or None if there are no cells."""
    flags: tuple[quality.Flag, ...]


class Counter:
    """Counts bright cells on a dark ground, in 2-D arrays of any type and any grey scale."""

    def __init__(self, onnx: bytes | None = None, *, tile_px: int = 768) -> None:
        """With no `onnx`, the shipped model counts. `tile_px` bounds the memory."""
        self._onnx = onnx or SHIPPED.read_bytes()
        self._tile_px = max(tile_px // maps.STEP, 1) * maps.STEP
        self._session = Session(self._onnx, threads=cores())
        notes = self._session.notes
        known = [scale_for(float(notes["diameter_px"]))] if "diameter_px" in notes else []
        self._first_scales = (*known, *_FIRST_SCALES)

    def count(
        self, pixels: Numbers, *, diameter_px: float | None = None, ceiling: float | None = None
    ) -> Counted:
        """`ceiling` is the value at which the sensor clips, where that is known."""
        pixels, back = preparation.in_standard_pose(_checked(pixels))
        size_px = diameter_px or self.measure([pixels])
        found = self.candidates(pixels, size_px)
        if size_px and not diameter_px and len(sure := found[found.scores > THRESHOLD]):
            measured_px = max(float(np.median(sure.diameters_px)), SMALLEST_PX)
            if not _COUNTED_WELL_PX[0] <= measured_px * scale_for(size_px) <= _COUNTED_WELL_PX[1]:
                found = self.candidates(pixels, measured_px)
        return self._counted(pixels, found, ceiling, back)

    def count_alike(
        self,
        images: Sequence[Numbers],
        *,
        diameter_px: float | None = None,
        ceiling: float | None = None,
    ) -> Iterator[Counted]:
        """The spots of one chip. The full ones show an empty one what a cell would look like."""
        picks = np.unique(np.linspace(0, len(images) - 1, _SPOTS_SAMPLED).astype(int))
        sample = [_checked(images[index]) for index in picks[: len(images)]]
        size_px = diameter_px or self.measure(sample)
        # On a chip that is nearly empty, the sample may have missed every cell.
        if size_px is None:
            yield from (self.count(image, ceiling=ceiling) for image in images)
            return
        spans = [Levels.of(preparation.resized(s, scale_for(size_px))).span for s in sample]
        least_span = float(np.quantile(spans, 0.9))
        session = self._narrow_session

        def count(index: int) -> Counted:
            pixels, back = preparation.in_standard_pose(_checked(images[index]))
            found = self.candidates(pixels, size_px, least_span=least_span, session=session)
            return self._counted(pixels, found, ceiling, back)

        with ThreadPoolExecutor(cores()) as pool:
            yield from pool.map(count, range(len(images)))

    def measure(self, images: Sequence[Numbers]) -> float | None:
        """The usual diameter of the cells in pixels, or None if none shows at any scale."""
        for scale in self._first_scales:
            size_px = None
            for _ in range(3):
                seen = [self._maps(w) for w in _fullest_windows(images, scale)]
                if (seen_px := maps.usual_diameter_px(seen)) is None:
                    break
                size_px = max(seen_px / scale, SMALLEST_PX)
                if _MEASURED_WELL_PX[0] <= seen_px <= _MEASURED_WELL_PX[1]:
                    break
                scale = min(scale_for(size_px), 2)
            if size_px:
                return size_px
        return None

    def candidates(
        self,
        pixels: Numbers,
        diameter_px: float | None,
        *,
        least_span: float = 0,
        session: Session | None = None,
    ) -> Cells:
        """Everything that might be a cell of about this size, with the chance that it is."""
        if diameter_px is None:
            return Cells.joined([])
        image = preparation.working_image(pixels, scale_for(diameter_px), least_span)
        found = self._by_tile(image, lambda seen, _: maps.candidates(seen), session)
        found = maps.distinct(found).mapped(preparation.rescaling(image.shape, pixels.shape))
        return replace(found, centres=np.clip(found.centres, 0, np.subtract(pixels.shape[::-1], 1)))

    def outlined(self, pixels: Numbers, dots: Numbers) -> Cells:
        """The cells under some dots (x, y), whether or not the model would have found them."""

        def at(scale: float) -> Cells:
            image = preparation.working_image(pixels, scale)
            affine = preparation.rescaling(pixels.shape, image.shape)
            centres = dots @ affine[:, :2] + affine[:, 2]
            cells = self._by_tile(image, lambda seen, corner: maps.at(seen, centres - corner))
            return cells.mapped(preparation.rescaling(image.shape, pixels.shape))

        if not len(dots):
            return Cells.joined([])
        cells = at(self._first_scales[0])
        for _ in range(2):
            cells = at(scale_for(max(float(np.median(cells.diameters_px)), SMALLEST_PX)))
        return cells

    def _by_tile(
        self,
        image: Numbers,
        read: Callable[[Numbers, Numbers], Cells],
        session: Session | None = None,
    ) -> Cells:
        """`read` is given a tile's maps and its top left corner. A cell belongs to one tile."""
        parts = []
        for tile in tiles(image.shape, self._tile_px, _MARGIN_PX, maps.STEP):
            corner, (rows, columns) = np.array([part.start for part in tile.seen[::-1]]), tile.own
            found = read(self._maps(image[tile.seen], session), corner).moved(*corner)
            # A centre may fall just into the padding.
            x, y = np.clip(np.rint(found.centres), 0, np.subtract(image.shape[::-1], 1)).T
            own = (columns.start <= x) & (x < columns.stop) & (rows.start <= y) & (y < rows.stop)
            parts.append(found[own])
        return Cells.joined(parts)

    @cached_property
    def _narrow_session(self) -> Session:
        """Images side by side, on a thread each, are quicker than each on every thread."""
        return Session(self._onnx) if cores() > 1 else self._session

    def _maps(self, levelled: Numbers, session: Session | None = None) -> Numbers:
        inputs = preparation.as_input(levelled)[None]
        outputs: Numbers = (session or self._session).run("logits", inputs, np.float32)[0]
        return outputs

    def _counted(
        self, pixels: Numbers, found: Cells, ceiling: float | None, back: Numbers
    ) -> Counted:
        cells = found[found.scores > THRESHOLD]
        variance = float(np.sum(found.scores * (1 - found.scores)))
        reach = round(1.96 * math.sqrt(variance + (_SHARED_ERROR * len(cells)) ** 2))
        upright = cells.mapped(back)
        return Counted(
            upright[np.lexsort(upright.centres.T)],
            (max(len(cells) - reach, 0), len(cells) + reach),
            float(np.median(cells.diameters_px)) if len(cells) else None,
            quality.flags(pixels, cells, ceiling),
        )


def _checked(pixels: Numbers) -> Numbers:
    pixels = np.asarray(pixels)
    if pixels.ndim != 2 or not pixels.size:
        raise InputError(f"an image to count needs rows and columns, not the shape {pixels.shape}")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("the image holds values that are not finite")
    return pixels


def _liveliest_parts(image: Numbers) -> list[Numbers]:
    """All of an ordinary image, and enough of a large one to measure its cells."""
    parts = [image[tile.own] for tile in tiles(image.shape, _LARGE_PX, 0)]
    return sorted(parts, key=lambda part: -part[::4, ::4].std())[:_WINDOWS]


def _fullest_windows(images: Sequence[Numbers], scale: float) -> list[Numbers]:
    """A few levelled parts of the images at this scale: those with the most light."""
    parts = [part for image in images for part in _liveliest_parts(image)]
    scaled = [preparation.resized(part, scale) for part in parts]
    levels = [Levels.of(image) for image in scaled]
    span = max(level.span for level in levels)
    windows = []
    for image, level in zip(scaled, levels, strict=True):
        replace(level, span=max(level.span, 0.6 * span)).applied(image)
        windows += [image[tile.own] for tile in tiles(image.shape, _WINDOW_PX, 0)]
    if len(windows) > _WINDOWS:
        windows.sort(key=lambda window: -np.count_nonzero(window > 0.5))
    return windows[:_WINDOWS]
