import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest


def cellwarden(*arguments):
    command = [sys.executable, "-m", "cellwarden_services.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def lines(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    run = cellwarden("simulate", "relaxometry", "--out", folder, "--samples-per-echo", 1, "--json")
    return folder, lines(run)


def test_a_folder_gives_one_line_for_each_measurement_near_its_truth(samples):
    folder, written = samples
    run = cellwarden("fit", folder, "--json")
    assert (run.returncode, run.stderr) == (0, "")
    assert [line["source"] for line in lines(run)] == [line["source"] for line in written]
    for line, files in zip(lines(run), written, strict=True):
        truth = json.loads((folder / files["truth"]).read_text())
        found, true = ({p["name"]: p["t2_s"] for p in x["peaks"]} for x in (line, truth))
        assert found == pytest.approx(true, rel=0.04)
        assert set(line) >= {"alpha", "inversion_factor", "snr", "residual_to_noise", "warnings"}
        assert set(line["peaks"][0]) >= {"t1_s", "t1_interval_s", "t2_interval_s", "fraction"}
    assert cellwarden("fit", folder, "--json", "--jobs", 1).stdout == run.stdout


def test_each_bad_input_gets_one_sentence_and_the_good_one_its_result(samples, tmp_path):
    good = samples[1][0]["source"]
    arrays = dict(np.load(good))
    (tmp_path / "cut.npz").write_bytes(samples[0].joinpath(good).read_bytes()[:5000])
    (tmp_path / "empty.csv").touch()
    (tmp_path / "unknown.bin").write_bytes(bytes(range(256)))
    np.savez(tmp_path / "nan.npz", **arrays | {"signal": arrays["signal"] * np.nan})
    np.savez(tmp_path / "turned.npz", **arrays | {"signal": arrays["signal"].T})
    bad = [tmp_path / name for name in ("cut.npz", "empty.csv", "unknown.bin", "nan.npz", "absent")]

    run = cellwarden("fit", *bad, tmp_path / "turned.npz", good, "--json")

    assert run.returncode == 1
    assert [line.split(": ")[0] for line in run.stderr.splitlines()] == list(map(str, bad))
    assert "fault in Cellwarden" not in run.stderr
    turned, plain = lines(run)
    assert turned["peaks"] == plain["peaks"]


def test_the_report_keeps_names_as_text_and_every_measurement_apart(samples, tmp_path):
    inputs = [tmp_path / side / "<b>=1+1 ä.npz" for side in "ab"]
    for path, line in zip(inputs, samples[1], strict=False):
        path.parent.mkdir()
        shutil.copy(line["source"], path)
    out = tmp_path / "out"

    run = cellwarden("fit", *inputs, "--out", out)

    assert run.returncode == 0
    assert "<b>=1+1 ä" in run.stdout
    assert "medium" in run.stdout
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "&lt;b&gt;=1+1 ä" in page
    assert page.count('src="data:image/png') == page.count("<img") == 4
    maps = [np.load(path) for path in out.glob("*/arrays.npz")]
    assert [(m["amplitude"].shape, m["format_version"]) for m in maps] == [((300, 300), 1)] * 2
    with (out / "results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    results = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    assert [float(row["t2_s"]) for row in rows] == [p["t2_s"] for r in results for p in r["peaks"]]


def test_curves_and_pure_noise_get_their_figures_too(tmp_path):
    rng, times_s = np.random.default_rng(0), np.linspace(0, 3, 200)
    noise = rng.normal(0, 0.01, (200, 200))
    np.savez(tmp_path / "decay.npz", signal=np.exp(-times_s / 0.3) + noise[0], echo_times_s=times_s)
    np.savez(tmp_path / "ir.npz", signal=1 - 2 * np.exp(-times_s / 0.3) + noise[0], ti_s=times_s)
    np.savez(tmp_path / "noise.npz", signal=noise[::20], ti_s=times_s[::20], echo_times_s=times_s)
    run = cellwarden("fit", tmp_path, "--out", tmp_path / "out")
    assert (run.returncode, run.stderr) == (0, "")
    assert "No peak" in run.stdout
    assert len(list(tmp_path.glob("out/*/*.png"))) == 6


def test_the_report_never_replaces_an_input(tmp_path):
    text = "time_s,signal\n" + "".join(f"{k / 10},{0.8**k}\n" for k in range(1, 30))
    (tmp_path / "results.csv").write_text(text)
    run = cellwarden("fit", tmp_path / "results.csv", "--out", tmp_path)
    assert run.returncode == 1
    assert "would replace the input" in run.stderr
    assert (tmp_path / "results.csv").read_text() == text


def test_a_bad_option_is_named():
    run = cellwarden("fit", "x", "--alpha", -1)
    assert run.returncode == 2
    assert "--alpha" in run.stderr


def test_help_loads_no_numerical_library():
    check = "import sys, cellwarden_services.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
