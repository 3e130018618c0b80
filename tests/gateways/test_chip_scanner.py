"""The watcher with the real counting assay, and the gateway's settings."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from cellwarden.assay import assays
from cellwarden.platform.errors import SetupError
from cellwarden_services.gateways import chip_scanner
from tests.gateways.bench import PATIENCE_S, SETTLE_S, Bench

COUNTING = assays()["counting"]


def noise(seed=0, side_px=512):
    return np.random.default_rng(seed).integers(10, 60, (side_px, side_px), np.uint8)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("preallocated", [False, True])
def test_an_image_is_taken_only_when_its_pausing_writer_has_finished(
    tmp_path, suffix, preallocated
):
    bench, whole = Bench(tmp_path, COUNTING, COUNTING.options()), tmp_path / f"whole{suffix}"
    Image.fromarray(noise()).save(whole)
    content = whole.read_bytes()
    for size in (0, 10, len(content) // 2, len(content) - 5000):
        bench.write(f"scan{suffix}", content[:size].ljust(preallocated * len(content), b"\0"))
        bench.wait(20 * SETTLE_S)
    bench.write(f"scan{suffix}", content)
    bench.write("scan.json", b"{}")
    bench.wait(PATIENCE_S)
    assert bench.spooled() == [("scan", content)]


@pytest.mark.parametrize(("preallocates", "name"), [(True, "a (may be unfinished)"), (False, "a")])
def test_a_valid_image_that_stays_half_black_is_marked(tmp_path, preallocates, name):
    bench = Bench(tmp_path, COUNTING, COUNTING.options(), preallocates=preallocates)
    pixels = tifffile.memmap(bench.watched / "a.tif", shape=(512, 512), dtype=np.uint8)
    pixels[:256] = noise()[:256]
    pixels.flush()
    bench.wait(PATIENCE_S)
    assert bench.names() == [name]


def test_a_folder_of_spots_is_taken_as_one_chip_once_it_is_full(tmp_path):
    bench = Bench(tmp_path, COUNTING, COUNTING.options(chip="2x3", target=90))
    (folder := bench.watched / "Monday" / "chip 7").mkdir(parents=True)
    for index in range(6):
        assert bench.spooled() == []
        Image.fromarray(noise(index)).save(folder / f"r{index // 3 + 1}_c{index % 3 + 1}.jpg")
        bench.wait(20 * SETTLE_S)
    ((submission, source),) = map(bench.spool.parcel, bench.spool.journal.outbox())
    assert (submission.sample.name, len(source.files)) == ("chip 7", 6)
    assert submission.options == {"chip": "2x3", "target": 90}


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("TOKEN", "", "Set CELLWARDEN_TOKEN"),
        ("TOKEN", "é", "Set CELLWARDEN_TOKEN"),
        ("COUNTING_CHIP", "14", "Set CELLWARDEN_COUNTING_CHIP .*ROWSxCOLUMNS"),
        ("COUNTING_TRAGET", "90", "CELLWARDEN_COUNTING_TRAGET is no option.* TARGET"),
        ("STATE_FOLDER", "scans/state", "outside the watched folder"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, monkeypatch, variable, value, cause):
    monkeypatch.chdir(tmp_path)
    right = {"URL": "http://127.0.0.1", "TOKEN": "x", "WATCH_FOLDER": "scans", "STATE_FOLDER": "s"}
    for name, text in (right | {variable: value}).items():
        monkeypatch.setenv(f"CELLWARDEN_{name}", text)
    # Were a setting accepted, this would end the test before the gateway starts.
    monkeypatch.setattr("cellwarden_services.gateways.process.Spool", None)
    with pytest.raises(SetupError, match=cause):
        chip_scanner.serve()
