"""From a design to its plan, or to the reason why it cannot be run."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

from cellwarden.errors import InputError
from cellwarden.screens import evaporation, layout, stocks
from cellwarden.screens.design import Design
from cellwarden.screens.geometry import MOST_CODE_DROPS, Grid, Place, grid_of
from cellwarden.screens.plan import Drop, Lid, Loading, Plan
from cellwarden.screens.treatments import Treatment, treatments

MOST_LIDS = 50
_USUAL_REPLICATES, _FEWEST_DOSES = 3, 4
_NOTABLE_LOSS = 0.2


def make_plan(design: Design) -> Plan:
    """The same design always gives the same plan. One that cannot work is an `InputError`."""
    grid, given = grid_of(design), treatments(design)
    screen = _Screen(design, grid, given)
    deal = screen.deal_in_time()
    lids = screen.lids(deal)
    loads_ul = [0.0] * len(given)
    for loading in (loading for lid in lids for loading in lid.loadings):
        loads_ul[loading.solution - 1] += loading.load_ul
    made = stocks.recipes(design, given, loads_ul)
    seeded_ul = sum(
        _seeded(design, lid.drops) * design.drop_ul + design.dead_volume_ul for lid in lids
    )
    return Plan(
        design=design,
        rows=grid.rows,
        columns=grid.columns,
        pitch_mm=grid.pitch_mm,
        lid_radius_mm=grid.lid_radius_mm,
        drop_radius_mm=grid.drop_radius_mm,
        replicates=deal.replicates,
        strength=stocks.strength(design),
        solvent_percent=made.solvent_percent,
        suspension_ul=stocks.with_spare(seeded_ul),
        longest_out_s=round(evaporation.longest_out_s(design)),
        stocks=made.stocks,
        tubes=made.tubes,
        solutions=made.solutions,
        lids=tuple(lids),
        warnings=tuple(screen.cautions(deal)),
    )


def _seeded(design: Design, drops: Sequence[Drop]) -> int:
    return len(drops) + MOST_CODE_DROPS * design.marker


@dataclass(frozen=True)
class _Deal:
    hands: list[list[int]]
    """Each lid's treatments, a drop each."""
    replicates: int
    spread: int
    """On how many lids each treatment lies."""
    out_s: float
    """The longest that a lid is out."""


class _Screen:
    """Lays a design's treatments out on any number of lids."""

    def __init__(self, design: Design, grid: Grid, given: Sequence[Treatment]) -> None:
        self._design, self._grid, self._given = design, grid, given
        self._tested = [n for n, t in enumerate(given) if t.role in ("single", "combination")]
        self._controls = [0] * design.vehicle_controls
        if design.positive:
            self._controls += [len(given) - 1] * design.positive_controls
        self._room = grid.rows * grid.columns - len(self._controls)

    def deal_in_time(self) -> _Deal:
        """With each treatment on as many of the lids as time allows."""
        design, count = self._design, self._count()
        limit_s = evaporation.longest_out_s(design)
        quickest = None
        for deal in self._deals(count, range(count, 0, -1)):
            if deal.out_s <= limit_s:
                return deal
            quickest = deal if quickest is None or deal.out_s < quickest.out_s else quickest
        if quickest is None:
            raise InputError(f"the drops are too few to spread over {count} lids")
        more = (deal for n in range(count + 1, MOST_LIDS + 1) for deal in self._deals(n, [1]))
        enough = next((len(deal.hands) for deal in more if deal.out_s <= limit_s), None)
        raise InputError(
            f"a lid would be out for {quickest.out_s / 60:.0f} min, changeovers included, and "
            f"drops of {design.drop_ul:g} µl lose {design.most_evaporated_percent:g}% to "
            f"evaporation in {limit_s / 60:.0f} min; "
            + (f"ask for {enough} lids" if enough else "use fewer drops")
            + ", fewer solutions or quicker changeovers"
        )

    def _count(self) -> int:
        design = self._design
        if self._room < 1:
            raise InputError(f"the {len(self._controls)} controls leave no room on the grid")
        drops = len(self._tested) * (design.replicates or (1 if design.lids else _USUAL_REPLICATES))
        fewest = math.ceil(drops / self._room)
        if fewest > (design.lids or MOST_LIDS):
            raise InputError(
                f"{drops:,} drops and their controls need {fewest} lids, and "
                + (f"the design has {design.lids}" if design.lids else f"the limit is {MOST_LIDS}")
            )
        return design.lids or fewest

    def _deals(self, count: int, spreads: Iterable[int]) -> Iterator[_Deal]:
        """For each spread, the most replicates that fit."""
        design, most = self._design, self._room * count // len(self._tested)
        fewer = range(most, max(most - 3, min(most, _USUAL_REPLICATES) - 1), -1)
        for spread in spreads:
            for replicates in [design.replicates] if design.replicates else fewer:
                if spread > replicates:
                    break
                rng = random.Random(design.seed)
                hands = layout.deal(self._tested, replicates, count, spread, rng)
                if all(0 < len(hand) <= self._room for hand in hands):
                    hands = [hand + self._controls + self._spares(len(hand)) for hand in hands]
                    yield _Deal(hands, replicates, spread, max(map(self._dosing_s, hands)))
                    break

    def _spares(self, drops: int) -> list[int]:
        """Unless the replicates were given, places that are left over hold more controls."""
        kinds = sorted(set(self._controls))
        spare = 0 if self._design.replicates else self._room - drops
        return [kinds[n % len(kinds)] for n in range(spare)]

    def _dosing_s(self, hand: Sequence[int]) -> float:
        used = [self._given[index] for index in sorted(set(hand))]
        washes = sum(own.is_spoiled_by(before) for before, own in pairwise(used))
        return evaporation.dosing_s(self._design, len(hand), len(used) - 1, washes)

    def lids(self, deal: _Deal) -> list[Lid]:
        rng = random.Random(self._design.seed)
        return [
            self._lid(number, layout.scatter(hand, self._grid.places(len(hand)), rng))
            for number, hand in enumerate(deal.hands, 1)
        ]

    def _lid(self, number: int, placed: Mapping[Place, int]) -> Lid:
        drops, names = [], defaultdict(list)
        for row, column in sorted([*self._grid.markers, *placed], key=layout.winding):
            x_mm, y_mm = self._grid.position_mm(row, column)
            if (row, column) in placed:
                name, solution = f"{ascii_uppercase[row - 1]}{column}", placed[row, column] + 1
                names[placed[row, column]].append(name)
            else:
                name, solution = f"marker{self._grid.markers.index((row, column)) + 1}", None
            drops.append(
                Drop(name=name, row=row, column=column, x_mm=x_mm, y_mm=y_mm, solution=solution)
            )
        used = sorted(names)
        loadings = [
            self._loading(index, before, names[index])
            for before, index in zip([None, *used], used, strict=False)
        ]
        return Lid(
            number=number,
            drops=tuple(drops),
            loadings=tuple(loadings),
            seeding_s=evaporation.seeding_s(self._design, _seeded(self._design, drops)),
            dosing_s=self._dosing_s(list(placed.values())),
            photographing_s=evaporation.photographing_s(self._design, len(placed)),
        )

    def _loading(self, index: int, before: int | None, drops: Sequence[str]) -> Loading:
        own = self._given[index]
        wash = before is not None and own.is_spoiled_by(self._given[before])
        load_ul = math.ceil(len(drops) * self._design.dose_ul + self._design.dead_volume_ul)
        flush = "Wash the reservoir and flush it twice" if wash else "Flush the reservoir"
        return Loading(
            solution=index + 1,
            drops=tuple(drops),
            load_ul=load_ul,
            wash=wash,
            prompt=f"{flush} with medium, then load {load_ul} µl of solution {index + 1}: "
            f"{own.name}.",
        )

    def cautions(self, deal: _Deal) -> list[str]:
        design, replicates, found = self._design, deal.replicates, []
        if not design.positive:
            found.append("With no positive control there will be no Z′.")
        if replicates < _USUAL_REPLICATES:
            found.append(f"With {replicates} of each, a dose is easily lost to a missing drop.")
        singles = Counter(t.doses[0].drug for t in self._given if t.role == "single")
        found += [
            f"{drug.name} has too few doses for an EC50, which needs at least {_FEWEST_DOSES}."
            for drug in design.drugs
            if singles[drug.name] < _FEWEST_DOSES
        ]
        if deal.spread < min(len(deal.hands), replicates):
            found.append(
                f"Each dose lies on {deal.spread} of the {len(deal.hands)} lids, since more "
                "changeovers would keep a lid out too long."
            )
        if (loss := deal.out_s / evaporation.drying_s(design.drop_ul)) > _NOTABLE_LOSS:
            found.append(
                f"In dry air the drops may lose {loss:.0%} of their volume while they are dosed; "
                "humidify the printer, or ask for more lids."
            )
        return found
