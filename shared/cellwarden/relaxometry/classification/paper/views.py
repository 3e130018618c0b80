"""The inputs of the paper's classifiers. Inference uses these, so they need no torch or sklearn."""

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis
from cellwarden.learning.classifier_card import View
from cellwarden.relaxometry.classification.paper.maps import (
    T1_S,
    T2_S,
    cell_centroids,
    standard_map,
)
from cellwarden.relaxometry.naming import CELL_T1_S, CELL_T2_S
from cellwarden.relaxometry.result import Fit

CENTROIDS = View(name="paper-centroids")
CROPPED_MAP = View(name="paper-cropped-map")
WHOLE_MAP = View(name="paper-whole-map")
VIEWS = (CENTROIDS.name, CROPPED_MAP.name, WHOLE_MAP.name)

_CROP = np.s_[: np.searchsorted(T1_S, CELL_T1_S[1]), : np.searchsorted(T2_S, CELL_T2_S[1])]


def encode(view: View, analysis: Analysis[Fit]) -> Numbers:
    """Two centroids × (T1, T2) in seconds, where a lone cell peak stands twice; or an image."""
    centroids = cell_centroids(analysis)
    if view.name == CENTROIDS.name:
        return centroids[[0, -1]].astype(np.float32)
    return image(view, standard_map(analysis))


def image(view: View, amplitude: Numbers) -> Numbers:
    """1 × T1 × T2 from a standard map: its square root, with the brightest pixel at 1."""
    shown = amplitude[_CROP] if view.name == CROPPED_MAP.name else amplitude
    scaled: Numbers = np.sqrt(shown[None] / (shown.max() or 1))
    return scaled
