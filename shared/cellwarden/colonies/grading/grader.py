"""Grades tiles with a trained model. It needs onnxruntime, and nothing that trains."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.grading.card import CODEBOOK, ColonyCard
from cellwarden.colonies.grading.patches import in_deviations
from cellwarden.colonies.grading.tiles import Tiles
from cellwarden.colonies.grading.traits import for_gate, traits
from cellwarden.learning.card import NETWORK
from cellwarden.learning.classifier_card import GATE
from cellwarden.learning.model import Model
from cellwarden.learning.runtime import Session, log_softmax
from cellwarden.learning.verdict import UNKNOWN

MOSTLY = 0.5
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


class Grader:
    def __init__(self, model: Model) -> None:
        """The model's card must have classes."""
        assert isinstance(model.card, ColonyCard)
        assert model.card.fit
        self._card, self._fit = model.card, model.card.fit
        self._sessions: Mapping[str, Session] = {
            name: Session(model.onnx[name], optimise=name == CODEBOOK)
            for name in (NETWORK, GATE, CODEBOOK)
            if name in model.card.files
        }

    def grade(self, tiles: Tiles) -> TileGrades:
        tiles, classes = Tiles.of(tiles.arrays()), self._card.classes
        logits, unlike = np.zeros((len(tiles), len(classes))), np.zeros(len(tiles), bool)
        for start in range(0, len(tiles), _BATCH):
            rows = slice(start, start + _BATCH)
            logits[rows], unlike[rows] = self._answer(tiles[rows])
        labels = zip(logits.argmax(axis=1), unlike, strict=True)
        warnings = []
        if unlike.sum() > _MANY_UNKNOWN * len(tiles):
            warnings.append(
                f"{unlike.mean():.0%} of the tiles are unlike those that the model learned from. "
                "Check the focus and the pixel size, or train on images like this one."
            )
        if self._card.grades and not self._card.grades.beats_guessing:
            warnings.append("The model's score is not clearly better than guessing.")
        return TileGrades(
            tuple(UNKNOWN if is_unlike else classes[best] for best, is_unlike in labels),
            np.exp(log_softmax(logits / self._fit.temperature)),
            tuple(warnings),
        )

    def _answer(self, tiles: Tiles) -> tuple[Numbers, Numbers]:
        own, inputs = traits(tiles), tiles.features
        if codebook := self._sessions.get(CODEBOOK):
            inputs = np.hstack([own, textures(codebook, tiles.patches)])
        distances = self._sessions[GATE].run("distances", for_gate(own)).min(axis=1)
        return self._sessions[NETWORK].run("logits", inputs), distances > self._fit.gate_limit


def textures(codebook: Session, patches: Numbers) -> Numbers:
    """How strongly each of a codebook's filters answers in each tile."""
    starts = range(0, len(patches), _IN_THE_CACHE)
    batches = (in_deviations(patches[start : start + _IN_THE_CACHE, None]) for start in starts)
    return np.concatenate([codebook.run("textures", batch, np.float32) for batch in batches])


def pooled(probabilities: Numbers, unlike: Numbers) -> tuple[Numbers, bool]:
    """An image's logits from its tiles' probabilities, and whether it is unknown."""
    known = probabilities if unlike.all() else probabilities[~unlike]
    return np.log(known.mean(axis=0) + 1e-9), bool(unlike.mean() > MOSTLY)
