"""Fits a grid of a given layout to the cells of an image."""

from dataclasses import replace
from itertools import product

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.chips.axis import Axis
from cellwarden.counting.chips.grid import Cuts, Grid
from cellwarden.counting.chips.view import View
from cellwarden.counting.options import Layout

_ASSUMED = (
    "Nothing shows on which side of the chip its empty {lines} lie, so the chip was taken to be "
    "in the middle of the image. Check the numbering against the overlay."
)
_Noted = tuple[Cuts, tuple[str, ...]]


def fit(view: View, glow: Numbers, layout: Layout) -> Grid | None:
    """Whichever way round suits better. `glow` is the sketch's."""
    grids = (_as_it_lies(view, glow, way) for way in dict.fromkeys([layout, layout[::-1]]))
    return max(filter(None, grids), key=view.merit, default=None)


def _as_it_lies(view: View, glow: Numbers, layout: Layout) -> Grid | None:
    rows, columns = _lattice(view.rows, layout[0]), _lattice(view.columns, layout[1])
    choices = product(
        _choices(view.rows, rows, columns, layout[0], glow, "rows"),
        _choices(view.columns, columns, rows, layout[1], glow.T, "columns"),
    )
    grids = (Grid(down, across, notes=notes + more) for (down, notes), (across, more) in choices)
    sound = (grid for grid in grids if grid.is_squarish and view.convinces(grid))
    best = max(sound, key=view.merit, default=None)
    if best:
        down, across = (axis.polished(cuts) for axis, cuts in view.paired(best))
        best = replace(best, rows=down, columns=across)

    # A scanner's mosaic has no margin, and its own cuts are better than any estimate of them.
    even = Grid.even(glow.shape, layout)
    is_square = abs(even.rows.pitch / even.columns.pitch - 1) < 0.01
    is_clean = all(axis.is_clean(cuts) for axis, cuts in view.paired(even))
    if not (is_clean and (is_square or (even.is_squarish and view.convinces(even)))):
        return best
    is_as_good = not best or all(
        axis.occupied(cuts) >= axis.occupied(other)
        and axis.crossing(cuts) <= axis.crossing(other) + 0.03
        and (is_square or axis.cost(cuts) < axis.cost(other) + 0.05)
        for (axis, cuts), other in zip(view.paired(even), (best.rows, best.columns), strict=True)
    )
    return even if is_as_good else best


def _lattice(axis: Axis, count: int) -> Cuts | None:
    if count == 1:
        return None
    span = axis.span()
    return axis.lattice(max(0.7 * span / count, 4), min(span, axis.length / (count - 1)))


def _choices(
    axis: Axis, own: Cuts | None, other: Cuts | None, count: int, glow: Numbers, name: str
) -> list[_Noted]:
    lattices = [own, other and axis.lattice_like(other), count == 1 and Cuts.even(1, axis.length)]
    return list(filter(None, (_widened(axis, c, count, glow, name) for c in lattices if c)))


def _widened(axis: Axis, cuts: Cuts, count: int, glow: Numbers, name: str) -> _Noted | None:
    """The cuts with empty lines added at either end to make `count`, and a note if by guesswork."""
    spare = count - cuts.count
    if spare <= 0:
        return (cuts, ()) if spare == 0 else None
    ends = np.quantile(axis.across, [0.02, 0.98])
    top, bottom = cuts.place(ends * 0, ends).max(), cuts.place(ends * 0 + axis.length, ends).min()
    firsts = [k for k in range(-spare, 1) if k + 0.25 > top and k + count - 0.25 < bottom]
    if not firsts:
        return None
    # A few cells, a rim or the gel's glow tell a line of spots from the margin.
    wide = replace(cuts, count=count + spare, start=cuts.start - spare * cuts.pitch)
    faint = np.minimum(glow[:, ::2], np.quantile(glow[::3, ::3], 0.9))
    along, across = (index + 0.5 for index in np.mgrid[: len(faint), : faint.shape[1]])
    places, bins = wide.place(along, 2 * across), (wide.count, (0, wide.count))
    signs = np.histogram(places, *bins, weights=faint)[0] / np.histogram(places, *bins)[0].clip(1)
    signs = signs / max(np.median(signs[spare:count]), 1e-9) + 3 * cuts.count * axis.shares(wide)
    totals = {k: signs[k + spare : k + spare + count].sum() for k in firsts}
    likely = [k for k in firsts if totals[k] > max(totals.values()) - 0.15]
    first = min(likely, key=lambda k: abs(2 * k + count - top - bottom))
    notes = (_ASSUMED.format(lines=name),) * (len(likely) > 1)
    return replace(cuts, count=count, start=cuts.start + first * cuts.pitch), notes
