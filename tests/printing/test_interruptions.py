"""No drop is dosed twice or skipped silently, as the simulated bench's ground truth judges it.

These try each kind of step, and `benchmarks.printer_faults` tries every one. A real SIGKILL
is in tests/services/test_screens.py.
"""

import copy
import itertools
import re
from types import SimpleNamespace

import pytest

from cellwarden.devices.simulated.terminal import Fault
from cellwarden.printing import Bench, LidFolder, Simulation, Station, set_up_simulated, visit
from cellwarden.printing.pattern import place_mm
from tests.printing.rig import COARSE, at_each_step, misdeeds, plan_of, run

TINY = plan_of(doses=(1,), rows=1, replicates=1, marker=False)
PUMPING = "G1 [AE]"
both = pytest.mark.parametrize("firmware", ["grblhal", "marlin"])


@pytest.fixture
def trial(tmp_path, monkeypatch, firmware):
    """Interrupts the dosing of a new lid, resumes it, and gives the first run's end and the fates.

    The bench tells where the lid lies, which spares a survey each time. The benchmark makes them.
    """
    set_up_simulated(tmp_path, Simulation(firmware=firmware, lost_share=0, camera=COARSE))
    names = itertools.count()
    with Bench(tmp_path) as bench, Station(tmp_path) as station:

        def told(*_):
            dish = bench._physics.dish
            return SimpleNamespace(
                place_mm=lambda drop: station.setup.lid_mm + dish.on_holder_mm(place_mm(drop)),
                has=lambda _: True,
                lies_unmoved=lambda: True,
            )

        def attempt(interrupted, task="dose"):
            folder, world = tmp_path / f"lid {next(names)}", bench._physics.world
            if task == "dose":
                model.path.copy(folder)
            world.dishes = {model.id: copy.deepcopy(dish)} if task == "dose" else {}
            lid = LidFolder.create(folder, TINY, 1)
            first = interrupted(lambda **named: run(station, task, lid, **named))
            while (stage := lid.next_stage()) != "photograph":
                assert run(station, stage, lid).state == "done"
            assert misdeeds(lid, bench.world()) == []
            return first, [drop.fate for drop in lid.record().drops]

        model = LidFolder.create(tmp_path / "model", TINY, 1)
        run(station, "seed", model)
        dish = bench.truth(model.id)
        monkeypatch.setattr(visit, "find_lid", told)
        attempt.bench = bench
        yield attempt


def struck(trial, task="dose", **fault):
    def interrupted(start):
        trial.bench.inject(Fault(**fault))
        return start()

    return trial(interrupted, task)


@both
def test_the_port_may_drop_anywhere_in_a_run(trial):
    # A drop takes 6 lines on GRBL and 9 on Marlin, so each trial strikes another of them.
    for line in itertools.count(0, 17):
        first, fates = struck(trial, kind="unplug-after", after_lines=line)
        assert fates.count("dosed") >= len(fates) - 1
        if first.state == "done":
            break
        assert "connection" in first.step
    assert line > 40


@both
@pytest.mark.parametrize(("kind", "given_ul"), [("unplug", 0), ("unplug-after", 5)])
def test_a_drop_is_flagged_whether_or_not_its_line_got_through(trial, kind, given_ul):
    _, fates = struck(trial, kind=kind, matching=PUMPING, after_lines=7)
    assert fates.count("in doubt") == 1
    [dish] = trial.bench.world().dishes.values()
    assert sum(drop.added_ul for drop in dish.drops) == pytest.approx(10 + given_ul, abs=0.1)


@pytest.mark.parametrize(("firmware", "task"), [("grblhal", "seed"), ("marlin", "dose")])
@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_the_process_may_die_around_each_kind_of_entry_and_stroke(trial, task):
    def dying_at(step):
        def strike(steps=itertools.count()):  # noqa: B008
            # From then on, nothing more reaches the journal.
            if next(steps) >= step:
                raise SystemExit

        def interrupted(start):
            with at_each_step(strike, lambda data: re.search(PUMPING.encode(), data)):
                return start()

        return interrupted

    # Four entries and six strokes of flushing come first. Then a drop is flagged after its entry,
    # after its stroke, and before the entry which follows that.
    for step in (5, 11, 13, 14, 15, 16, 17, 18):
        first, fates = trial(dying_at(step), task)
        assert first.state == "failed"
        assert len(fates) - fates.count("dosed") == (step in (15, 16, 17))


@both
@pytest.mark.parametrize("kind", ["reset", "limit"])
def test_half_a_dose_is_flagged_and_not_topped_up(trial, kind):
    first, fates = struck(trial, kind=kind, matching=PUMPING, after_lines=7)
    assert (first.state, fates.count("in doubt")) == ("failed", 1)
    [dish] = trial.bench.world().dishes.values()
    assert sorted(drop.added_ul for drop in dish.drops) == pytest.approx([2.5, 5, 5], abs=0.02)


@pytest.mark.parametrize("firmware", ["marlin"])
def test_a_dose_that_was_certainly_not_given_is_given_on_resuming(trial):
    first, fates = struck(trial, kind="cold", matching=PUMPING, after_lines=7)
    assert "cold extrusion" in first.step
    assert fates == ["dosed"] * 3
