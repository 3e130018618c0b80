"""Finds a chip's grid in its stitched image, from the lanes without cells between the spots."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.chips.axis import Axis
from cellwarden.counting.chips.grid import Cuts, Grid
from cellwarden.counting.chips.sketch import Sketch
from cellwarden.counting.options import STANDARD, Layout, written
from cellwarden.errors import InputError

_LEAST_PITCH_PX = 16
MOST_OBLONG = 1.8
"""A spot's longer side over its shorter, which allows for a 16:9 camera."""
_View = tuple[Axis, Axis]
_ASSUMED = (
    "Nothing shows on which side of the chip its empty {lines} lie, so the chip was taken to be "
    "in the middle of the image. Check the numbering against the overlay."
)


def find_grid(pixels: Numbers, layout: Layout) -> Grid:
    """The grid with this layout or its transpose, as it lies, or else an `InputError`."""
    spots = layout[0] * layout[1]
    if spots == 1:
        return _even(pixels.shape, layout)
    if not has_room(pixels.shape, layout):
        height, width = pixels.shape
        raise InputError(f"{width}×{height} pixels are too few for a {written(layout)} chip")
    sketch = Sketch(pixels, spots)
    plain, is_blank = None, True
    for view in sketch.views():
        is_blank = False
        grid, plain = _fit(sketch, view, layout), _plain_layout(view)
        if grid and not (plain and plain[0] * plain[1] >= 1.9 * spots):
            return _enlarged(grid, sketch, pixels.shape)
        if plain:
            break
    if not plain or sorted(plain) == sorted(layout):
        for grid in (_even(pixels.shape, way) for way in (layout, layout[::-1])):
            if _is_squarish(grid) and (is_blank or _has_seams(pixels, grid)):
                return grid
        raise InputError(
            f"the image shows no grid of {written(layout)} spots; leave out --chip to count it "
            "as one image, or give the folder if it is one of a chip's spots"
        )
    raise InputError(
        f"the image shows a grid of {written(plain)} spots, not {written(layout)}; "
        f"give --chip {written(plain)}"
    )


def recognise(pixels: Numbers) -> Grid | None:
    """The grid, if the image is beyond doubt a standard chip."""
    shape, spots = pixels.shape, STANDARD[0] * STANDARD[1]
    if not has_room(shape, STANDARD) or not 1.4 < max(shape) / min(shape) < 5.2:
        return None
    sketch = Sketch(pixels, spots)
    for view in sketch.views():
        grid = _fit(sketch, view, STANDARD)
        if grid and _filled(view, grid) > 0.25:
            plain = _plain_layout(view)
            is_finer = plain and plain[0] * plain[1] > spots
            return None if is_finer else _enlarged(grid, sketch, shape)
    return None


def shows(pixels: Numbers, layout: Layout) -> bool:
    """Whether the image is such a chip rather than one spot."""
    sketch = Sketch(pixels, layout[0] * layout[1])
    grids = ((view, _fit(sketch, view, layout)) for view in sketch.views())
    return any(grid and _filled(view, grid) > 0.6 for view, grid in grids)


def has_room(shape: tuple[int, ...], layout: Layout) -> bool:
    pairs = zip(sorted(shape), sorted(layout), strict=True)
    return all(side >= _LEAST_PITCH_PX * count for side, count in pairs)


def _even(shape: tuple[int, ...], layout: Layout) -> Grid:
    return Grid(Cuts.even(layout[0], shape[0]), Cuts.even(layout[1], shape[1]))


def _is_squarish(grid: Grid) -> bool:
    return 1 / MOST_OBLONG < grid.rows.pitch / grid.columns.pitch < MOST_OBLONG


def _fit(sketch: Sketch, view: _View, layout: Layout) -> Grid | None:
    """Whichever way round fills more of its spots."""
    grids = (_fit_as_it_lies(sketch, view, way) for way in dict.fromkeys([layout, layout[::-1]]))
    return max(filter(None, grids), key=lambda grid: _merit(view, grid), default=None)


def _fit_as_it_lies(sketch: Sketch, view: _View, layout: Layout) -> Grid | None:
    fitted = [
        axis.lattice(max(0.7 * axis.span() / count, 4), min(axis.span(), axis.length / (count - 1)))
        if count > 1
        else None
        for axis, count in zip(view, layout, strict=True)
    ]
    pitches = [cuts.pitch for cuts in fitted if cuts]
    choices = []
    for name, axis, count, cuts in zip(("rows", "columns"), view, layout, fitted, strict=True):
        # A lone line of spots has no pitch of its own, so the other direction's is tried too.
        lattices = [
            cuts,
            *(axis.lattice(0.97 * p, 1.03 * p) for p in pitches if not cuts or p != cuts.pitch),
        ]
        widened = (_widened(sketch, axis, c, count, name) for c in lattices if c)
        choices.append(list(filter(None, widened)))
    grids = [
        Grid(rows, columns, notes=notes + more)
        for rows, notes in choices[0]
        for columns, more in choices[1]
    ]
    best = max(filter(_is_squarish, grids), key=lambda g: _merit(view, g), default=None)
    # A scanner's mosaic has no margin, and its own cuts are better than any estimate of them.
    even = _even(sketch.pixels.shape, layout)
    pairs = list(zip(view, (even.rows, even.columns), strict=True))
    if not _is_squarish(even) or not all(axis.is_clean(cuts) for axis, cuts in pairs):
        return best
    if best is None:
        return even
    is_square = abs(even.rows.pitch / even.columns.pitch - 1) < 0.01
    is_as_good = all(
        axis.occupied(cuts) >= axis.occupied(other)
        and axis.crossing(cuts) <= axis.crossing(other) + 0.03
        and (is_square or axis.cost(cuts) < axis.cost(other) + 0.05)
        for (axis, cuts), other in zip(pairs, (best.rows, best.columns), strict=True)
    )
    return even if is_as_good else best


def _widened(
    sketch: Sketch, axis: Axis, cuts: Cuts, count: int, name: str
) -> tuple[Cuts, tuple[str, ...]] | None:
    """The cuts with empty lines added at either end to make `count`, and a note if by guesswork."""
    spare = count - cuts.count
    if spare <= 0:
        return (cuts, ()) if spare == 0 else None
    top, bottom = cuts.place(np.array([0, axis.length]), np.array(axis.breadth / 2))
    firsts = [k for k in range(-spare, 1) if k + 0.25 > top and k + count - 0.25 < bottom]
    if not firsts:
        return None
    glow = (sketch.glow if name == "rows" else sketch.glow.T)[:, ::2]
    along, across = np.indices(glow.shape)
    lines = np.floor(cuts.place(along + 0.5, 2 * across + 0.5)).astype(np.intp) + spare
    seen = (lines >= 0) & (lines < count + spare)
    faint = np.minimum(glow[seen], np.quantile(glow, 0.9))
    sums, pixels = (np.bincount(lines[seen], w, count + spare) for w in (faint, None))
    shares = axis.shares(replace(cuts, count=count + spare, start=cuts.start - spare * cuts.pitch))
    # Rims, the gel's glow, or a few cells tell a line of spots from the margin.
    signs = sums / np.maximum(pixels, 1)
    signs = signs / max(np.median(signs[spare:count]), 1e-9) + 3 * cuts.count * shares
    totals = {k: signs[k + spare : k + spare + count].sum() for k in firsts}
    likely = [k for k in firsts if totals[k] > max(totals.values()) - 0.15]
    first = min(likely, key=lambda k: abs(2 * k + count - top - bottom))
    notes = (_ASSUMED.format(lines=name),) * (len(likely) > 1)
    return replace(cuts, count=count, start=cuts.start + first * cuts.pitch), notes


def _filled(view: _View, grid: Grid) -> float:
    """The share of the spots that hold something."""
    spots = grid.spots_at(view[1].along, view[0].along)
    shares = np.bincount(spots + 1, view[0].weights, np.prod(grid.layout) + 1)[1:]
    return float((shares > 0.05 * (shares @ shares)).mean())


def _merit(view: _View, grid: Grid) -> float:
    return _filled(view, grid) - (view[0].cost(grid.rows) + view[1].cost(grid.columns)) / 2


def _plain_layout(view: _View) -> Layout | None:
    """The layout of whatever full and regular grid the image shows."""
    rows, columns = (axis.lattice(5, max(axis.span(), 5)) for axis in view)
    if not rows or not columns:
        return None
    grid = Grid(rows, columns)
    is_full = view[0].occupied(rows) == rows.count and view[1].occupied(columns) == columns.count
    is_plain = _is_squarish(grid) and is_full and _filled(view, grid) > 0.85
    return grid.layout if is_plain else None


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
    if grid == _even(sketch.pixels.shape, grid.layout):
        grid = _even(shape, grid.layout)
    else:
        rows, columns = (cuts.enlarged(sketch.step) for cuts in (grid.rows, grid.columns))
        grid = replace(grid, rows=rows, columns=columns)
    return replace(grid, overlap_px=max(round(grid.rows.pitch / 64), 6))
