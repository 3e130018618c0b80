"""How each solution is pipetted, with the same share of solvent in all of them.

A stock is diluted serially in its own solvent, so that every dose of a drug takes the same share
of its solution. Plain solvent makes up the difference to the solution that holds the most.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cellwarden.dose.units import amount, convert, figure, spelled, tidy
from cellwarden.errors import InputError
from cellwarden.screens.design import Compound, Design
from cellwarden.screens.plan import Portion, Solution, Tube
from cellwarden.screens.treatments import Treatment

_AQUEOUS = {"water", "h2o", "ddh2o", "dh2o", "pbs", "dpbs", "saline", "nacl", "medium", "none"}
_USUAL_FOLD = 1000
"""A tube is this many times the dose in the drop, where the stock is strong enough."""
_CONTROL = ""
"""The positive control has tubes of its own, or its dose would add solvent to a whole series."""
_LARGEST_STEP = 100
_SPARE, _LEAST_TUBE_UL, _LARGEST_FOR_TOP_UP_UL = 1.1, 20, 2000


@dataclass(frozen=True)
class _Supply:
    """A drug's stock, and how far its tubes are diluted on the way to the drop."""

    compound: Compound
    stock: float
    fold: float
    solvent: str


@dataclass(frozen=True)
class Recipes:
    solutions: tuple[Solution, ...]
    tubes: tuple[Tube, ...]
    stocks: tuple[Tube, ...]
    solvent_percent: dict[str, float]


def strength(design: Design) -> float:
    return tidy((design.drop_ul + design.dose_ul) / design.dose_ul)


def with_spare(volume_ul: float) -> float:
    return 10 * math.ceil(_SPARE * volume_ul / 10 - 1e-9)


def recipes(design: Design, treatments: Sequence[Treatment], loads_ul: Sequence[float]) -> Recipes:
    """`loads_ul` is how much of each treatment's solution goes into the reservoir in all."""
    supplies = _supplies(design, treatments)
    levels = _solvent_levels(design, treatments, supplies)
    drawn_ul: dict[_Supply, dict[float, float]] = defaultdict(lambda: defaultdict(float))
    solutions = []
    for number, (treatment, load_ul) in enumerate(zip(treatments, loads_ul, strict=True), 1):
        own = _own(supplies, treatment)
        shares = [strength(design) / supply.fold for supply in own]
        top_ups = {
            solvent: share
            for solvent, level in levels.items()
            if (share := strength(design) * (level - _solvent_share(own, solvent))) > 1e-9
        }
        if sum(shares) + sum(top_ups.values()) > 1 + 1e-9:
            raise InputError(
                f"the stocks are too weak to make {treatment.name} at {figure(strength(design))}× "
                "its dose; check their units, or lower the dose"
            )
        volume_ul = _pipettable_ul(design, with_spare(load_ul), shares, list(top_ups.values()))
        portions = {}
        for dose, supply, share in zip(treatment.doses, own, shares, strict=True):
            held = tidy(convert(dose.final, dose.unit, supply.compound.unit) * supply.fold)
            drawn_ul[supply][held] += share * volume_ul
            portions[_label(supply, held)] = share * volume_ul
        for solvent, share in top_ups.items():
            if share * volume_ul > design.least_pipetted_ul - 1e-9:
                portions[solvent] = share * volume_ul
        portions["medium"] = volume_ul - sum(portions.values())
        solutions.append(
            Solution(
                number=number,
                name=treatment.name,
                role=treatment.role,
                doses=treatment.doses,
                volume_ul=volume_ul,
                recipe=_recipe(portions),
            )
        )
    chains = [_chain(design, supply, drawn) for supply, drawn in drawn_ul.items()]
    return Recipes(
        tuple(solutions),
        tuple(tube for chain in chains for tube in chain[1:]),
        _merged([chain[0] for chain in chains]),
        {solvent: tidy(100 * level) for solvent, level in levels.items()},
    )


def _supplies(design: Design, treatments: Sequence[Treatment]) -> dict[str, _Supply]:
    compounds: dict[str, Compound] = {drug.name: drug for drug in design.drugs}
    if design.positive:
        compounds[_CONTROL] = control = design.positive
        same = compounds.get(treatments[-1].doses[0].drug)
        if same and same.stock and not control.stock:
            compounds[_CONTROL] = same
    doses = defaultdict(list)
    for treatment in treatments:
        for dose in treatment.doses:
            doses[_CONTROL if treatment.role == "positive" else dose.drug].append(dose)
    supplies, solvents = {}, dict[str, str]()
    for name, compound in compounds.items():
        try:
            top = max(convert(d.final, d.unit, compound.unit) for d in doses[name])
            stock = compound.stock or _USUAL_FOLD * top
            if compound.stock and compound.stock_unit:
                stock = convert(stock, compound.stock_unit, compound.unit)
        except InputError as error:
            raise InputError(f"for {compound.name}, {error}") from error
        # A stock under twice the usual strength is used as it is, which saves a fiddly dilution.
        fold = stock / top if stock / top < 2 * _USUAL_FOLD else _USUAL_FOLD
        solvent = solvents.setdefault(compound.solvent.casefold(), compound.solvent)
        supplies[name] = _Supply(compound, tidy(stock), fold, solvent)
    return supplies


def _own(supplies: Mapping[str, _Supply], treatment: Treatment) -> list[_Supply]:
    return [supplies[_CONTROL if treatment.role == "positive" else d.drug] for d in treatment.doses]


def _solvent_share(supplies: Sequence[_Supply], solvent: str) -> float:
    return sum(1 / supply.fold for supply in supplies if supply.solvent == solvent)


def _solvent_levels(
    design: Design, treatments: Sequence[Treatment], supplies: Mapping[str, _Supply]
) -> dict[str, float]:
    """Each solvent's share of a drop."""
    levels, causes = {}, []
    for solvent in dict.fromkeys(supply.solvent for supply in supplies.values()):
        if solvent.casefold() not in _AQUEOUS:
            shares = [
                (_solvent_share(_own(supplies, own), solvent), index)
                for index, own in enumerate(treatments)
            ]
            levels[solvent], most = max(shares)
            causes.append(treatments[most].name)
    if (percent := 100 * sum(levels.values())) > design.most_solvent_percent + 1e-9:
        raise InputError(
            f"with {' and '.join(causes)} the drops would hold {figure(percent)}% "
            f"{' and '.join(levels)}, over the limit of {design.most_solvent_percent:g}%; "
            "check the stock's unit, use a stronger stock, or lower the top dose"
        )
    return levels


def _pipettable_ul(
    design: Design, needed_ul: float, shares: Sequence[float], top_ups: Sequence[float]
) -> float:
    """Enough for the smallest portion. A top-up too small for that is not worth adding."""
    least_ul = [design.least_pipetted_ul / share for share in shares]
    wished_ul = [design.least_pipetted_ul / share for share in top_ups]
    largest_ul = _LARGEST_FOR_TOP_UP_UL * max(design.least_pipetted_ul / 2, 1)
    least_ul += [volume for volume in wished_ul if volume <= largest_ul]
    return 10 * math.ceil(max([needed_ul, *least_ul]) / 10 - 1e-9)


def _chain(design: Design, supply: _Supply, drawn_ul: Mapping[float, float]) -> list[Tube]:
    """The stock, then each tube, made from the one before. Each holds enough for those after it."""
    wanted = sorted({supply.stock, *drawn_ul}, reverse=True)
    held = wanted[:1]
    for concentration in wanted[1:]:
        while held[-1] / concentration > _LARGEST_STEP * (1 + 1e-9):
            held.append(tidy(max(held[-1] / _LARGEST_STEP, 10 * concentration)))
        held.append(concentration)
    tubes, passed_ul = [], 0.0
    for stronger, own in reversed(list(pairwise(held))):
        share = own / stronger
        least_ul = design.least_pipetted_ul / max(min(share, 1 - share), 1 / _LARGEST_STEP)
        volume_ul = with_spare(max(drawn_ul.get(own, 0) + passed_ul, least_ul / _SPARE))
        volume_ul = max(volume_ul, _LEAST_TUBE_UL)
        passed_ul = share * volume_ul
        portions = {_label(supply, stronger): passed_ul, supply.solvent: volume_ul - passed_ul}
        tubes.append(_tube(supply, own, portions))
    needed_ul = with_spare(drawn_ul.get(supply.stock, 0) + passed_ul)
    return [_tube(supply, supply.stock, {f"in {supply.solvent}": needed_ul}), *reversed(tubes)]


def _merged(stocks: Sequence[Tube]) -> tuple[Tube, ...]:
    """A drug and the positive control may draw on one stock."""
    portions: dict[str, Counter[str]] = defaultdict(Counter)
    for stock in stocks:
        portions[stock.name].update({own.source: round(own.volume_ul) for own in stock.recipe})
    named = {stock.name: stock for stock in stocks}
    return tuple(named[n].model_copy(update={"recipe": _recipe(p)}) for n, p in portions.items())


def _label(supply: _Supply, concentration: float) -> str:
    compound, is_stock = supply.compound, concentration == supply.stock
    unit = spelled(compound.stock_unit if is_stock and compound.stock_unit else compound.unit)
    held = amount(convert(concentration, compound.unit, unit), unit, 4)
    return f"{compound.name} {'stock' if is_stock else 'tube'}, {held}"


def _tube(supply: _Supply, concentration: float, portions: Mapping[str, float]) -> Tube:
    return Tube(
        name=_label(supply, concentration),
        drug=supply.compound.name,
        concentration=concentration,
        unit=spelled(supply.compound.unit),
        recipe=_recipe(portions),
    )


def _recipe(portions: Mapping[str, float]) -> tuple[Portion, ...]:
    """To the three figures that a pipette's dial shows."""
    return tuple(
        Portion(source=source, volume_ul=float(f"{volume_ul:.3g}"))
        for source, volume_ul in portions.items()
        if volume_ul > 1e-6
    )
