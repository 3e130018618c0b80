"""From a design to its plan, or to the reason why it cannot be run."""

import math
import random
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from cellwarden.errors import InputError
from cellwarden.screens import evaporation, layout, stocks
from cellwarden.screens.design import Design
from cellwarden.screens.geometry import Grid, Place, grid_of
from cellwarden.screens.plan import Drop, Lid, Loading, Plan
from cellwarden.screens.treatments import Treatment, treatments

MOST_LIDS = 50
_FEWEST_REPLICATES, _FEWEST_DOSES = 3, 4
_NOTABLE_LOSS = 0.2


def make_plan(design: Design) -> Plan:
    """The same design always gives the same plan. One that cannot work is an `InputError`."""
    grid, given = grid_of(design), treatments(design)
    screen = _Screen(design, grid, given)
    lids, spread = screen.lids_in_time()
    loads_ul = [0.0] * len(given)
    for loading in (loading for lid in lids for loading in lid.loadings):
        loads_ul[loading.solution - 1] += loading.load_ul
    made = stocks.recipes(design, given, loads_ul)
    seeded_ul = sum(len(lid.drops) * design.drop_ul + design.dead_volume_ul for lid in lids)
    return Plan(
        design=design,
        rows=grid.rows,
        columns=grid.columns,
        pitch_mm=grid.pitch_mm,
        lid_radius_mm=grid.lid_radius_mm,
        drop_radius_mm=grid.drop_radius_mm,
        replicates=screen.replicates(len(lids)),
        strength=stocks.strength(design),
        solvent_percent=made.solvent_percent,
        suspension_ul=stocks.with_spare(seeded_ul),
        longest_out_s=round(evaporation.longest_out_s(design)),
        stocks=made.stocks,
        tubes=made.tubes,
        solutions=made.solutions,
        lids=tuple(lids),
        warnings=tuple(screen.cautions(lids, spread)),
    )


class _Screen:
    """Lays a design's treatments out on any number of lids."""

    def __init__(self, design: Design, grid: Grid, given: Sequence[Treatment]) -> None:
        self._design, self._grid, self._given = design, grid, given
        self._tested = [n for n, t in enumerate(given) if t.role in ("single", "combination")]
        self._controls = [0] * design.vehicle_controls
        if design.positive:
            self._controls += [len(given) - 1] * design.positive_controls
        self._room = grid.rows * grid.columns - len(self._controls)

    def replicates(self, lids: int) -> int:
        return self._design.replicates or self._room * lids // len(self._tested)

    def lids_in_time(self) -> tuple[list[Lid], int]:
        """The lids, and on how many of them each treatment lies: the most that time allows."""
        count, limit_s = self._count(), evaporation.longest_out_s(self._design)
        for spread in range(min(count, self.replicates(count)), 0, -1):
            if (lids := self._lids(count, spread)) and _longest_s(lids) <= limit_s:
                return lids, spread
        lids = self._lids(count, 1) or self._lids(count, min(count, self.replicates(count)))
        raise InputError(self._too_slow(lids, limit_s))

    def _count(self) -> int:
        design = self._design
        if self._room < 1:
            raise InputError(f"the {len(self._controls)} controls leave no room on the grid")
        drops = len(self._tested) * (design.replicates or _FEWEST_REPLICATES)
        fewest = math.ceil(drops / self._room)
        if design.lids and self.replicates(design.lids) * len(self._tested) in range(
            1, design.lids * self._room + 1
        ):
            if design.replicates and design.lids > drops:
                raise InputError(f"{drops} drops cannot be spread over {design.lids} lids")
            return design.lids
        if design.lids or fewest > MOST_LIDS:
            raise InputError(
                f"{drops:,} drops and their controls need {fewest} lids, and "
                + (f"the design has {design.lids}" if design.lids else f"the limit is {MOST_LIDS}")
            )
        return fewest

    def _too_slow(self, lids: Sequence[Lid], limit_s: float) -> str:
        design, slowest = self._design, max(lids, key=lambda lid: _longest_s([lid]))
        counts = range(len(lids) + 1, min(MOST_LIDS, len(self._tested)) + 1)
        enough = (n for n in counts if (m := self._lids(n, 1)) and _longest_s(m) <= limit_s)
        remedy = f"ask for {n} lids" if (n := next(enough, None)) else "use a smaller grid"
        return (
            f"lid {slowest.number} would be out for {_longest_s([slowest]) / 60:.0f} min with its "
            f"{len(slowest.loadings) - 1} changeovers, and drops of {design.drop_ul:g} µl lose "
            f"{design.most_evaporated_percent:g}% to evaporation in {limit_s / 60:.0f} min; "
            f"{remedy}, fewer solutions or quicker changeovers"
        )

    def _lids(self, count: int, spread: int) -> list[Lid]:
        """None if the treatments do not divide among the lids in that way."""
        rng = random.Random(self._design.seed)
        hands = layout.deal(self._tested, self.replicates(count), count, spread, rng)
        if not all(0 < len(hand) <= self._room for hand in hands):
            return []
        lids = []
        for number, hand in enumerate(hands, 1):
            spare = 0 if self._design.replicates else self._room - len(hand)
            kinds = sorted(set(self._controls))
            hand += self._controls + [kinds[n % len(kinds)] for n in range(spare)]
            lids.append(self._lid(number, layout.scatter(hand, self._grid.places(len(hand)), rng)))
        return lids

    def _lid(self, number: int, placed: Mapping[Place, int]) -> Lid:
        drops = []
        for row, column in sorted([*self._grid.markers, *placed], key=layout.winding):
            x_mm, y_mm = self._grid.position_mm(row, column)
            if (row, column) in placed:
                name, solution = f"{ascii_uppercase[row - 1]}{column}", placed[row, column] + 1
            else:
                name, solution = f"marker{self._grid.markers.index((row, column)) + 1}", None
            drops.append(
                Drop(name=name, row=row, column=column, x_mm=x_mm, y_mm=y_mm, solution=solution)
            )
        used = sorted(set(placed.values()))
        loadings = [
            self._loading(index, before, [d.name for d in drops if d.solution == index + 1])
            for before, index in zip([None, *used], used, strict=False)
        ]
        return Lid(
            number=number,
            drops=tuple(drops),
            loadings=tuple(loadings),
            seeding_s=evaporation.seeding_s(self._design, len(drops)),
            dosing_s=evaporation.dosing_s(self._design, loadings),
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

    def cautions(self, lids: Sequence[Lid], spread: int) -> list[str]:
        design, replicates, found = self._design, self.replicates(len(lids)), []
        if not design.positive:
            found.append("With no positive control there will be no Z′.")
        if replicates < _FEWEST_REPLICATES:
            found.append(f"With {replicates} of each, a dose is easily lost to a missing drop.")
        singles = [t.doses[0].drug for t in self._given if t.role == "single"]
        found += [
            f"{drug.name} has too few doses for an EC50, which needs at least {_FEWEST_DOSES}."
            for drug in design.drugs
            if singles.count(drug.name) < _FEWEST_DOSES
        ]
        if spread < min(len(lids), replicates):
            found.append(
                f"Each dose lies on {spread} of the {len(lids)} lids, since more changeovers "
                "would keep a lid out too long."
            )
        if (loss := _longest_s(lids) / evaporation.drying_s(design.drop_ul)) > _NOTABLE_LOSS:
            found.append(
                f"In dry air the drops may lose {loss:.0%} of their volume while they are dosed; "
                "humidify the printer, or ask for more lids."
            )
        return found


def _longest_s(lids: Sequence[Lid]) -> float:
    return max(max(lid.seeding_s, lid.dosing_s) for lid in lids)
