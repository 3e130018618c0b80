import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier

from cellwarden.errors import InputError
from cellwarden.flow import simulator
from cellwarden.flow.monitor.card import LIMIT, Monitor
from cellwarden.flow.monitor.checking import Checker
from cellwarden.flow.monitor.gaussians import Gaussians, terms
from cellwarden.flow.monitor.limits import Limits
from cellwarden.flow.monitor.portraits import portraits
from cellwarden.flow.monitor.training import train
from cellwarden.flow.particles import Particles
from cellwarden.flow.tiles import choose


def draw(seed, count=800, mix=None, **changes):
    """A usual run, with any of its shares or conditions replaced."""
    rng = np.random.default_rng(seed)
    conditions = replace(simulator.usual_conditions(rng), **changes)
    return simulator.particles(simulator.usual_mix(rng) | (mix or {}), count, rng, conditions)


def trained(references, effort=0.04):
    return train(references, seed=0, progress=lambda *_: None, effort=effort)


@pytest.fixture(scope="module")
def references():
    """Ten that count, a repeat, and one that is too small."""
    runs = {f"day {day}": draw(day)[0] for day in range(10)}
    return runs | {"again": runs["day 2"][100:], "brief": draw(10, 50)[0]}


@pytest.fixture(scope="module")
def model(references):
    monitor, onnx = trained(list(references.items()))
    return Monitor.model_validate_json(monitor.model_dump_json()), onnx


@pytest.fixture(scope="module")
def checker(model):
    return Checker(*model)


@pytest.mark.parametrize("count", [200, 800, 2000])
def test_usual_runs_raise_no_alert_whatever_their_size(checker, count):
    for seed in (100, 101):
        checked = checker.check(draw(seed, count)[0])
        assert checked.drift.score < LIMIT
        assert (checked.drift.alert, checked.drift.cause, len(checked.explaining)) == (
            False,
            None,
            0,
        )
        assert checked.drift.message == "This run is within the limits of the 10 reference runs."


@pytest.mark.parametrize("kind", ["bead", "droplet"])
def test_a_new_kind_raises_an_alert_that_shows_its_particles(checker, kind):
    particles, kinds = draw(110, 2000, {kind: 0.053})
    checked = checker.check(particles)
    assert (checked.drift.alert, checked.drift.cause) == (True, "new kind")
    told = int(re.search(r"About (\d+)% of its particles", checked.drift.message)[1])
    assert told == pytest.approx(100 * np.mean(kinds == kind), abs=1.2)
    assert np.mean(kinds[checked.explaining] == kind) > 0.85
    assert set(kinds[checked.explaining[:40]]) == {kind}


@pytest.mark.parametrize(
    ("changes", "cause", "words"),
    [
        ({"mix": {"live": 0.2, "dead": 0.5}}, "mix", "as dying cells are"),
        ({"mix": {"debris": 1.5}}, "size", "smaller"),
        ({"focus_um": -15}, "focus", "check the focus"),
        ({"brightness": 90}, "lighting", "darker: check the lighting"),
    ],
)
def test_a_gross_change_is_named(checker, changes, cause, words):
    drift = checker.check(draw(120, **changes)[0]).drift
    assert (drift.score > LIMIT, drift.cause) == (True, cause)
    assert words in drift.message


def test_the_map_keeps_each_kind_together(checker, model):
    particles, kinds = draw(130, 1000, dict.fromkeys(("live", "dead", "debris", "aggregate"), 1))
    points = checker.check(particles).points
    neighbours = KNeighborsClassifier(10).fit(points[:500], kinds[:500])
    assert neighbours.score(points[500:], kinds[500:]) > 0.75
    assert len(model[0].model_dump_json()) < 40_000


def test_a_reference_is_judged_by_the_others(checker, model, references):
    for reference in model[0].references[:3]:
        drift = checker.check(references[reference.name]).drift
        assert drift.score == pytest.approx(reference.score, abs=0.05)
        assert "the other 9 reference runs" in drift.message
        assert reference.name in drift.message


def test_repeated_and_tiny_references_are_left_out_with_a_warning(model):
    assert [reference.name for reference in model[0].references] == [f"day {n}" for n in range(10)]
    assert "Reference again was left out: it repeats day 2." in model[0].warnings
    assert any("brief was left out: it has 50 particles" in line for line in model[0].warnings)


def test_a_spoilt_reference_is_pointed_out_though_the_monitor_has_learned_it(references):
    spoilt, kinds = draw(140, 800, {"bead": 0.2})
    sound = list(references.items())[:9]
    monitor, onnx = trained([*sound, ("spoilt", spoilt)])
    assert max(monitor.references, key=lambda reference: reference.score).name == "spoilt"
    assert any("Reference spoilt is itself unlike" in warning for warning in monitor.warnings)
    checked = Checker(monitor, onnx).check(spoilt)
    assert checked.drift.alert
    assert np.mean(kinds[checked.explaining] == "bead") > 0.8


def test_too_few_references_give_a_map_and_no_verdict(references):
    monitor, onnx = trained(list(references.items())[:4], effort=0.001)
    checked = Checker(monitor, onnx).check(draw(150, 300, {"bead": 1})[0])
    assert (checked.drift.score, checked.drift.alert, checked.points.shape) == (
        None,
        False,
        (300, 2),
    )
    assert "takes 5 runs or more, and this monitor has 4" in checked.drift.message
    assert monitor.warnings == (checked.drift.message,)
    with pytest.raises(InputError, match="reference runs of 200 particles"):
        trained([("brief", references["brief"])])


@pytest.mark.parametrize("count", [0, 1, 199])
def test_too_few_particles_give_no_verdict(checker, count):
    checked = checker.check(draw(160, count, {"bead": 1})[0])
    assert (checked.drift.score, checked.points.shape) == (None, (count, 2))
    assert f"needs 200 particles, and this run has {count}" in checked.drift.message


@pytest.mark.parametrize(
    "crop",
    [np.zeros((30, 30), np.uint8), np.full((1, 1, 3), 9, np.uint16), np.eye(200, dtype=np.float32)],
)
def test_a_run_of_one_senseless_image_raises_an_alert(checker, crop):
    checked = checker.check(Particles([crop] * 200, np.full(200, np.nan), None))
    assert checked.drift.alert
    assert np.isfinite(checked.points).all()


def test_checking_needs_no_training_library():
    probe = (
        "import sys, cellwarden.flow.monitor.checking; print({'torch', 'sklearn'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_a_portrait_is_the_same_when_its_particle_is_turned():
    particles, _ = draw(170, 100)
    turned = replace(particles, crops=[np.rot90(crop) for crop in particles.crops])
    before, after = (portraits(some, choose([particles])) for some in (particles, turned))
    assert np.median(np.abs(after - before)) < 0.03 * np.median(before.std(axis=0))


def test_log_densities_agree_with_scipy():
    rng = np.random.default_rng(0)
    roots, means, points = (rng.normal(size=shape) for shape in ((3, 5, 9), (3, 5), (50, 5)))
    mixture = Gaussians(np.ones(3), means, roots @ roots.mT)
    theirs = [
        stats.multivariate_normal(*one).logpdf(points)
        for one in zip(means, mixture.covariances, strict=True)
    ]
    ours = mixture.logs(terms(points)).T - 5 / 2 * np.log(2 * np.pi)
    assert ours == pytest.approx(np.array(theirs), abs=1e-4)


@pytest.mark.parametrize(("runs", "count"), [(5, 2000), (20, 2000), (20, 200)])
def test_limits_give_about_their_two_percent_of_false_alarms_on_normal_measures(runs, count):
    rng, measures, alarms = np.random.default_rng(0), 15, 0
    for _ in range(1000):
        sizes = np.append(np.full(runs, 2000), count)
        values = rng.normal(0, np.sqrt(0.05**2 + 1 / sizes)[:, None], (runs + 1, measures))
        gains = rng.normal(4, 0.5, (runs + 1, 1))
        limits = Limits(sizes[:-1], values[:-1], np.ones((runs, measures)), gains[:-1], sizes[:1])
        alarms += limits.scores(values[-1], gains[-1, 0], count).max() > LIMIT
    assert 0.004 < alarms / 1000 < 0.03
