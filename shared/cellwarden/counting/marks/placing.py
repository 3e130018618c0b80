"""Puts marks on their image, and checks that they lie on its cells."""

import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells
from cellwarden.counting.marks.finding import MarkedFile
from cellwarden.errors import InputError
from cellwarden.images import Picture
from cellwarden.images.dot_tables import TABLE_SUFFIXES, read_dot_table
from cellwarden.images.orientation import upright, upright_points

_SMALLEST_CELL_PX = 6
_FEWEST_TO_JUDGE = 4
_SCALES = np.geomspace(0.1, 20, 1000)
_IN_PIXELS = "give x and y in pixels from the top left (in Fiji, remove the scale before measuring)"


def read_marks(marked: MarkedFile, picture: Picture) -> Cells | Numbers:
    """A mask's cells, or dots as N × 2 of x and y, on the upright `picture`."""
    try:
        if marked.kind == "masks":
            return _cells(images.read_labels(marked.marks), picture)
        if marked.marks.suffix.casefold() in TABLE_SUFFIXES:
            return _listed_dots(*read_dot_table(marked.marks), picture)
        dots, shape = images.read_dots(marked.marks)
        turned = [upright_points(dots, way, picture.pixels.shape) for way in _ways(shape, picture)]
        return max(turned, key=lambda each: float(_contrast(each, picture))).astype(np.float32)
    except InputError as error:
        raise InputError(f"in {marked.kind}/{marked.marks.name}, {error}") from error


def _ways(shape: tuple[int, ...], picture: Picture) -> list[int]:
    """The orientations that marks may need: programs show an image upright, or as it is stored."""
    blank, (height, width) = np.broadcast_to(False, shape), picture.pixels.shape
    ways = [
        w for w in sorted({1, picture.orientation}) if upright(blank, w).shape == (height, width)
    ]
    if not ways:
        raise InputError(
            f"the marks span {shape[1]} × {shape[0]} pixels but the image {width} × {height}; "
            "save them at the image's size"
        )
    return ways


def _cells(labels: Numbers, picture: Picture) -> Cells:
    turned = [upright(labels, way) for way in _ways(labels.shape, picture)]
    cells = Cells.from_labels(max(turned, key=lambda t: picture.pixels[t > 0].sum(dtype=float)))
    if np.count_nonzero(labels) < _SMALLEST_CELL_PX * len(cells):
        raise InputError("the marks are too small to be cells' shapes; move dots to dots/")
    return cells


def _listed_dots(dots: Numbers, in_um: bool, picture: Picture) -> Numbers:
    """A table does not say how its image was turned, and Fiji's does not say that it is in µm."""
    if not len(dots):
        return dots.astype(np.float32)
    if in_um and not picture.um_per_px:
        raise InputError("x and y are in µm; give them in pixels, or the pixel size as --um-per-px")
    if in_um and picture.um_per_px:
        dots = dots / picture.um_per_px
    given = _best(dots, picture)
    if picture.um_per_px and not in_um:
        scaled = _best(dots / picture.um_per_px, picture)
        if scaled is not None and _is_far_better(scaled, given, picture, 1):
            return scaled
    swapped = _best(dots[:, ::-1], picture)
    if swapped is not None and _is_far_better(swapped, given, picture, 2):
        raise InputError("the dots lie on the cells only with x and y swapped; check the headings")
    height, width = picture.pixels.shape
    if given is None:
        x, y = dots[_outside(dots, picture).argmax()]
        raise InputError(
            f"the dot at x = {x:g}, y = {y:g} lies outside the image's {width} × {height} pixels; "
            + _IN_PIXELS
        )
    if len(dots) >= _FEWEST_TO_JUDGE:
        rescaled = given[:: len(given) // 100 + 1] * _SCALES[:, None, None]
        rescaled = rescaled[~_outside(rescaled, picture).any(axis=1)]
        if _is_far_better(rescaled[_contrast(rescaled, picture).argmax()], given, picture, 3):
            raise InputError(f"the dots lie on the cells only at another scale; {_IN_PIXELS}")
    return given


def _best(dots: Numbers, picture: Picture) -> Numbers | None:
    """The dots in the orientation that suits the image best, if any keeps them inside it."""
    shape = picture.pixels.shape
    turned = [upright_points(dots, way, shape) for way in sorted({1, picture.orientation})]
    inside = [_clipped(points, picture) for points in turned if not _outside(points, picture).any()]
    return max(inside, key=lambda each: float(_contrast(each, picture)), default=None)


def _outside(dots: Numbers, picture: Picture) -> Numbers:
    """Fiji counts from a pixel's corner, and a click on the very edge is no mistake."""
    return np.asarray(((dots < -1) | (dots > picture.pixels.shape[::-1])).any(axis=-1))


def _is_far_better(other: Numbers, given: Numbers | None, picture: Picture, times: float) -> bool:
    """By more than chance would give: the contrast of N dots thrown at random is about 1/√N."""
    present = 0 if given is None else abs(_contrast(given, picture))
    return bool(_contrast(other, picture) > times * present + 3 / len(other) ** 0.5)


def _contrast(dots: Numbers, picture: Picture) -> Numbers:
    """How much brighter than the image it is under … × N × 2 dots, in its standard deviations."""
    x, y = np.moveaxis(np.rint(_clipped(dots, picture)).astype(int), -1, 0)
    sample = picture.pixels[:: picture.pixels.size // 2**20 + 1].astype(float)
    excess = (picture.pixels[y, x] - sample.mean()).sum(axis=-1) / max(dots.shape[-2], 1)
    return np.asarray(excess / (sample.std() or 1))


def _clipped(dots: Numbers, picture: Picture) -> Numbers:
    return np.asarray(dots.clip(0, np.array(picture.pixels.shape[::-1]) - 1), np.float32)
