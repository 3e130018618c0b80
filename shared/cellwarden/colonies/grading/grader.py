"""Grades tiles with a trained model. It needs onnxruntime, and nothing that trains."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.grading.card import CODEBOOK, ColonyCard, Fit
from cellwarden.colonies.grading.patches import in_deviations
from cellwarden.colonies.grading.tiles import Tiles
from cellwarden.colonies.grading.traits import for_gate, traits
from cellwarden.learning.card import NETWORK
from cellwarden.learning.classifier_card import GATE
from cellwarden.learning.model import Model
from cellwarden.learning.runtime import Session, log_softmax
from cellwarden.learning.verdict import UNKNOWN

_MOSTLY = 0.5
"""An image with a greater share of unknown tiles than this is unknown itself."""
_MANY_UNKNOWN = 0.2
_BATCH = 512
_IN_THE_CACHE = 4
"""Tiles whose filter responses stay in the processor's cache together."""


@dataclass(frozen=True)
class TileGrades:
    labels: tuple[str, ...]
    """A class, or "unknown" for a tile unlike any."""
    probabilities: Numbers
    """Tiles × the card's classes. Calibrated, and given that a tile belongs to one of them."""
    warnings: tuple[str, ...]


class Networks:
    """A grader's ONNX files. Training scores them just as an analysis runs them."""

    def __init__(self, fit: Fit, onnx: Mapping[str, bytes]) -> None:
        self._fit = fit
        self._head, self._gate = (Session(onnx[name], optimise=False) for name in (NETWORK, GATE))
        self._codebook = Session(onnx[CODEBOOK]) if fit.method == "texture" else None

    def answer(self, tiles: Tiles) -> tuple[Numbers, Numbers]:
        """The probabilities of one tile or more, and whether each is unlike the training data."""
        starts = range(0, len(tiles), _BATCH)
        parts = zip(*(self._answer(tiles[start : start + _BATCH]) for start in starts), strict=True)
        logits, distances = map(np.concatenate, parts)
        return np.exp(log_softmax(logits / self._fit.temperature)), distances > self._fit.gate_limit

    def _answer(self, tiles: Tiles) -> tuple[Numbers, Numbers]:
        own, inputs = traits(tiles), tiles.features
        if self._codebook:
            inputs = np.hstack([own, textures(self._codebook, tiles.patches)])
        distances = self._gate.run("distances", for_gate(own))
        return self._head.run("logits", inputs), distances.min(axis=1)


class Grader:
    def __init__(self, model: Model) -> None:
        """The model's card must have classes."""
        assert isinstance(model.card, ColonyCard)
        assert model.card.fit
        self._card, self._networks = model.card, Networks(model.card.fit, model.onnx)

    def grade(self, tiles: Tiles) -> TileGrades:
        classes = self._card.classes
        if not tiles:
            return TileGrades((), np.empty((0, len(classes))), ())
        probabilities, unlike = self._networks.answer(Tiles.of(tiles.arrays()))
        labels = np.where(unlike, UNKNOWN, np.array(classes)[probabilities.argmax(axis=1)])
        warnings = []
        if unlike.mean() > _MANY_UNKNOWN:
            warnings.append(
                f"{unlike.mean():.0%} of the tiles are unlike those that the model learned from. "
                "Check the focus and the pixel size, or train on images like this one."
            )
        if self._card.grades and not self._card.grades.beats_guessing:
            warnings.append("The model's score is not clearly better than guessing.")
        return TileGrades(tuple(labels.tolist()), probabilities, tuple(warnings))


def textures(codebook: Session, patches: Numbers) -> Numbers:
    """How strongly each of a codebook's filters answers in each tile."""
    starts = range(0, len(patches), _IN_THE_CACHE)
    batches = (in_deviations(patches[start : start + _IN_THE_CACHE, None]) for start in starts)
    return np.concatenate([codebook.run("textures", batch, np.float32) for batch in batches])


def pooled(probabilities: Numbers, unlike: Numbers) -> tuple[Numbers, bool]:
    """An image's logits from its tiles' probabilities, and whether it is unknown."""
    known = probabilities if unlike.all() else probabilities[~unlike]
    return np.log(known.mean(axis=0) + 1e-9), bool(unlike.mean() > _MOSTLY)
