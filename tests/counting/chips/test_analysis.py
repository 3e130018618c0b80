"""From files to results, exports and figures, on cells that lie well apart."""

import csv
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
import tifffile

from cellwarden.assay import Analysis, Compared
from cellwarden.counting.declaration import ASSAY
from cellwarden.counting.options import Options, Simulation
from cellwarden.errors import InputError
from cellwarden.report.pages import png
from tests.counting.chips.drawn import drawn

PITCH_PX = 160
COUNTS = np.array([[14, 15, 0, 16], [15, 16, 14, 15], [16, 42, 15, 14]])
LOOK = {"pitch": (PITCH_PX, PITCH_PX), "radius": 5, "apart": 13}
CHIP = drawn(COUNTS.shape, cells=COUNTS, **LOOK)
OPTIONS = {"chip": "3x4", "target": 15, "um_per_px": 2}


def analysed(path, **options):
    """As the dashboard has it, after it was stored."""
    (source,) = ASSAY.find(path, Options(**options))
    analysis = ASSAY.analyse(source, Options(**options))
    result = ASSAY.result.model_validate_json(analysis.result.model_dump_json())
    return Analysis.from_npz(result, analysis.npz())


def saved(path, pixels):
    cv2.imwrite(path, pixels)
    return path


def counts(result):
    return np.array([s.count for s in result.spots], float).reshape(result.chip.rows, -1)


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("chip") / "chip.png", CHIP.pixels)


@pytest.fixture(scope="module")
def stitched(scan):
    return analysed(scan, **OPTIONS)


@pytest.fixture(scope="module")
def spot_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spots")
    for row, column in np.ndindex(COUNTS.shape):
        spot = CHIP.pixels[row * PITCH_PX :, column * PITCH_PX :][:PITCH_PX, :PITCH_PX]
        saved(folder / f"{'ABC'[row]}{column + 1}.png", spot)
    (folder / "A2.png").unlink()
    (folder / "B1.png").write_bytes((folder / "B1.png").read_bytes()[:500])
    return folder


@pytest.fixture(scope="module")
def spots(spot_files):
    return analysed(spot_files, **OPTIONS, max_bad_spots=2, max_cv_percent=90, tolerance_percent=30)


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    pixels = drawn((1, 1), cells=20, **LOOK).pixels
    return analysed(saved(tmp_path_factory.mktemp("image") / "a.png", pixels), target=20)


def test_a_stitched_chip_gives_each_spots_count_and_names_the_odd_ones(stitched):
    result = stitched.result
    assert counts(result) == pytest.approx(COUNTS, abs=1, rel=0.1)
    assert result.count == counts(result).sum()
    assert result.diameter_um == pytest.approx(2 * 11, rel=0.15)
    odd = {spot.name: spot.remarks for spot in result.spots if spot.remarks}
    assert odd == {"r01c03": ("empty", "off target"), "r03c02": ("high", "off target")}
    assert all(name in " ".join(result.warnings) for name in odd)
    summary = ASSAY.summarise(result)
    assert (summary.headline[:5], summary.standing) == ("Fail:", "bad")


def test_a_turned_chip_is_numbered_as_it_lies_and_says_so(stitched, tmp_path):
    result = analysed(saved(tmp_path / "a.png", np.rot90(CHIP.pixels)), **OPTIONS).result
    assert counts(result) == pytest.approx(np.rot90(counts(stitched.result)), abs=1)
    assert "4 rows and 3 columns" in result.warnings[-1]


def test_a_folder_flags_its_missing_and_broken_spots_and_cannot_pass(spots, spot_files):
    result, expected = spots.result, COUNTS.astype(float)
    expected[0, 1] = expected[1, 0] = np.nan
    assert counts(result) == pytest.approx(expected, abs=1, rel=0.1, nan_ok=True)
    flagged = {spot.name: spot.flags for spot in result.spots if spot.flags}
    assert flagged == {"r01c02": ("missing",), "r02c01": ("unreadable",)}
    assert "truncated" in next(words for words in result.warnings if "B1.png" in words)
    assert result.check.verdict == "unsure"
    (source,) = ASSAY.find(spot_files, options := Options(chip="3x4"))
    with pytest.raises(InputError, match="1 spot of 3x4 missing: r01c02"):
        ASSAY.check(source, options)


def test_an_image_is_no_chip_and_is_checked_as_one_spot(single):
    result = single.result
    assert result.count == pytest.approx(20, abs=1)
    assert (result.chip, result.spots, result.check.verdict) == (None, (), "pass")
    assert [row["count"] for row in ASSAY.records(result)] == [result.count]


def test_the_table_of_cells_fits_the_label_image_and_the_spots(stitched, tmp_path):
    ASSAY.export(stitched, tmp_path)
    labels, rows = tifffile.imread(tmp_path / "labels.tif"), table(tmp_path / "cells.csv")
    assert (labels.shape, labels.max()) == (CHIP.pixels.shape, stitched.result.count)
    for row in rows:
        x, y = float(row["x_px"]), float(row["y_px"])
        assert labels[round(y), round(x)] == int(row["label"])
        assert (int(row["row"]), int(row["column"])) == (y // PITCH_PX + 1, x // PITCH_PX + 1)
        assert float(row["area_um2"]) == pytest.approx(4 * float(row["area_px"]), abs=0.03)
    x, y = CHIP.centres.astype(int).T
    assert np.mean(labels[y, x] > 0) > 0.95
    records = ASSAY.records(stitched.result)
    assert [record["count"] for record in records] == counts(stitched.result).ravel().tolist()


def test_a_folders_labels_are_named_and_sized_as_its_images(spots, tmp_path):
    ASSAY.export(spots, tmp_path)
    with ZipFile(tmp_path / "labels.zip") as archive:
        assert len(archive.namelist()) == 10
        labels = cv2.imdecode(np.frombuffer(archive.read("C2.png"), np.uint8), cv2.IMREAD_UNCHANGED)
    rows = [r for r in table(tmp_path / "cells.csv") if (r["row"], r["column"]) == ("3", "2")]
    under = [labels[round(float(row["y_px"])), round(float(row["x_px"]))] for row in rows]
    assert labels.shape == (PITCH_PX, PITCH_PX)
    assert under == list(range(1, int(counts(spots.result)[2, 1]) + 1))


def test_results_that_are_kept_among_the_scans_are_not_counted(stitched, single, tmp_path):
    for name, analysis in (("chip", stitched), ("image", single)):
        (folder := tmp_path / "results" / name).mkdir(parents=True)
        ASSAY.export(analysis, folder)
        for file in ("arrays.npz", *(f"{figure}.png" for figure in ASSAY.figures(analysis))):
            (folder / file).touch()
    assert "earlier count" in next(ASSAY.find(tmp_path, Options())).cause
    own = saved(tmp_path / "spots.png", CHIP.pixels)
    assert [source.path for source in ASSAY.find(tmp_path, Options())] == [own]


def test_a_chip_is_drawn_with_its_gaps(spots):
    figures = ASSAY.figures(spots)
    assert list(figures) == ["heat-map", "trends", "overlay", "spots"]
    assert all(png(figure) for figure in figures.values())
    shown = figures["heat-map"].axes[0].images[0].get_array().filled(np.nan)
    assert np.array_equal(shown, counts(spots.result), equal_nan=True)
    crosses = figures["overlay"].axes[0].lines[0].get_xydata() / PITCH_PX
    assert crosses.tolist() == [[1.5, 0.5], [0.5, 1.5]]
    titles = " ".join(axes.get_title() for axes in figures["spots"].axes)
    assert all(name in titles for name in ("r01c03", "r03c02"))


def test_an_image_is_drawn_with_its_cells_sizes(single):
    figures = ASSAY.figures(single)
    assert figures["overlay"].axes[0].get_title() == f"{single.result.count} cells"
    bars = figures["diameters"].axes[0].patches
    assert sum(bar.get_height() for bar in bars) == single.result.count


@pytest.mark.parametrize("options", [{}, {"chip": "1x2", "target": 9}])
def test_a_black_image_has_every_output(tmp_path, options):
    analysis = analysed(saved(tmp_path / "a.png", np.zeros((64, 128), np.uint8)), **options)
    ASSAY.export(analysis, tmp_path)
    assert (analysis.result.count, table(tmp_path / "cells.csv")) == (0, [])
    assert "label,x_px,y_px,area_px" in (tmp_path / "cells.csv").read_text()
    assert ASSAY.figures(analysis)
    assert json.dumps([asdict(plot) for plot in ASSAY.plots(analysis)], allow_nan=False)


def test_a_spot_without_cells_of_its_own_is_not_out_of_focus(tmp_path, monkeypatch):
    monkeypatch.setattr("cellwarden.counting.quality.flags", lambda *_: ("out of focus",))
    black = saved(tmp_path / "a.png", np.zeros((64, 128), np.uint8))
    assert analysed(black, chip="1x2").result.flags == ()


def test_the_dashboards_plots_are_json_and_show_the_counts(stitched, spots, single):
    analyses = {"stitched": stitched, "<b>spots": spots, "single": single}
    samples = [Compared(name, None, "/", a.result, None) for name, a in analyses.items()]
    means, _, images = compared = ASSAY.compare(samples)
    plots = [*compared, *(plot for a in analyses.values() for plot in ASSAY.plots(a))]
    assert "<b>" not in json.dumps([asdict(plot) for plot in plots], allow_nan=False)
    assert ASSAY.plots(stitched)[0].data[0]["z"] == counts(stitched.result).tolist()
    assert means.data[0]["y"] == (stitched.result.chip.mean, spots.result.chip.mean)
    assert images.data[0]["y"] == (single.result.count,)


def test_a_simulated_chip_is_counted_near_its_truth(tmp_path):
    settings = Simulation(chip="2x3", cells=30, empty_spots=1, margin_px=40, rotation_deg=2)
    path, truth = ASSAY.simulate(tmp_path, 0, settings)
    result, seeded = analysed(path, chip="2x3").result, json.loads(truth.read_text())["spots"]
    assert counts(result).ravel() == pytest.approx([s["count"] for s in seeded], rel=0.2, abs=3)
    assert result.simulated


def test_a_terminal_shows_how_many_of_a_lone_chips_spots_are_counted(scan):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "cellwarden_services.cli", "count", scan, "--chip=3x4"]
    with subprocess.Popen(
        [*command, "--json"],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(theirs)
        shown = b""
        # Linux ends a terminal's output with an error.
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while more := terminal.read(4096):
                shown += more
        assert len(json.loads(process.stdout.read())["spots"]) == 12
    assert b"Counted 12 of 12 spots" in shown


def test_a_spots_name_may_be_in_another_encoding(tmp_path):
    image = cv2.imencode(".png", CHIP.pixels[:PITCH_PX, :PITCH_PX])[1].tobytes()
    for name, content in (("r1c1", image), ("r1c2", image), ("r1c3", b""), ("overview", image)):
        (tmp_path / f"5\udcb5M {name}.png").write_bytes(content)
    ASSAY.export(analysed(tmp_path, chip="1x3"), tmp_path)
    with ZipFile(tmp_path / "labels.zip") as archive:
        assert archive.namelist() == ["5\ufffdM r1c1.png", "5\ufffdM r1c2.png"]
