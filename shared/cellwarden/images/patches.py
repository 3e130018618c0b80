"""Connected pieces of a drawn image."""

import cv2
import numpy as np
from scipy.sparse import coo_array, csgraph

from cellwarden.arrays import Numbers


def pieces(inside: Numbers, connectivity: int) -> Numbers:
    """A label for each connected piece of a two-valued image."""
    return cv2.connectedComponents(inside.astype(np.uint8), connectivity=connectivity)[1]


def patches(values: Numbers) -> Numbers:
    """A label for each patch of one value above 0.

    Slivers with no 2 × 2 pixels in them are left out: soft brushes leave those around a cell.
    """
    starts = np.ones(values.shape, bool)
    starts[:, 1:] = values[:, 1:] != values[:, :-1]
    runs = starts.cumsum(dtype=np.int32).reshape(values.shape)
    as_above = (values[1:] == values[:-1]) & (values[1:] > 0)
    # Two runs that overlap do so at the start of one of them.
    meet = as_above & (starts[1:] | starts[:-1])
    links = coo_array(
        (np.ones(np.count_nonzero(meet), bool), (runs[1:][meet], runs[:-1][meet])),
        shape=(int(runs[-1, -1]) + 1,) * 2,
    )
    count, patch_of_run = csgraph.connected_components(links, directed=False)
    solid = np.zeros(count, bool)
    solid[patch_of_run[runs[1:, 1:][as_above[:, 1:] & as_above[:, :-1] & ~starts[1:, 1:]]]] = True
    labels: Numbers = (solid.cumsum(dtype=np.int32) * solid)[patch_of_run][runs]
    return labels
