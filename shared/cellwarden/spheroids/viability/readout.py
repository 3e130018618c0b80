"""From the regression's outputs to probabilities, and to a viability with its uncertainty."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from cellwarden.arrays import Floats
from cellwarden.assay import Strict
from cellwarden.learning.runtime import log_softmax
from cellwarden.spheroids.viability.bands import Band

MIDDLE_PERCENT, UNIT_PERCENT = 50, 30
"""The regression's scale of viability, on which it varies about as much as the classes do."""
_SHARPNESS = 6
"""Brings the regression's score for a class near the scale of a logit."""


class Stretch(Strict):
    """A band of viability, with the share of spheroids that are expected in it."""

    band: Band
    share: float

    def log_chance(self, viabilities: Floats, spread: float) -> Floats:
        """Up to a constant, taking the band's spheroids to lie evenly across it."""
        low, high = self.band
        width = max((100 if high is None else high) - (low or 0), 10)
        below = (-np.inf if low is None else low) - viabilities
        above = (np.inf if high is None else high) - viabilities
        # The two tails are exact only on their own side of the mean.
        near, far = np.where(below > 0, [-below, -above], [above, below]) / spread
        inside = log_ndtr(near) + np.log1p(1e-12 - np.exp(log_ndtr(far) - log_ndtr(near)))
        chance: Floats = np.logaddexp(inside, -12) + np.log(self.share / width)
        return chance


class Scale(Strict):
    """Undoes the regression's pull toward the mean, which would flatten a dose–response curve."""

    offset_percent: float
    slope: float
    spread_percent: float
    """The deviation of held-out estimates from their labels."""
    reach_percent: float
    """Half the width of a 95% interval."""
    highest_percent: float

    def viabilities(self, outputs: Floats) -> Floats:
        pulled = MIDDLE_PERCENT + UNIT_PERCENT * outputs[..., -1]
        return (pulled - self.offset_percent) / self.slope


class Reading(NamedTuple):
    logits: Floats
    """Spheroids × classes."""
    between: Floats
    """Each one's chance of a viability that no class stands for."""


class Readout(Strict):
    """The outputs are a score for each class, and then the viability if there is a `scale`."""

    scale: Scale | None = None
    classes: tuple[Stretch, ...] = ()
    gaps: tuple[Stretch, ...] = ()
    trust: float = 0
    """The weight of the viability in choosing a class, against that of the classes' scores."""
    temperature: float = 1

    def read(self, outputs: Floats) -> Reading:
        logits = _SHARPNESS * (outputs[:, :-1] if self.scale else outputs)
        between = np.zeros(len(outputs))
        if self.scale and self.classes:
            estimates, spread = self.scale.viabilities(outputs), self.scale.spread_percent
            chances = [own.log_chance(estimates, spread) for own in (*self.classes, *self.gaps)]
            logs, count = log_softmax(np.transpose(chances)), len(self.classes)
            logits = (1 - self.trust) * logits + self.trust * logs[:, :count]
            between = np.exp(logs[:, count:]).sum(axis=1)
        return Reading(logits / self.temperature, between)
