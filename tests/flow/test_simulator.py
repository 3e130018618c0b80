import json
from collections import Counter
from datetime import datetime

import numpy as np
import pytest

from cellwarden.errors import InputError
from cellwarden.flow import readers, simulator
from cellwarden.flow.particles import Particles
from cellwarden.flow.simulator import Conditions


def draw(mix, count=200, seed=0, **conditions):
    return simulator.particles(mix, count, np.random.default_rng(seed), Conditions(**conditions))


def test_a_seed_gives_the_same_particles_in_the_mix_that_was_asked_for():
    (first, kinds), (second, _) = (draw({"live": 3, "debris": 1}, 600) for _ in range(2))
    assert all(map(np.array_equal, first.crops, second.crops, strict=False))
    assert np.mean(kinds == "live") == pytest.approx(0.75, abs=0.05)
    assert np.median(first.diameters_um[kinds == "live"]) == pytest.approx(12.5, abs=0.3)


@pytest.mark.parametrize("kind", simulator.KINDS)
def test_size_parts_cells_from_debris_and_aggregates_but_not_from_foreign_kinds(kind):
    low, high = {"debris": (0, 7), "aggregate": (19, 50)}.get(kind, (7, 19))
    sizes_um = draw({kind: 1}, 100)[0].diameters_um
    assert np.mean((low < sizes_um) & (sizes_um < high)) > 0.85


def test_dead_cells_are_fainter_than_live_ones_and_the_two_overlap():
    live, dead = ([crop.std() for crop in draw({kind: 1})[0].crops] for kind in ("live", "dead"))
    assert 0.75 < np.mean(np.greater.outer(live, dead)) < 0.99


def test_a_cell_is_a_lens_whose_middle_is_bright_on_one_side_of_the_focus():
    def middle(**conditions):
        crops = draw({"live": 1}, 50, **conditions)[0].crops
        return np.mean([crop[len(crop) // 2, crop.shape[1] // 2] for crop in crops])

    assert middle(focus_um=-15) + 10 < middle() < middle(focus_um=15) - 10
    assert middle(brightness=87.5) == pytest.approx(middle() / 2, rel=0.02)


@pytest.mark.parametrize("mix", [{"plankton": 1}, {}, {"live": 0}, {"live": 2, "dead": -1}])
def test_an_impossible_mix_is_refused(mix):
    with pytest.raises(InputError):
        draw(mix)


def test_a_written_run_reads_back_as_the_particles_that_were_drawn(tmp_path):
    mix, started = {"live": 8, "debris": 3, "aggregate": 1}, datetime(2025, 3, 4, 10, 30)
    folder, rng = tmp_path / "day 3", np.random.default_rng(0)
    beside = simulator.write_run(folder, mix, 1200, rng, per_ml=4e5, started=started)
    assert len(list(folder.glob("*.tif"))) > 1

    options = readers.ReadOptions()
    (source,) = readers.find_runs(folder, options)
    readers.check_run(source, options)
    run = readers.open_run(source, options)
    read = Particles.joined(list(run.batches()))
    again = np.random.default_rng(0)
    again.integers(2**63)
    drawn, kinds = simulator.particles(mix, 1200, again)
    for ours, theirs in zip(drawn.crops, read.crops, strict=True):
        assert (np.atleast_3d(theirs) == ours[..., None]).all()
    assert read.diameters_um == pytest.approx(drawn.diameters_um, abs=1e-3)
    assert (run.simulated, run.um_per_px, run.acquired) == (True, 0.7, started)
    assert 1200 / run.volume_ml == pytest.approx(4e5)
    truth = json.loads(beside.read_text())
    assert (truth["kinds"], truth["counts"]) == (list(kinds), Counter(kinds))
