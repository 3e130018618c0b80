"""The watcher with the real flow assay."""

import numpy as np
import pytest
from PIL import Image

from cellwarden.assay import assays
from tests.gateways.bench import PATIENCE_S, SETTLE_S, Bench

FLOW = assays()["flow"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_is_taken_only_when_its_last_file_is_whole(tmp_path, order):
    bench = Bench(tmp_path, FLOW, FLOW.options())
    run, _ = FLOW.simulate(tmp_path, 0, FLOW.simulation(particles=40))
    files = sorted(file for file in run.iterdir() if file.suffix != ".txt")
    for file in files[::order]:
        content = file.read_bytes()
        for size in (len(content) // 2, len(content)):
            assert bench.names() == []
            bench.write(f"Monday/{run.name}/{file.name}", content[:size])
            bench.wait(20 * SETTLE_S)
    bench.wait(PATIENCE_S)
    assert bench.spooled() == [(run.name, b"".join(file.read_bytes() for file in files))]


def test_a_folder_of_images_has_no_end_so_it_must_lie_still_for_long(tmp_path):
    bench, rng = Bench(tmp_path, FLOW, FLOW.options()), np.random.default_rng(0)
    (folder := bench.watched / "export").mkdir()
    for number in range(3):
        Image.fromarray(rng.integers(90, 160, (30, 30), np.uint8)).save(folder / f"{number}.png")
        bench.wait(20 * SETTLE_S)
    assert bench.names() == []
    bench.wait(PATIENCE_S)
    ((submission, source),) = map(bench.spool.parcel, bench.spool.journal.outbox())
    assert (submission.sample.name, len(source.files)) == ("export", 3)
