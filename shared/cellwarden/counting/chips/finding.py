"""Finds a chip's grid in its stitched image, from the lanes without cells between the spots."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.chips.fitting import fit
from cellwarden.counting.chips.grid import Grid
from cellwarden.counting.chips.sketch import Sketch
from cellwarden.counting.chips.view import View
from cellwarden.counting.options import STANDARD, Layout, written
from cellwarden.errors import InputError

_LEAST_PITCH_PX = 16


def find_grid(pixels: Numbers, layout: Layout) -> Grid:
    """The grid with this layout or its transpose, as it lies, or else an `InputError`."""
    if layout == (1, 1):
        return Grid.even(pixels.shape, layout)
    remedy = "leave out --chip to count it as one image, or give the folder of a chip's spots"
    if not has_room(pixels.shape, layout):
        size = "×".join(map(str, pixels.shape[::-1]))
        raise InputError(f"{size} pixels are too few for a {written(layout)} chip; {remedy}")
    sketch = Sketch(pixels, layout[0] * layout[1])
    if fits := list(_fits(sketch, layout)):
        _, grid = max(fits, key=lambda pair: pair[0].merit(pair[1]))
        return _enlarged(grid, sketch, pixels.shape)
    plain = next((view.plain.layout for view in sketch.views if view.plain), None)
    if plain and sorted(plain) != sorted(layout):
        raise InputError(
            f"the image shows a grid of {written(plain)} spots, not {written(layout)}; "
            f"give --chip {written(plain)}"
        )
    evens = [Grid.even(pixels.shape, way) for way in (layout, layout[::-1])]
    for grid in sorted(evens, key=lambda grid: grid.oblong):
        if grid.is_squarish and (not sketch.views or _has_seams(pixels, grid)):
            return grid
    raise InputError(f"the image shows no grid of {written(layout)} spots; {remedy}")


def recognise(pixels: Numbers) -> Grid | None:
    """The grid, if the image is beyond doubt a standard chip."""
    shape = pixels.shape
    if not has_room(shape, STANDARD) or not 1.4 < max(shape) / min(shape) < 5.2:
        return None
    sketch = Sketch(pixels, STANDARD[0] * STANDARD[1])
    fits = [(v, g) for v, g in _fits(sketch, STANDARD) if v.filled(g) > 0.2 and v.convinces(g)]
    if not fits:
        return None
    return _enlarged(max(fits, key=lambda pair: pair[0].merit(pair[1]))[1], sketch, shape)


def shows(pixels: Numbers, layout: Layout) -> bool:
    """Whether the image is such a chip rather than one spot."""
    if layout == (1, 1):
        return False
    fits = _fits(Sketch(pixels, layout[0] * layout[1]), layout)
    return any(view.convinces(grid) for view, grid in fits)


def has_room(shape: tuple[int, ...], layout: Layout) -> bool:
    pairs = zip(sorted(shape), sorted(layout), strict=True)
    return all(side >= _LEAST_PITCH_PX * count for side, count in pairs)


def _fits(sketch: Sketch, layout: Layout) -> Iterator[tuple[View, Grid]]:
    for view in sketch.views:
        if (grid := fit(view, sketch.glow, layout)) and not view.contradicts(grid):
            yield view, grid


def _has_seams(pixels: Numbers, grid: Grid) -> bool:
    """Whether the image jumps at the cuts, as where separate pictures were set side by side."""
    for image, cuts in ((pixels, grid.rows), (pixels.T, grid.columns)):
        if cuts.count > 1:
            at = np.rint(cuts.pitch * np.arange(1, cuts.count)).astype(np.intp)
            near = image[at[:, None] + np.arange(-7, 7)].astype(np.float32)
            steps = (np.diff(near, axis=1) ** 2).mean(axis=(0, 2))
            if not steps[6] > 2.5 * np.delete(steps, 6).mean():
                return False
    return True


def _enlarged(grid: Grid, sketch: Sketch, shape: tuple[int, ...]) -> Grid:
    if grid == Grid.even(sketch.pixels.shape, grid.layout):
        grid = Grid.even(shape, grid.layout)
    else:
        rows, columns = (cuts.enlarged(sketch.step) for cuts in (grid.rows, grid.columns))
        grid = replace(grid, rows=rows, columns=columns)
    return replace(grid, overlap_px=max(round(grid.rows.pitch / 64), 6))
