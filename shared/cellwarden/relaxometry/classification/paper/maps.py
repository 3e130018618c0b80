"""Maps on one fixed grid, so that a pixel means the same times whatever the protocol."""

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Analysis
from cellwarden.errors import InputError
from cellwarden.learning.contract import UnlikeAnyError
from cellwarden.relaxometry.result import Fit

T1_S = np.geomspace(0.005, 45, 300)
T2_S = np.geomspace(0.003, 45, 300)
"""The grid on which the paper's protocol is fitted."""


def cell_centroids(analysis: Analysis[Fit]) -> Floats:
    """T1 and T2 in seconds of each cell peak's weighted centroid in the map, largest peak first."""
    if not ("t1_s" in analysis.arrays and "t2_s" in analysis.arrays):
        raise InputError("the paper's methods need T1–T2 maps, and this is a single curve")
    centroids = [
        (peak.centroid_t1_s, peak.centroid_t2_s)
        for peak in analysis.result.peaks
        if peak.name == "cell" and peak.centroid_t1_s
    ]
    if not centroids:
        raise UnlikeAnyError("No cell peak was found.")
    return np.array(centroids)


def standard_map(analysis: Analysis[Fit]) -> Numbers:
    """The analysis's map over `T1_S` × `T2_S`, with a sum of 1."""
    amplitude = analysis.arrays["amplitude"]
    rows, columns = (np.flatnonzero(amplitude.any(axis=axis)) for axis in (1, 0))
    first = transfer(bounds(analysis.arrays["t1_s"])[rows], T1_S)
    second = transfer(bounds(analysis.arrays["t2_s"])[columns], T2_S)
    moved = first @ amplitude[np.ix_(rows, columns)] @ second.T / amplitude.sum()
    return np.asarray(moved, np.float32)


def bounds(times_s: Floats) -> Floats:
    """Where each pixel of a logarithmic axis begins and ends."""
    half_step = np.sqrt(times_s[1] / times_s[0])
    return np.outer(times_s, [1 / half_step, half_step])


def transfer(spans_s: Floats, times_s: Floats) -> Floats:
    """Pixels × spans: the share of each span of linear time that lies in each pixel of an axis.

    What lies beyond the axis goes to its end, so that every column sums to 1.
    """
    starts, ends = spans_s.T
    below = ((bounds(times_s)[1:, :1] - starts) / (ends - starts)).clip(0, 1)
    shares: Floats = np.diff(below, axis=0, prepend=0, append=1)
    return shares
