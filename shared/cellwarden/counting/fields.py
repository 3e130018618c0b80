"""The parts of a measurement that a user looks at one at a time, and how an analysis stores them.

A field is a chip's spot, a whole small image, or a part of a large one. The spots of a folder are
laid side by side, so that every measurement is one plane with boxes on it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Source
from cellwarden.counting.cells import Cells
from cellwarden.counting.result import Count
from cellwarden.counting.wording import file_name
from cellwarden.images.display import decoded, encoded
from cellwarden.images.options import ImageOptions

_OVERVIEW_PX = 2432
_LONGEST_PX = 1024
_STORED_PIXELS = 160e6
"""In all of an analysis's pictures, which holds a 532-spot chip at its own size."""


@dataclass(frozen=True)
class Field:
    name: str
    left_px: int
    top_px: int
    width_px: int
    height_px: int
    cells: Cells
    """In the field's own pixels."""
    stored: Callable[[], Numbers]
    """The bytes of its JPEG, which may have been shrunk."""

    @property
    def dots(self) -> Numbers:
        return self.cells.centres

    @property
    def outlines(self) -> Numbers:
        return self.cells.outlines

    def grey(self) -> Numbers:
        return cv2.resize(decoded(self.stored()), (self.width_px, self.height_px))

    def picture(self) -> bytes:
        """A JPEG of the field's own size."""
        is_whole = decoded(self.stored()).shape == (self.height_px, self.width_px)
        return (self.stored() if is_whole else encoded(self.grey())).tobytes()


def fields(analysis: Analysis[Count]) -> list[Field]:
    arrays, found = analysis.arrays, cells(analysis)
    pictures = cache(lambda: np.split(arrays["pictures"], arrays["picture_ends"]))
    rows = np.split(np.arange(len(found)), arrays["cell_ends"])

    def field(index: int, name: str, left: int, top: int, right: int, bottom: int) -> Field:
        own = found[rows[index]].moved(-left, -top)
        return Field(name, left, top, right - left, bottom - top, own, lambda: pictures()[index])

    places = zip(arrays["names"].tolist(), arrays["boxes"].tolist(), strict=True)
    return [field(index, name, *box) for index, (name, box) in enumerate(places)]


def cells(analysis: Analysis[Count]) -> Cells:
    """All of them, field by field, in the pixels of the whole plane."""
    centres, reach, scores = (analysis.arrays[key] for key in ("centres", "reach", "scores"))
    return Cells(centres, centres[:, None] + reach, scores.astype(np.float32))


def field_pixels(
    source: Source, options: ImageOptions, analysis: Analysis[Count], names: Sequence[str]
) -> list[Numbers]:
    """The raw pixels of these fields."""
    if files := {spot.name: spot.file for spot in analysis.result.spots if spot.file}:
        paths = {file_name(file): file for file in source.files}
        return [images.read_image(paths[files[name]], options).pixels for name in names]
    pixels = images.read_image(source.path, options).pixels
    boxes = dict(zip(analysis.arrays["names"].tolist(), analysis.arrays["boxes"], strict=True))
    return [cut(pixels, boxes[name]) for name in names]


def cut(pixels: Numbers, box: Iterable[int]) -> Numbers:
    left, top, right, bottom = box
    return pixels[top:bottom, left:right]


def pack(
    shape: tuple[int, ...],
    names: Sequence[str],
    boxes: Numbers,
    pixels: Sequence[Numbers],
    found: Sequence[Cells],
) -> dict[str, Numbers]:
    """An analysis's arrays, from each field's box, raw pixels, and cells in the plane's pixels."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    shrink = min(1, _LONGEST_PX / sizes.max(), (_STORED_PIXELS / sizes.prod(axis=1).sum()) ** 0.5)
    scale = min(1, _OVERVIEW_PX / max(shape))
    overview = np.zeros([max(round(side * scale), 1) for side in shape], np.uint8)
    shown = _contrast(pixels, boxes, found)
    pictures = []
    for box, size, raw in zip(boxes, sizes, pixels, strict=True):
        grey = shown(raw)
        pictures.append(encoded(_resized(grey, np.maximum(np.rint(size * shrink), 1))))
        if (place := cut(overview, np.rint(box * scale).astype(int))).size:
            place[:] = _resized(grey, place.shape[::-1])
    joined = Cells.joined(found)
    return {
        "shape": np.array(shape),
        "overview": encoded(overview, 90),
        "names": np.array(names),
        "boxes": boxes,
        "pictures": np.concatenate(pictures),
        "picture_ends": np.cumsum([len(picture) for picture in pictures]),
        "cell_ends": np.cumsum([len(own) for own in found]),
        "centres": joined.centres.astype(np.float32),
        "reach": (joined.outlines - joined.centres[:, None]).astype(np.float16),
        "scores": joined.scores.astype(np.float16),
    }


def _contrast(
    pixels: Sequence[Numbers], boxes: Numbers, found: Sequence[Cells]
) -> Callable[[Numbers], Numbers]:
    """One stretch for all fields, with white set by the cells, so that an empty one looks empty."""
    grounds, middles = [], []
    for index in np.argsort([len(cells) for cells in found])[:: -(len(found) // 16 + 1)].tolist():
        raw = pixels[index]
        x, y = np.rint(found[index].centres - boxes[index, :2]).astype(int).T
        grounds.append(raw[::7, ::7].ravel())
        middles.append(raw[y.clip(0, len(raw) - 1), x.clip(0, raw.shape[1] - 1)])
    black, high = np.quantile(np.concatenate(grounds).astype(np.float64), (0.02, 0.9))
    lit = np.concatenate(middles).astype(np.float64)
    span = (np.quantile(lit, 0.98) - black if len(lit) else 0) or 10 * (high - black) or 1
    # A gamma lifts the dim cells, which are the ones that a user must judge.
    gamma = np.rint(255 * np.linspace(0, 1, 256) ** 0.75).astype(np.uint8)

    def shown(raw: Numbers) -> Numbers:
        stretched = np.subtract(raw, black, dtype=np.float32) * np.float32(255 / abs(span))
        return cv2.LUT(stretched.clip(0, 255).astype(np.uint8), gamma)

    return shown


def _resized(grey: Numbers, size: Iterable[float]) -> Numbers:
    return cv2.resize(grey, [int(side) for side in size], interpolation=cv2.INTER_AREA)
