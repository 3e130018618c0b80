import math
from collections import Counter
from itertools import combinations, pairwise

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from cellwarden.dose.units import convert
from cellwarden.errors import InputError
from cellwarden.screens.design import Combination, Control, Design, Drug
from cellwarden.screens.planning import make_plan

ETO = Drug(name="Eto", top=100, stock=50, stock_unit="mM")
STS = Drug(name="STS", top=1000, steps=5, unit="nM", stock=10, stock_unit="mM")
KILL = Control(name="STS", dose=20)


def plan_of(**more):
    return make_plan(Design(**{"drugs": [ETO], "positive": KILL} | more))


def test_the_default_is_a_full_grid_of_ten_by_ten_dosed_at_seven_times():
    plan = plan_of()
    (lid,) = plan.lids
    counts = Counter(plan.solution(d.solution).name for d in lid.drops if d.solution)
    assert (counts.total(), plan.strength, counts["Eto 100 µM"]) == (100, 7, 10)
    assert [s.role for s in plan.solutions] == ["vehicle", *["single"] * 8, "positive"]
    assert [loading.wash for loading in lid.loadings] == [False] * 9 + [True]
    assert plan.solvent_percent == {"DMSO": 0.2}


def test_the_seed_alone_decides_the_layout():
    assert plan_of(seed=1) == plan_of(seed=1)
    assert plan_of(seed=1).lids != plan_of(seed=2).lids


def test_no_dose_lies_mostly_at_the_edge():
    for seed in range(10):
        outer = [d for d in plan_of(seed=seed).lids[0].drops if math.hypot(d.x_mm, d.y_mm) > 36]
        counts = Counter(drop.solution for drop in outer)
        assert all(4 <= counts[number] <= 6 for number in range(2, 10))


def test_replicates_are_spread_over_the_lids_and_each_has_its_controls():
    plan = plan_of(drugs=[ETO, STS], replicates=15)
    assert len(plan.lids) == 3
    for lid in plan.lids:
        assert [len(loading.drops) for loading in lid.loadings] == [8, *[5] * 13, 6]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"drop_ul": 31}, "36 µl"),
        ({"lid_cm": 10, "rows": 10, "columns": 10}, "off the usable part of a 10 cm lid"),
        ({"pitch_mm": 12}, "at most 9.8 mm"),
        ({"pitch_mm": 6}, "could touch"),
        ({"changeover_s": 300}, "evaporation in 42 min; ask for 2 lids"),
        ({"drop_ul": 2, "dose_ul": 1}, "evaporation in 7 min"),
        ({"replicates": 20, "lids": 1}, "need 2 lids"),
        ({"drugs": [Drug(name="Eto", top=100, stock=10, stock_unit="mM")]}, "1% DMSO"),
        ({"drugs": [Drug(name="Cis", top=100, stock=500, solvent="PBS")]}, "too weak"),
        ({"drugs": [Drug(name="Eto", top=1, stock=5, stock_unit="mg/ml")]}, "cannot be converted"),
        ({"combinations": [Combination(first="Eto", second="Cis")]}, "not among the drugs"),
    ],
)
def test_what_cannot_work_is_refused(asked, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(**asked)


def test_the_lids_that_a_refusal_asks_for_are_enough():
    plan = plan_of(changeover_s=300, lids=2)
    assert max(lid.dosing_s for lid in plan.lids) <= 0.3 * 8500
    assert any("lies on 1 of the 2 lids" in warning for warning in plan.warnings)


drugs = st.tuples(
    st.floats(1e-3, 50),
    st.sampled_from([2, 3.16, 10]),
    st.integers(1, 6),
    st.sampled_from([None, 20, 100]),
)


@given(
    drugs,
    drugs,
    st.booleans(),
    st.sampled_from([None, 1, 4, 9]),
    st.integers(2, 12),
    st.integers(8, 10),
)
def test_pipetting_by_the_recipes_gives_each_drop_its_dose(
    one, other, mixed, replicates, rows, columns
):
    own = [
        Drug(name=name, top=top, dilution=fold, steps=steps, stock=stock, stock_unit="mM")
        for name, (top, fold, steps, stock) in {"A": one, "B": other}.items()
    ]
    pairs = [Combination(first="A", second="B")] * mixed
    try:
        plan = plan_of(
            drugs=own, combinations=pairs, replicates=replicates, rows=rows, columns=columns
        )
    except InputError:
        reject()

    held = {"DMSO": Counter(DMSO=1), "medium": Counter()}
    left_ul = Counter()
    for stock in plan.stocks:
        held[stock.name] = Counter(
            {stock.drug: convert(stock.concentration, stock.unit, "µM"), "DMSO": 1}
        )
        left_ul[stock.name] += stock.recipe[0].volume_ul

    def mix(name, recipe):
        left_ul[name] += (total_ul := sum(portion.volume_ul for portion in recipe))
        held[name] = Counter()
        for portion in recipe:
            assert portion.volume_ul >= 2
            left_ul[portion.source] -= portion.volume_ul
            held[name].update(
                {k: x * portion.volume_ul / total_ul for k, x in held[portion.source].items()}
            )
        return held[name]

    for tube in plan.tubes:
        mix(tube.name, tube.recipe)
    for solution in plan.solutions:
        in_drop = {name: x * 5 / 35 for name, x in mix(solution.number, solution.recipe).items()}
        assert 100 * in_drop.pop("DMSO") == pytest.approx(plan.solvent_percent["DMSO"], abs=0.015)
        assert in_drop == pytest.approx(
            {dose.drug: dose.final for dose in solution.doses}, 0.015, 0
        )
    for lid in plan.lids:
        places = {(drop.x_mm, drop.y_mm) for drop in lid.drops}
        assert min(math.dist(*pair) for pair in combinations(places, 2)) > 6.9
        assert max(math.hypot(*place) for place in places) < 63
        assert places != {(-x, -y) for x, y in places}
        dosed = [name for loading in lid.loadings for name in loading.drops]
        assert sorted(dosed) == sorted(drop.name for drop in lid.drops if drop.solution)
        for loading in lid.loadings:
            left_ul[loading.solution] -= 5 * len(loading.drops) + 300
        for before, after in pairwise(lid.loadings):
            was, now = held[before.solution], held[after.solution]
            assert after.wash == any(was[drug] > 1.05 * now[drug] for drug in "AB")
    assert all(x >= 0 for name, x in left_ul.items() if name not in ("DMSO", "medium"))
