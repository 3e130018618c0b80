import csv

import numpy as np
import pytest

from cellwarden.dose import analyse_table
from cellwarden.dose.options import Options
from cellwarden.errors import InputError
from cellwarden.screens import bench, showing
from cellwarden.screens.design import Combination, Control, Design, Drug
from cellwarden.screens.findings import findings
from cellwarden.screens.lid import DropRecord, LidRecord
from cellwarden.screens.planning import make_plan
from cellwarden.screens.readings import lid_readings
from cellwarden.tables import write_csv

EC50S = {"A": 2, "B": 0.5, "kill": 0.01}
PAIR = Combination(first="A", second="B", first_doses=[1, 3], second_doses=[0.3, 1])
DRUGS = [Drug(name=name, doses=[0.1, 0.3, 1, 3, 10, 30]) for name in "AB"]
PLAN = make_plan(
    Design(drugs=DRUGS, combinations=[PAIR], positive=Control(name="kill", dose=5), lids=2)
)


def viabilities(number):
    rng, found = np.random.default_rng(number), {}
    for drop in (drop for drop in PLAN.lid(number).drops if drop.solution):
        doses = PLAN.solution(drop.solution).doses
        alive = np.prod([1 / (1 + (dose.final / EC50S[dose.drug]) ** 1.5) for dose in doses])
        found[drop.name] = rng.normal(alive * (0.3 if len(doses) == 2 else 1), 0.02)
    return found


def lid(number, read=lambda alive: 90 * alive, fates=(), name="viability", plan=PLAN):
    responses = {drop: read(alive) for drop, alive in viabilities(number).items()}
    drops = [DropRecord(name=drop, fate=dict(fates).get(drop, "dosed")) for drop in responses]
    record = LidRecord(plan=plan, lid=number, drops=drops)
    return lid_readings(record, responses, name, is_viability=name == "viability")


def test_unequal_lids_are_pooled_to_the_planted_potencies_and_synergy():
    found = findings([lid(2, lambda alive: 60 * alive), lid(1)])
    assert [curve.ec50 for curve in found.curves] == pytest.approx([2, 0.5], rel=0.05)
    independent = np.outer(
        1 / (1 + (np.array([1, 3]) / 2) ** 1.5), 1 / (1 + np.array([0.6, 2]) ** 1.5)
    )
    assert np.array(found.synergies[0].bliss.excess) == pytest.approx(70 * independent, abs=3)
    assert [(z.name, z.quality) for z in found.z_primes] == [
        (f"lid {n}", "excellent") for n in "12"
    ]
    assert (found.drops, found.warnings) == (200, ())
    assert len(showing.plots(found)) == 2 + 3
    assert len(showing.records(found)) == 2 + 3 + 2


def test_a_rising_shape_measure_gives_the_same_synergy_by_the_positive_control():
    by_shape = findings([lid(1, lambda alive: 3 - 2 * alive, name="roughness")])
    wanted = findings([lid(1)]).synergies[0].bliss.score
    assert by_shape.synergies[0].bliss.score == pytest.approx(wanted, abs=1.5)


def test_doubtful_drops_and_missing_lids_are_left_out_and_named():
    found = findings([lid(2, fates={"B3": "in doubt", "C4": "missing"})])
    assert [(own.drop, own.reason) for own in found.left_out] == [
        ("B3", "in doubt"),
        ("C4", "missing"),
    ]
    assert (found.drops, found.missing_lids) == (98, (1,))
    assert "Left out (in doubt): lid 2 B3." in found.warnings


def test_a_lid_without_vehicle_controls_gives_no_curve():
    found = findings([lid(1, fates=dict.fromkeys(PLAN.lid(1).loadings[0].drops, "missing"))])
    assert (found.curves, found.drops, showing.summarise(found).headline) == ((), 0, "No curve")


def test_lids_of_another_plan_are_not_pooled():
    with pytest.raises(InputError, match="one screen"):
        findings([lid(1), lid(2, plan=PLAN.model_copy(update={"warnings": ("other",)}))])


def test_the_layout_with_responses_added_is_a_dose_table(tmp_path):
    bench.write_bench(tmp_path, PLAN)
    rows = list(csv.DictReader((tmp_path / "layout.csv").read_text("utf-8-sig").splitlines()))
    measured = {str(number): viabilities(number) for number in (1, 2)}
    write_csv(
        tmp_path / "read.csv", (r | {"response": measured[r["lid"]].get(r["drop"])} for r in rows)
    )
    found = analyse_table(tmp_path / "read.csv", Options())
    assert {c.drug: c.ec50 for c in found.curves} == pytest.approx({"A": 2, "B": 0.5}, rel=0.05)
    assert (len(found.synergies), len(found.z_primes)) == (1, 2)


def test_a_lids_record_names_only_its_own_drops_and_files(tmp_path):
    record = LidRecord(
        plan=PLAN, lid=1, drops=[DropRecord(name="A1", fate="dosed", picture="a.png")]
    )
    path = record.write(tmp_path)
    assert LidRecord.read(tmp_path) == record
    text = path.read_text()
    for old, new, cause in (
        ('"a.png"', '"../a.png"', "picture"),
        ('"lid": 1', '"lid": 3', "no lid 3"),
        ('"format_version": 1', '"format_version": 2', "newer format"),
    ):
        path.write_text(text.replace(old, new))
        with pytest.raises(InputError, match=cause):
            LidRecord.read(tmp_path)
