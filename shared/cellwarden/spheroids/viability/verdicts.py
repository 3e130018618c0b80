"""A label for each picture, drop or row of a table, for `cellwarden classify`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from cellwarden.assay import Cell, Refusal, Source, Summary
from cellwarden.errors import InputError
from cellwarden.learning.card import SIMULATED
from cellwarden.learning.model import Model
from cellwarden.learning.verdict import UNKNOWN, Verdict
from cellwarden.spheroids.analysis import analyse
from cellwarden.spheroids.options import Options
from cellwarden.spheroids.viability.card import SpheroidCard
from cellwarden.spheroids.viability.judge import Judge
from cellwarden.spheroids.viability.judgement import Doubt, Judgement
from cellwarden.spheroids.viability.looks import Kept
from cellwarden.spheroids.viability.table import FeatureTable

_EMPTY = "No spheroid was found."


class SpheroidVerdict(Verdict):
    """With the further fields of a `Judgement`."""

    viability_percent: float | None
    viability_interval_percent: tuple[float, float] | None
    doubt: Doubt | Literal["no spheroid"] | None

    @property
    def _judgement(self) -> Judgement:
        return Judgement(**self.model_dump(include=set(Judgement.model_fields) - {"doubt"}))

    def summary(self) -> Summary:
        summary, viability = super().summary(), self._judgement.viability
        parts = (summary.headline, self.doubt, viability and f"viability {viability}")
        return replace(summary, headline=", ".join(filter(None, parts)))

    def record(self) -> dict[str, Cell]:
        return self._judgement.cells() | {"doubt": self.doubt} | super().record()


def label_images(
    sources: Sequence[Source], options: Options, model: Model, *, allow_simulated: bool
) -> Iterator[tuple[str, Verdict] | Refusal]:
    """A picture's label is that of its largest spheroid."""
    card, judge = model.card, Judge(model)
    assert isinstance(card, SpheroidCard)
    even = dict.fromkeys(card.classes, 1 / len(card.classes))
    nothing = Judgement(label=UNKNOWN, probabilities=even, warnings=(_EMPTY,))

    def of_source(source: Source) -> Iterator[tuple[str, Verdict]]:
        analysis = analyse(source, options)
        result, arrays = analysis.result, analysis.arrays
        if table := FeatureTable.of(arrays):
            found = list(zip(table.names, judge.judge_table(table), strict=True))
        else:
            kept = Kept.of(arrays)
            judged = dict(zip(kept.names, judge.judge(kept.looks), strict=True))
            found = [(name, judged.get(name, nothing)) for name in arrays["names"].tolist()]
        card.check(analysis, allow_simulated=allow_simulated)
        is_one = result.kind == "picture"
        shared = (*(result.warnings if is_one else ()), *[SIMULATED] * card.simulated)
        for name, own in found:
            values = dict(own) | {
                "warnings": tuple(dict.fromkeys((*own.warnings, *shared))),
                "doubt": "no spheroid" if own is nothing else own.doubt,
            }
            verdict = SpheroidVerdict(
                **values, simulated=result.simulated, simulated_model=card.simulated
            )
            yield str(source) if is_one else f"{source}#{name}", verdict

    for source in sources:
        try:
            yield from of_source(source)
        except InputError as error:
            yield Refusal(str(source), str(error))
