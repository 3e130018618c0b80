"""The two methods that the paper compares its U-Net with. Neither has anything to tune."""

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from cellwarden.arrays import Numbers

SMALLEST_PX = 10
_BLUR_PX = 1
_LEAST_SPACING_PX = 3
_EIGHT_NEIGHBOURS = np.ones((3, 3))


def contours(pixels: Numbers) -> Numbers:
    """A label image of what lies inside each outer contour of Otsu's foreground."""
    blurred = ndimage.gaussian_filter(pixels.astype(np.float32), _BLUR_PX)
    grey = ((blurred - blurred.min()) / (np.ptp(blurred) or 1) * 255).astype(np.uint8)
    _, bright = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    regions, _ = ndimage.label(ndimage.binary_fill_holes(bright), _EIGHT_NEIGHBOURS)
    return without_small(regions, SMALLEST_PX)


def watershed(pixels: Numbers) -> Numbers:
    """A label image of the foreground, cut between the peaks of its distance from the edge."""
    regions = contours(pixels)
    if not regions.any():
        return regions
    depth_px = ndimage.distance_transform_edt(regions)
    boxes = ndimage.find_objects(regions)
    insides = [regions[box] == value for value, box in enumerate(boxes, 1)]
    radii_px = [depth_px[box][inside].max() for box, inside in zip(boxes, insides, strict=True)]
    spacing_px = max(_LEAST_SPACING_PX, round(float(np.median(radii_px))))
    smooth_px = ndimage.gaussian_filter(depth_px, _BLUR_PX)
    markers = np.zeros(regions.shape, bool)
    for box, inside in zip(boxes, insides, strict=True):
        markers[box] |= _peaks(np.where(inside, smooth_px[box], 0), spacing_px)
    return _flooded(depth_px, markers)


def without_small(labels: Numbers, smallest_px: int) -> Numbers:
    """The regions of at least that area, numbered from 1."""
    kept = np.bincount(labels.ravel()) >= smallest_px
    kept[0] = False
    renumbered: Numbers = (np.cumsum(kept) * kept).astype(np.int32)[labels]
    return renumbered


def _peaks(height: Numbers, spacing_px: int) -> Numbers:
    """Pixels with none higher within `spacing_px`. Of near ones that tie, the first is kept."""
    highest = ndimage.maximum_filter(height, 2 * spacing_px + 1, mode="nearest")
    peaks = np.zeros(height.shape, bool)
    near = spacing_px - 1
    for y, x in np.argwhere((height == highest) & (height > 0)):
        around = peaks[max(y - near, 0) : y + near + 1, max(x - near, 0) : x + near + 1]
        peaks[y, x] = not around.any()
    return peaks


def _flooded(depth: Numbers, markers: Numbers) -> Numbers:
    """Gives each pixel of positive depth to the marker whose rising water reaches it first.

    Those basins are the trees of a minimum spanning forest that is rooted in the markers.
    OpenCV's watershed follows colour differences instead, and leaves lines between basins.
    """
    inside = depth > 0
    # Node 0 is the source of the water, and also stands for every pixel outside.
    nodes = np.cumsum(inside, dtype=np.int32).reshape(depth.shape) * inside
    pairs = np.concatenate(
        [
            np.stack([nodes[:, :-1].ravel(), nodes[:, 1:].ravel()]),
            np.stack([nodes[:-1].ravel(), nodes[1:].ravel()]),
        ],
        axis=1,
    )
    pairs = pairs[:, pairs.all(axis=0)]
    heights = depth.max() + 2 - depth[inside][pairs - 1]
    # The small term sends a pixel down its steepest slope when several are open to it.
    costs = heights.max(axis=0) + 1e-6 * heights.min(axis=0)
    seeds = nodes[markers]
    ends = np.concatenate([pairs, np.stack([np.zeros_like(seeds), seeds])], axis=1)
    graph = sparse.csr_array(
        (np.concatenate([costs, np.ones(len(seeds))]), (ends[0], ends[1])),
        shape=(inside.sum() + 1,) * 2,
    )
    count, basins = csgraph.connected_components(csgraph.minimum_spanning_tree(graph)[1:, 1:])
    values = np.zeros(count, np.int32)
    values[basins[seeds - 1]] = np.arange(1, len(seeds) + 1)
    labels = np.zeros(depth.shape, np.int32)
    labels[inside] = values[basins]
    return labels
