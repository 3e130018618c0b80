"""The size filter, which separates debris, cells and aggregates."""

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.card import FlowCard
from cellwarden.flow.options import USUAL_CELLS_UM, Options, Range

DEBRIS, CELL, AGGREGATE = range(3)
NAMES = ("debris", "cell", "aggregate")
_ANY_SIZE: Range = (0, 10_000)
_EDGE = 1.1
"""A particle within this factor of a limit lies at its edge."""


def cell_range(options: Options, card: FlowCard | None, um_per_px: float | None) -> Range | None:
    """The user's limits, or else the model's, or else the usual ones. None filters nothing."""
    is_asked = options.min_um is not None or options.max_um is not None
    if um_per_px is None:
        if is_asked:
            raise InputError("a size filter needs the pixel size; give it with --um-per-px")
        return None
    own = card.cell_range_um if card else USUAL_CELLS_UM
    if not is_asked:
        return own
    low, high = own or _ANY_SIZE
    low, high = low if options.min_um is None else options.min_um, options.max_um or high
    if low >= high:
        raise InputError(
            f"no cell can be from {low:g} to {high:g} µm wide; give both --min-um and --max-um"
        )
    return low, high


def kinds(diameters_um: Numbers, cells_um: Range | None) -> Numbers:
    low, high = cells_um or (-np.inf, np.inf)
    # In the precision in which diameters are kept, so that every reading of them agrees.
    sizes = diameters_um.astype(np.float32)
    return (CELL - (sizes < low) + (sizes > high)).astype(np.int8)


def cut_through(diameters_um: Numbers, cells_um: Range) -> list[str]:
    """The options whose limits lie in a peak of the sizes, and not beside it."""
    cells = np.count_nonzero(kinds(diameters_um, cells_um) == CELL)
    return [
        f"--{name}-um {limit:g}"
        for name, limit in zip(("min", "max"), cells_um, strict=True)
        if np.count_nonzero((limit / _EDGE < diameters_um) & (diameters_um < limit * _EDGE))
        > max(0.2 * cells, 10)
    ]
