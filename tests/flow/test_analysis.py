import csv
import json

import numpy as np
import pytest
from PIL import Image

from cellwarden.assay import Analysis, assays
from cellwarden.errors import InputError
from cellwarden.flow import concentrations, readers, sample
from cellwarden.flow.fingerprint.shares import Shares
from cellwarden.flow.particles import Particles

FLOW = assays()["flow"]


def analyse(path, **options):
    options = FLOW.options(**options)
    (source,) = FLOW.find(path, options)
    return FLOW.analyse(source, options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return FLOW.simulate(tmp_path_factory.mktemp("run"), 0, FLOW.simulation(particles=300))


def test_the_filter_sorts_every_particle_and_the_table_lists_it(run, tmp_path):
    path, truth = run
    analysis = analyse(path, min_um=8, max_um=19)
    stored = Analysis.from_npz(analysis.result, analysis.npz())
    FLOW.export(stored, tmp_path)
    with (tmp_path / "particles.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["particle"] for row in rows] == [str(n) for n in range(1, 301)]
    sizes = [row["size"] for row in rows]
    planted = json.loads(truth.read_text())
    kinds = [kind if kind in ("debris", "aggregate") else "cell" for kind in planted["kinds"]]
    assert np.mean(np.array(sizes) == kinds) > 0.95
    result = analysis.result
    counts = [sizes.count(name) for name in ("debris", "cell", "aggregate")]
    assert [result.debris, result.cells, result.aggregates] == counts
    per_ml = result.particle_concentration.per_ml
    assert per_ml == pytest.approx(planted["particles_per_ml"], rel=1e-3)
    assert "fractions" not in result.model_dump()


def test_the_kept_images_are_the_runs_own(run):
    analysis = analyse(run[0])
    kept = sample.Sample.of(Analysis.from_npz(analysis.result, analysis.npz()).arrays, None)
    (source,) = FLOW.find(run[0], FLOW.options())
    (whole,) = readers.open_run(source, FLOW.options()).batches()
    assert sorted(kept.rows) == list(range(300))
    assert all(map(np.array_equal, kept.particles.crops, whole[kept.rows].crops, strict=True))


def sampled(batch_size, side=2):
    count, sampler = 20_000, sample.Sampler()
    particles = Particles([np.zeros((side, side), np.uint8)] * count, np.zeros(count), None)
    is_cell = np.arange(count) % 4 == 0
    for start in range(0, count, batch_size):
        sampler.add(particles[start : start + batch_size], is_cell[start : start + batch_size])
    return sampler.sample(particles.diameters_um, None)


def test_the_sample_is_even_topped_up_with_cells_and_bounded():
    kept = sampled(2048)
    assert kept.is_random.sum() == np.count_nonzero(kept.rows % 4 == 0) == sample.SIZE
    assert np.mean(kept.rows[kept.is_random] % 4 == 0) == pytest.approx(0.25, abs=0.03)
    assert kept.rows.mean() == pytest.approx(10_000, abs=300)
    assert np.array_equal(kept.rows, sampled(7000).rows)
    assert sum(crop.nbytes for crop in sampled(2048, 300).particles.crops) < 100 * 2**20


@pytest.mark.parametrize(("count", "interval"), [(0, (0, 3.689)), (10, (4.795, 18.39))])
def test_a_counts_interval_is_the_tabulated_one(count, interval):
    assert concentrations.of_count(count, 1).interval == pytest.approx(interval, abs=0.001)


def test_a_classs_concentration_has_the_error_of_its_count_if_the_model_adds_none():
    reach = 1.96 * np.sqrt(0.3 * 0.7 / 10_000)
    shares = Shares({"dead": 0.3}, {"dead": (0.3 - reach, 0.3 + reach)}, ())
    dead = concentrations.of_classes(shares, 10_000, 2)["dead"]
    assert dead.interval == pytest.approx(concentrations.of_count(3000, 2).interval, abs=1)


def test_a_run_without_cells_says_so_and_still_has_its_figures(run):
    analysis = analyse(run[0], min_um=100, max_um=200)
    assert FLOW.summarise(analysis.result).headline == "No cells"
    assert "300 particles are under 100 µm" in analysis.result.warnings[0]
    assert [plot.title for plot in FLOW.plots(analysis)] == ["Sizes"]


def test_the_largest_debris_is_not_taken_for_a_sample_of_cells(run, tmp_path):
    path, _ = FLOW.simulate(tmp_path, 0, FLOW.simulation(particles=300, debris_percent=100, seed=1))
    result = analyse(path).result
    assert FLOW.summarise(result).headline == "Hardly any cells"
    assert "there are no shares" in result.warnings[0]
    assert not analyse(run[0]).result.is_only_debris


def test_a_filter_through_the_cells_is_warned_of_and_an_empty_one_refused(run):
    assert analyse(run[0]).result.warnings == ()
    assert "--max-um 12" in analyse(run[0], max_um=12).result.warnings[0]
    with pytest.raises(InputError, match="from 30 to 25 µm"):
        analyse(run[0], min_um=30)


def test_images_with_no_pixel_size_are_not_filtered(tmp_path):
    Image.fromarray(np.full((20, 20), 100, np.uint8)).save(tmp_path / "a.png")
    result = analyse(tmp_path).result
    assert (result.cells, result.cell_range_um, result.cell_concentration) == (1, None, None)
    with pytest.raises(InputError, match="needs the pixel size"):
        analyse(tmp_path, min_um=5)
