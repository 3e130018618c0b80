"""Runs a model's network on particles."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Ints, Numbers
from cellwarden.flow.fingerprint.card import Fingerprints
from cellwarden.flow.particles import Particles
from cellwarden.flow.tiles import tiles
from cellwarden.learning.runtime import Session, log_softmax

LOGITS, POINT, DISTANCE = slice(0, -3), slice(-3, -1), -1
"""The columns of the network's output."""
_MARGINS = (1.0, 2.5)
"""Between the best logit and the next, where one bin of a class ends and another begins."""
BINS_IN_A_CLASS = len(_MARGINS) + 1
_BATCH = 32
"""So that a batch's activations stay in the processor's cache."""


@dataclass(frozen=True)
class Placed:
    points: Numbers
    """Particles × 2, in the embedding."""
    probabilities: Numbers
    """Particles × classes, were all classes equally common."""
    bins: Ints
    """What `shares.estimate` takes. −1 if the particle fits no class."""

    @property
    def classes(self) -> Ints:
        """The likeliest, or −1."""
        return self.bins // BINS_IN_A_CLASS

    @classmethod
    def of(cls, outputs: Numbers, temperature: float, limit: float) -> Placed:
        logits = outputs[:, LOGITS] / temperature
        second, best = np.sort(logits, axis=1)[:, -2:].T
        bins = logits.argmax(axis=1) * BINS_IN_A_CLASS + np.searchsorted(_MARGINS, best - second)
        bins[~(outputs[:, DISTANCE] <= limit)] = -1
        return cls(outputs[:, POINT], np.exp(log_softmax(logits)), bins)


class Fingerprinter:
    """It works on one thread, and several threads may call it at once."""

    def __init__(self, fingerprints: Fingerprints, onnx: bytes) -> None:
        self._card, self._session = fingerprints, Session(onnx)

    def place(self, particles: Particles) -> Placed:
        card = self._card
        outputs = np.empty((len(particles), len(card.classes) + 3), np.float32)
        for start in range(0, len(particles), 8 * _BATCH):
            some = tiles(particles[start : start + 8 * _BATCH], card.framing)
            for first in range(0, len(some), _BATCH):
                batch = self._session.run("logits", some[first : first + _BATCH], np.float32)
                outputs[start + first : start + first + len(batch)] = batch
        return Placed.of(outputs, card.temperature, card.limit)
