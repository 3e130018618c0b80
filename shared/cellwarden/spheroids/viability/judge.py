"""Judges spheroids with a trained model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cellwarden.learning.card import UnfitModelError
from cellwarden.learning.classes import some_of
from cellwarden.learning.model import Model
from cellwarden.learning.runtime import Session
from cellwarden.learning.verdict import CLOSE_CALL, UNKNOWN
from cellwarden.spheroids.paper import frames
from cellwarden.spheroids.viability import bands, features
from cellwarden.spheroids.viability.card import PAPER_NETWORK, TABLES, SpheroidCard
from cellwarden.spheroids.viability.head import Answers, Head
from cellwarden.spheroids.viability.judgement import BETWEEN, NEAR, UNLIKE, Judgement
from cellwarden.spheroids.viability.looks import Look
from cellwarden.spheroids.viability.table import FeatureTable

_UNLIKE = "The spheroid is unlike those that the model learned from."
_INCOMPLETE = "Where a day or a feature is missing, the answer is less certain."


class Judge:
    def __init__(self, model: Model) -> None:
        assert isinstance(model.card, SpheroidCard)
        self._card, self._head = model.card, Head(model.onnx)
        self._paper = Session(model.onnx[PAPER_NETWORK]) if model.card.paper_temperature else None

    def judge(self, looks: Sequence[Look]) -> list[Judgement]:
        """Raises `UnfitModelError` if the model is not for pictures."""
        card = self._card
        if card.learned_from == "tables":
            raise card.unfit_for("a picture")
        if card.features != features.NAMES:
            raise UnfitModelError("the model is from another version of Cellwarden; train it again")
        if not looks:
            return []
        answers = self._head.answer(np.array([look.features for look in looks]))
        if self._paper and card.paper_temperature:
            logits = frames.logits(self._paper, [look.jpeg for look in looks])
            answers = replace(answers, logits=logits / card.paper_temperature)
        return list(self._judgements(answers))

    def judge_table(self, table: FeatureTable) -> list[Judgement]:
        """Raises `UnfitModelError` unless the model learned from such columns."""
        card = self._card
        if card.learned_from == "pictures":
            raise card.unfit_for(f"one of the {TABLES}")
        if lacking := table.lacks(card.features):
            raise UnfitModelError(
                f"the model learned from other columns: this table lacks {some_of(lacking)}"
            )
        values = table.select(card.features)
        judgements = self._judgements(self._head.answer(values))
        return [
            own.model_copy(update={"warnings": (*own.warnings, _INCOMPLETE)}) if gaps else own
            for own, gaps in zip(judgements, np.isnan(values).any(axis=1), strict=True)
        ]

    def _judgements(self, answers: Answers) -> Iterator[Judgement]:
        card, in_a_gap = self._card, answers.in_a_gap
        near = answers.may_be_in_a_gap(card.bands_percent)
        gaps = " or ".join(map(bands.in_words, bands.gaps(card.bands_percent)))
        for row, chances in enumerate(answers.probabilities):
            probabilities = dict(zip(card.classes, chances.tolist(), strict=True))
            if answers.unlike[row]:
                yield Judgement(
                    label=UNKNOWN, probabilities=probabilities, doubt=UNLIKE, warnings=(_UNLIKE,)
                )
                continue
            second, first = sorted(card.classes, key=probabilities.__getitem__)[-2:]
            estimate, low, high = answers.viabilities[row].tolist()
            doubt, warnings = BETWEEN if in_a_gap[row] else NEAR if near[row] else None, []
            if doubt:
                how = "is probably" if in_a_gap[row] else "may be"
                warnings.append(f"The viability {how} {gaps}, which no class stands for.")
            if not in_a_gap[row] and probabilities[first] < CLOSE_CALL:
                warnings.append(f"A close call: it could also be {second}.")
            yield Judgement(
                label=UNKNOWN if in_a_gap[row] else first,
                probabilities=probabilities,
                viability_percent=estimate if card.estimates_viability else None,
                viability_interval_percent=(low, high) if card.estimates_viability else None,
                doubt=doubt,
                warnings=tuple(warnings),
            )
