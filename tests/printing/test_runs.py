import queue
import time

import pytest

from cellwarden.devices.simulated.terminal import Fault
from cellwarden.errors import InputError
from cellwarden.images import read_image
from cellwarden.printing import (
    Bench,
    LidFolder,
    Placement,
    PlantedCurve,
    Question,
    Run,
    Simulation,
    Station,
    set_up_simulated,
)
from cellwarden.printing.bench.operator import SimulatedOperator
from cellwarden.printing.bench.simulation import CAMERA, UL_PER_MM, machine
from cellwarden.printing.setup import Calibration, write_setup
from cellwarden.screens.design import Control
from cellwarden.screens.lid import LidRecord
from cellwarden.spheroids.segmentation import segment
from tests.printing.rig import COARSE, aiming_error_mm, misdeeds, plan_of, run, seeded

PLAN = plan_of()


def named(plan, name):
    return next((d.x_mm, d.y_mm) for d in plan.lid(1).drops if d.name == name)


@pytest.mark.parametrize("firmware", ["grbl", "marlin"])
def test_a_lid_goes_from_seeding_to_pictures_and_its_lost_drops_are_named(tmp_path, firmware):
    curves = {"Eto": PlantedCurve(ec50=1, floor=0)}
    with seeded(tmp_path, PLAN, firmware=firmware, curves=curves) as (station, lid):
        station.bench.arrange(Placement(x_mm=-7, y_mm=7, turn_deg=20, lost=[named(PLAN, "A1")]))
        assert "5 dosed; 1 missing (A1)" in run(station, "dose", lid).step
        world = station.bench.world()
        assert misdeeds(lid, world) == []
        assert aiming_error_mm(lid, world.dishes[lid.id]) < 0.2
        station.bench.arrange(Placement(x_mm=10, turn_deg=-20, lost=[named(PLAN, "B3")]))
        assert run(station, "photograph", lid).warnings == ()
        viabilities = {round(drop.viability, 2) for drop in station.bench.truth(lid.id).drops}
    assert viabilities == {0.9, 0.45, 0.03}
    record = LidRecord.read(lid.path)
    assert {d.name for d in record.drops if d.fate == "missing"} == {"A1", "B3"}
    assert (record.simulated, record.um_per_px, lid.next_stage()) == (True, 4, None)
    assert len(lid.files()) == 5
    for file in lid.files()[1:]:
        assert 300 < segment(read_image(file).pixels, um_per_px=4).shapes[0].diameter_um < 900


def test_the_tube_is_flushed_before_a_solution_that_the_last_would_spoil(tmp_path):
    plan = plan_of((1000,), positive=Control(name="STS", dose=1), positive_controls=2)
    asked = []
    with seeded(tmp_path, plan, camera=COARSE) as (station, lid):
        run(station, "dose", lid, lambda _, s: s.question and asked.append(s.question.topic))
        drops = station.bench.truth(lid.id).drops
    steps = [topic for topic in asked if topic in ("flush", "load", "place")]
    assert steps == ["flush", "load", "place", "load", "flush", "load"]
    carried = [drop.contents["Eto"] for drop in drops if drop.contents.get("STS")]
    assert len(carried) == 2
    assert 0 < max(carried) < 1000 * 1e-4


def test_a_wrong_lid_gets_nothing_and_the_right_one_is_dosed_afterwards(tmp_path):
    with seeded(tmp_path, PLAN, camera=COARSE) as (station, lid):
        other = LidFolder.create(tmp_path / "other", PLAN, 1, lid_id="second")
        run(station, "seed", other)
        station.bench.arrange(Placement(lid_id=other.id))
        assert "is not screen lid 1" in run(station, "dose", lid).step
        assert {drop.volume_ul // 1.01 for drop in station.bench.truth(other.id).drops} == {29}
        assert run(station, "dose", lid).state == "done"
        assert misdeeds(lid, station.bench.world()) == []


def test_a_lid_that_is_knocked_in_a_changeover_is_found_again(tmp_path):
    with seeded(tmp_path, PLAN, camera=COARSE) as (_, lid):
        pass
    with Bench(tmp_path / "printer") as bench, Station(tmp_path / "printer") as station:

        def knock(_, status):
            if status.question and "solution 3" in status.question.text:
                bench.knock(3, -2, 4)

        assert "was moved" in run(station, "dose", lid, knock).warnings[0]
        assert misdeeds(lid, bench.world()) == []
        assert aiming_error_mm(lid, bench.truth(lid.id)) < 0.2


def test_a_lid_that_is_picked_up_to_read_its_label_is_found_again(tmp_path):
    with seeded(tmp_path, plan_of(marker=False), camera=COARSE) as (_, lid):
        pass
    with Bench(tmp_path / "printer") as bench, Station(tmp_path / "printer") as station:
        knocks = [(1.5, -1)]

        def knock(_, status):
            if status.question and status.question.topic == "orientation" and knocks:
                bench.knock(*knocks.pop())

        assert "6 dosed" in run(station, "dose", lid, knock).step
        assert not knocks
        assert aiming_error_mm(lid, bench.truth(lid.id)) < 0.2


def test_the_plan_has_suspension_for_every_drop_that_is_seeded(tmp_path):
    with seeded(tmp_path, PLAN) as (station, lid):
        seeded_ul = sum(drop.volume_ul for drop in station.bench.truth(lid.id).drops)
    assert PLAN.suspension_ul > seeded_ul + PLAN.design.dead_volume_ul


def test_seeding_goes_on_in_line_when_the_lid_was_taken_off_halfway(tmp_path):
    set_up_simulated(tmp_path, Simulation(camera=COARSE, lost_share=0))
    lid = LidFolder.create(tmp_path / "lid", plan_of(rows=3, replicates=3), 1, lid_id="first")
    with Station(tmp_path) as station:
        assert run(station, "seed", lid, lambda r, s: s.done == 14 and r.stop()).state == "stopped"
        station.bench.call(do="incubate", lid_id=lid.id)
        station.bench.arrange(Placement(x_mm=3, y_mm=-2, turn_deg=8))
        assert run(station, "seed", lid).state == "done"
        dish = station.bench.truth(lid.id)
    for drop in lid.pattern.drops:
        assert dish.at(drop.x_mm, drop.y_mm).aimed_mm == pytest.approx(
            (drop.x_mm, drop.y_mm), abs=0.2
        )


def test_the_evaporation_clock_runs_on_through_an_interruption(tmp_path):
    with seeded(tmp_path, PLAN, camera=COARSE) as (station, lid):
        stopped = run(station, "dose", lid, lambda r, s: s.done == 3 and r.stop())
        assert "drying" in stopped.step
        assert station.bench.world().head_mm["X"] == station.setup.waste_x_mm
        station.bench.call(do="wait", until_s=station.now_s() + 3600)
        assert "6 dosed" in run(station, "dose", lid).step
    [warning] = lid.record().warnings
    assert 60 < int(warning.removeprefix("The lid was out for ").split()[0]) < 66


@pytest.mark.parametrize(
    ("dosed", "warning"), [(0, "Dosing began 34.0 h after seeding"), (3, "spread over 10.0 h")]
)
def test_dosing_that_is_resumed_much_later_is_recorded(tmp_path, dosed, warning):
    with seeded(tmp_path, PLAN, camera=COARSE) as (station, lid):
        run(station, "dose", lid, lambda r, s: s.total and s.done == dosed and r.stop())
        station.bench.call(do="incubate", lid_id=lid.id)
        station.bench.call(do="wait", until_s=station.now_s() + 9.94 * 3600)
        shown = run(station, "dose", lid).warnings
    assert shown == lid.record().warnings
    assert [warning in one for one in shown] == [True]


def test_going_on_early_or_with_dosing_unfinished_is_asked_and_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(SimulatedOperator, "wait_until", lambda *_: None)
    asked = []
    with seeded(tmp_path, PLAN, camera=COARSE) as (station, lid):
        run(station, "dose", lid, lambda r, s: s.done == 2 and r.stop())
        ended = run(
            station, "photograph", lid, lambda _, s: s.question and asked.append(s.question)
        )
    assert [question.topic for question in asked[:2]] == ["unfinished", "early"]
    assert "4 not dosed" in ended.step
    assert {drop.note for drop in lid.record().drops} == {"", "dosing was given up before its turn"}
    assert lid.record().warnings[0] == "Dosing began 0.0 h after seeding, and not 24 h."


def test_only_a_start_and_each_fresh_answer_let_the_machine_move(tmp_path):
    set_up_simulated(tmp_path, Simulation(camera=COARSE))
    statuses = queue.SimpleQueue()

    def reached(state):
        while (status := statuses.get(timeout=20)).state != state:
            pass
        return status

    with Bench(tmp_path) as bench, Station(tmp_path) as station:
        lid = LidFolder.create(tmp_path / "lid", PLAN, 1)
        seeding = Run(station, "seed", lid, on_status=statuses.put)
        assert bench.terminal.lines == 0
        seeding.start()
        with pytest.raises(InputError, match="busy"):
            Run(station, "check").start()
        question = reached("asking").question
        with pytest.raises(InputError, match="one of: done"):
            seeding.answer(question.id, "")
        seeding.pause()
        lines = bench.terminal.lines
        seeding.answer(question.id, "Done")
        reached("paused")
        assert bench.terminal.lines == lines
        seeding.resume()
        assert reached("asking").question.topic == "load"
        with pytest.raises(InputError, match="no longer open"):
            seeding.answer(question.id, "done")
        lines = bench.terminal.lines
        seeding.stop()
        assert (seeding.wait(20).state, bench.terminal.lines) == ("stopped", lines)


def test_an_emergency_stop_in_a_stroke_leaves_that_drop_flagged(tmp_path):
    set_up_simulated(tmp_path, Simulation(camera=COARSE))
    lid = LidFolder.create(tmp_path / "lid", plan_of(marker=False), 1)
    with Station(tmp_path) as station:
        # With no word from the board, the stroke stays in hand.
        station.bench.inject(Fault(kind="mute", matching=r" A\d", after_lines=8))
        seeding = Run(station, "seed", lid, unattended=True)
        seeding.start()
        while len(getattr(station.bench.world().dishes.get(lid.id), "drops", ())) < 3:
            time.sleep(0.01)
        seeding.emergency_stop()
        assert seeding.wait(5).state == "stopped"
        assert "its seeding was interrupted: A3" in run(station, "seed", lid).step
        assert [round(drop.volume_ul) for drop in station.bench.truth(lid.id).drops] == [30] * 6


@pytest.mark.parametrize(
    "camera", [CAMERA, COARSE.model_copy(update={"turn_deg": -88, "mirrored": True, "y_mm": 12.4})]
)
def test_the_calibrations_find_the_true_pump_and_camera(tmp_path, camera):
    set_up_simulated(tmp_path, Simulation(camera=camera))
    with Station(tmp_path) as station:
        station.keep(Calibration())
        with pytest.raises(InputError, match="pump is not calibrated"):
            Run(station, "seed", LidFolder.create(tmp_path / "lid", PLAN, 1))
        for task in ("calibrate-pump", "calibrate-camera"):
            assert run(station, task).state == "done"
        found = station.calibration
        assert station.bench.world().mishaps == []
    assert found.pump.ul_per_mm == pytest.approx(UL_PER_MM, rel=0.002)
    assert found.camera.um_per_px == pytest.approx(camera.um_per_px, rel=0.015)
    assert found.camera.turn_deg == pytest.approx(camera.turn_deg, abs=1)
    assert (found.camera.x_mm, found.camera.y_mm) == pytest.approx((24.3, camera.y_mm), abs=0.08)
    assert found.camera.mirrored == camera.mirrored


def test_a_dry_run_pumps_nothing_and_a_plan_out_of_reach_moves_nothing(tmp_path):
    set_up_simulated(tmp_path, simulation := Simulation())
    lid = LidFolder.create(tmp_path / "lid", PLAN, 1)
    with Station(tmp_path) as station:
        assert run(station, "dry-run", lid).done == len(lid.pattern.drops)
        before = station.bench.world()
    assert (before.head_mm["A"], before.mishaps, lid.stages()["seed"].state) == (0, [], "not begun")
    write_setup(tmp_path, machine(simulation).model_copy(update={"x_min_mm": -200}))
    with Station(tmp_path) as station:
        assert "camera cannot reach" in run(station, "seed", lid).step
        assert station.bench.world().ahead_s == before.ahead_s


def test_stages_keep_their_order_and_a_folder_keeps_its_lid(tmp_path):
    with seeded(tmp_path, PLAN) as (station, lid):
        with pytest.raises(InputError, match="seeding of screen lid 1 is finished"):
            Run(station, "seed", lid)
        with pytest.raises(InputError, match="has not been dosed"):
            Run(station, "photograph", lid)
        with pytest.raises(InputError, match="holds that printer"), Station(station.folder):
            pass
    with pytest.raises(InputError, match="holds another lid"):
        LidFolder.create(lid.path, plan_of((1, 20)), 1)
    (lid.path / "journal.log").unlink()
    with pytest.raises(InputError, match="is gone"):
        LidFolder.create(lid.path, PLAN, 1)


@pytest.mark.parametrize(("typed", "meant"), [(" 298,5 mg", "298.5"), ("nan", None), ("0", None)])
def test_a_mass_is_read_as_people_type_it(typed, meant):
    question = Question(topic="weigh", text="", choices=(), unit="mg")
    if meant:
        assert question.accept(typed) == meant
    else:
        with pytest.raises(InputError, match="positive number of mg"):
            question.accept(typed)
