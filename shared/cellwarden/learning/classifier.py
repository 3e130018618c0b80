"""Gives verdicts with a trained model. It needs onnxruntime, and nothing that trains."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, assays
from cellwarden.errors import InputError
from cellwarden.learning.card import SIMULATED
from cellwarden.learning.classifier_card import GATE, ClassifierCard
from cellwarden.learning.contract import UnlikeAnyError
from cellwarden.learning.from_labels import FromLabels
from cellwarden.learning.model import Model
from cellwarden.learning.runtime import Session, log_softmax
from cellwarden.learning.verdict import CLOSE_CALL, UNKNOWN, Verdict

_BATCH = 32


class Classifier:
    def __init__(self, model: Model, *, allow_simulated: bool = False) -> None:
        """With `allow_simulated`, a model of simulated samples judges real ones too."""
        assert isinstance(model.card, ClassifierCard)
        self.card = model.card
        self.assay = assays()[self.card.assay]
        self._learning = FromLabels.of(self.assay)
        self._allow_simulated = allow_simulated
        self._classifier, self._gate = Session(model.network), Session(model.onnx[GATE])

    def classify(self, analyses: Sequence[Analysis[Any]]) -> list[Verdict | InputError]:
        """For each analysis its verdict, or why this model cannot judge it."""
        batches = (analyses[start : start + _BATCH] for start in range(0, len(analyses), _BATCH))
        return [outcome for batch in batches for outcome in self._classify(batch)]

    def _classify(self, analyses: Sequence[Analysis[Any]]) -> list[Verdict | InputError]:
        outcomes: dict[int, Verdict | InputError] = {}
        encoded = {}
        for index, analysis in enumerate(analyses):
            try:
                encoded[index] = self._encode(analysis)
            except InputError as error:
                outcomes[index] = error
            except UnlikeAnyError as error:
                even = np.full(len(self.card.classes), 1 / len(self.card.classes))
                outcomes[index] = self._verdict(analysis, even, str(error))
        if encoded:
            inputs, gate_inputs = map(np.array, zip(*encoded.values(), strict=True))
            logits = self._classifier.run("logits", inputs) / self.card.temperature
            distances = self._gate.run("distances", gate_inputs).min(axis=1)
            for index, logs, distance in zip(encoded, log_softmax(logits), distances, strict=True):
                near = distance <= self.card.gate_limit
                doubt = None if near else "The sample is unlike every class that the model knows."
                outcomes[index] = self._verdict(analyses[index], np.exp(logs), doubt)
        return [outcomes[index] for index in range(len(analyses))]

    def _encode(self, analysis: Analysis[Any]) -> tuple[Numbers, Numbers]:
        card = self.card
        card.check(analysis, allow_simulated=self._allow_simulated)
        encode = self._learning.encode
        return encode(card.view, analysis), encode(card.gate_view, analysis)

    def _verdict(
        self, analysis: Analysis[Any], probabilities: Numbers, why_unknown: str | None
    ) -> Verdict:
        second, first = (self.card.classes[i] for i in np.argsort(probabilities, stable=True)[-2:])
        warnings = [why_unknown] if why_unknown else []
        if not why_unknown and probabilities.max() < CLOSE_CALL:
            warnings.append(f"A close call: it could also be {second}.")
        if not (why_unknown or self.card.score.beats_guessing):
            warnings.append("The model's score is not clearly better than guessing.")
        if self.card.simulated:
            warnings.append(SIMULATED)
        return Verdict(
            label=UNKNOWN if why_unknown else first,
            probabilities=dict(zip(self.card.classes, probabilities.tolist(), strict=True)),
            simulated=analysis.result.simulated,
            simulated_model=self.card.simulated,
            warnings=tuple(warnings),
        )
