"""The different things that a design gives to its drops, in dosing order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from cellwarden.dose.units import amount, spelled, tidy
from cellwarden.errors import InputError
from cellwarden.screens.design import Combination, Design, Drug
from cellwarden.screens.plan import Dose, Role

_SAME = 0.02
"""A combination's dose this near one of the drug's own is that dose, rounded."""
_MOST_TREATMENTS = 2000


@dataclass(frozen=True)
class Treatment:
    role: Role
    doses: tuple[Dose, ...]

    @property
    def name(self) -> str:
        mixed = " + ".join(f"{dose.drug} {amount(dose.final, dose.unit, 4)}" for dose in self.doses)
        return {"vehicle": "vehicle", "positive": f"{mixed} (positive)"}.get(self.role, mixed)

    def is_spoiled_by(self, before: Treatment) -> bool:
        """Whether what is left of `before` holds more of some drug than this does."""
        own = {dose.drug: dose.final for dose in self.doses}
        return any(dose.final > own.get(dose.drug, 0) for dose in before.doses)


def treatments(design: Design) -> list[Treatment]:
    """The vehicle, each drug from its weakest dose, the combinations, then the positive control."""
    drugs = {drug.name.casefold(): drug for drug in design.drugs}
    if len(drugs) < len(design.drugs):
        ((name, _),) = Counter(drug.name.casefold() for drug in design.drugs).most_common(1)
        raise InputError(f"{drugs[name].name} is listed twice; give all its doses in one place")
    series = {drug.name: _series(drug) for drug in design.drugs}
    mixed: dict[frozenset[Dose], Treatment] = {}
    for combination in design.combinations:
        for pair in product(*_sides(combination, drugs, series)):
            mixed.setdefault(frozenset(pair), Treatment("combination", pair))
        if len(mixed) > _MOST_TREATMENTS:
            raise InputError(f"the design is past the limit of {_MOST_TREATMENTS:,} combinations")
    found = [Treatment("vehicle", ())]
    for drug in design.drugs:
        if not series[drug.name]:
            raise InputError(f"{drug.name} has no doses; list them, or give the top dose")
        found += [Treatment("single", (dose,)) for dose in _doses(drug, series[drug.name])]
    found += mixed.values()
    if control := design.positive:
        same = drugs.get(control.name.casefold(), control)
        dose = Dose(drug=same.name, final=control.dose, unit=spelled(control.unit))
        found.append(Treatment("positive", (dose,)))
    return found


def _series(drug: Drug) -> list[float]:
    if drug.top is None:
        return list(drug.doses)
    if drug.doses:
        raise InputError(f"{drug.name} has both a list of doses and a top dose; keep one")
    return [tidy(drug.top / drug.dilution**step) for step in range(drug.steps)]


def _doses(drug: Drug, finals: Sequence[float]) -> list[Dose]:
    return [Dose(drug=drug.name, final=x, unit=spelled(drug.unit)) for x in sorted(set(finals))]


def _sides(
    combination: Combination, drugs: Mapping[str, Drug], series: Mapping[str, list[float]]
) -> list[list[Dose]]:
    """Each drug's doses in a combination. One that the drug's series lacks joins the series."""
    if combination.first.casefold() == combination.second.casefold():
        raise InputError(f"{combination.first} is combined with itself")
    sides = []
    for name, asked in (
        (combination.first, combination.first_doses),
        (combination.second, combination.second_doses),
    ):
        if (drug := drugs.get(name.casefold())) is None:
            raise InputError(f"a combination names {name}, which is not among the drugs")
        own = series[drug.name]
        finals = [next((x for x in own if abs(x / dose - 1) < _SAME), dose) for dose in asked]
        own += [dose for dose in dict.fromkeys(finals) if dose not in own]
        sides.append(_doses(drug, finals or _series(drug) or own))
    return sides
