"""Runs the default model on features. It needs onnxruntime, and nothing that trains."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.assay import Strict
from cellwarden.learning.card import NETWORK
from cellwarden.learning.classifier_card import GATE
from cellwarden.learning.runtime import Session, log_softmax
from cellwarden.spheroids.viability.bands import Bands, class_of
from cellwarden.spheroids.viability.preparation import Preparation
from cellwarden.spheroids.viability.readout import Readout

NOTE = "cellwarden"
_LEAST_VARIANCE = 0.02
_AT_ONCE = 2000
_Z_95 = 1.96
_FAIR_CHANCE = 0.2


class Notes(Strict):
    """The steps before and after the ONNX graph, kept in its metadata."""

    preparation: Preparation
    readout: Readout
    gate_limit: float


@dataclass(frozen=True)
class Answers:
    """Each array has a row for each spheroid."""

    logits: Floats
    between: Floats
    """The chance of a viability that no class stands for."""
    viabilities: Floats
    """The estimate and the ends of its 95% interval, in percent; NaN if there is none."""
    unlike: Numbers

    @property
    def probabilities(self) -> Floats:
        return np.exp(log_softmax(self.logits))

    @property
    def in_a_gap(self) -> Numbers:
        """Whether that is likelier than any one class."""
        likelier: Numbers = self.between > (1 - self.between) * self.probabilities.max(axis=1)
        return likelier

    def may_be_in_a_gap(self, bands: Bands) -> Numbers:
        """Whether the estimate lies in one, or that has a fair chance."""
        outside = [bool(bands) and not class_of(own, bands) for own in self.viabilities[:, 0]]
        possible: Numbers = np.array(outside) | self.in_a_gap | (self.between > _FAIR_CHANCE)
        return possible

    @classmethod
    def joined(cls, parts: list[Answers]) -> Answers:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Numbers) -> Answers:
        return Answers(*(array[rows] for array in vars(self).values()))


def for_the_gate(standardised: Floats) -> Floats:
    """No feature counts as steadier than a seventh of its usual range."""
    return np.stack([standardised, np.full_like(standardised, _LEAST_VARIANCE)], axis=1)


class Head:
    def __init__(self, onnx: Mapping[str, bytes]) -> None:
        self._kernel, self._gate = (Session(onnx[name], optimise=False) for name in (NETWORK, GATE))
        self._notes = Notes.model_validate_json(self._kernel.notes[NOTE])

    def answer(self, values: Floats) -> Answers:
        """`values` is spheroids × features, with NaN where one was not measured."""
        starts = range(0, len(values), _AT_ONCE)
        return Answers.joined([self._answer(values[at : at + _AT_ONCE]) for at in starts])

    def _answer(self, values: Floats) -> Answers:
        """The answers for all that the missing features could be are averaged."""
        preparation, readout = self._notes.preparation, self._notes.readout
        likeliest = preparation.likeliest(values)
        draws = preparation.possible(values) if np.isnan(values).any() else likeliest[None]
        outputs = self._kernel.run("outputs", np.concatenate(draws))
        logits, between = readout.read(outputs)
        shape = draws.shape[:2]
        chances = np.exp(log_softmax(logits)).reshape(*shape, -1).mean(axis=0)
        viabilities = np.full((len(values), 3), np.nan)
        if scale := readout.scale:
            each = scale.viabilities(outputs).reshape(shape)
            reach = np.hypot(scale.reach_percent, _Z_95 * each.std(axis=0))
            estimates = each.mean(axis=0).clip(0, scale.highest_percent)
            viabilities = (estimates + np.outer((0, -1, 1), reach)).T.clip(0, scale.highest_percent)
        distances = self._gate.run("distances", for_the_gate(likeliest)).min(axis=1)
        unlike = (distances > self._notes.gate_limit) | np.isnan(values).all(axis=1)
        return Answers(
            np.log(chances + 1e-12), between.reshape(shape).mean(axis=0), viabilities, unlike
        )
