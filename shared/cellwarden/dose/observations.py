"""Responses to any mix of drugs, sorted into each drug's curve and each pair's matrix."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.dose.curves import fit_curve
from cellwarden.dose.results import Curve, Synergy
from cellwarden.dose.synergy import score_synergy
from cellwarden.tables.numerals import is_numeral


class Observation(NamedTuple):
    doses: tuple[tuple[str, float], ...]
    """Each drug and its dose. A control names the drugs that it serves, or none to serve all."""
    response: float


@dataclass(frozen=True)
class Naming:
    response: str
    units: Mapping[str, str]
    """By drug."""
    group: Mapping[str, str]

    def name(self, subject: str) -> str:
        """A label that is a bare number says nothing without its heading."""
        labels = [
            f"{heading.removesuffix('_id')} {label}" if is_numeral(label) else label
            for heading, label in self.group.items()
        ]
        return ", ".join(filter(None, [subject, *labels]))


class Trial:
    """Observations that may be compared: of one cell line, say, at one time."""

    def __init__(self, observations: Iterable[Observation], naming: Naming) -> None:
        self._naming = naming
        self._controls: dict[str | None, list[tuple[int, float]]] = defaultdict(list)
        self._singles: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._pairs: dict[tuple[str, str], list[tuple[float, float, float]]] = {}
        for number, (doses, response) in enumerate(observations):
            match [(drug, dose) for drug, dose in doses if dose > 0]:
                case []:
                    named: list[str | None] = [drug for drug, _ in doses]
                    for served in named or [None]:
                        self._controls[served].append((number, response))
                case [(drug, dose)]:
                    self._singles[drug].append((dose, response))
                case [(one, a), (other, b)] if (other, one) in self._pairs:
                    self._pairs[other, one].append((b, a, response))
                case [(one, a), (other, b)]:
                    self._pairs.setdefault((one, other), []).append((a, b, response))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(self._pairs)

    @property
    def never_given(self) -> list[str]:
        """The drugs that only controls name."""
        given = {*self._singles, *(drug for pair in self._pairs for drug in pair)}
        return [drug for drug in self._controls if drug and drug not in given]

    def controls(self, *drugs: str) -> list[float]:
        """Of those drugs, or of any."""
        served = (None, *drugs) if drugs else self._controls
        return [*dict(own for drug in served for own in self._controls.get(drug, ())).values()]

    def curves(
        self, start: float | None = None, end: float | None = None, full_effect: float | None = None
    ) -> Iterator[Curve]:
        naming = self._naming
        for drug, own in self._singles.items():
            doses, responses = np.array([*((0, y) for y in self.controls(drug)), *own]).T
            curve = fit_curve(doses, responses, start=start, end=end, full_effect=full_effect)
            names = {"name": naming.name(drug), "drug": drug, "group": dict(naming.group)}
            yield curve.model_copy(
                update=names | {"unit": naming.units.get(drug, ""), "response": naming.response}
            )

    def matrix(self, pair: tuple[str, str]) -> Floats:
        """A row of both doses and the response for each observation that bears on the pair."""
        return np.array(
            [
                *((0, 0, y) for y in self.controls(*pair)),
                *((a, 0, y) for a, y in self._singles.get(pair[0], ())),
                *((0, b, y) for b, y in self._singles.get(pair[1], ())),
                *self._pairs[pair],
            ]
        )

    def synergy(self, pair: tuple[str, str], no_effect: float, full_effect: float) -> Synergy:
        """The two values are responses, and set the scale of the effect."""
        first, second, responses = self.matrix(pair).T
        found = score_synergy(first, second, (responses - full_effect) / (no_effect - full_effect))
        names = {"name": self._naming.name(" + ".join(pair)), "group": dict(self._naming.group)}
        units = tuple(self._naming.units.get(drug, "") for drug in pair)
        return found.model_copy(update=names | {"drugs": pair, "units": units})
