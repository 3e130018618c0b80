import csv
import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

from cellwarden.assay import Analysis, Compared, Part, assays
from cellwarden.errors import InputError
from cellwarden.screens.design import Design, Drug
from cellwarden.screens.lid import DropRecord, LidRecord
from cellwarden.screens.planning import make_plan
from cellwarden.spheroids import simulator
from cellwarden_services.cli.main import app

ASSAY = assays()["spheroids"]
OPTIONS = ASSAY.options()


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def analysed(path):
    [source] = ASSAY.find(path, OPTIONS)
    return ASSAY.analyse(source, OPTIONS)


@pytest.fixture(scope="module")
def lid(tmp_path_factory):
    settings = ASSAY.simulation(lid="synergy", ec50=3, synergy=0.9)
    path, truth = ASSAY.simulate(tmp_path_factory.mktemp("lid"), 0, settings)
    return analysed(path), json.loads(truth.read_text())


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    """Two lids of 3 × 3 small pictures."""
    folder, rng = tmp_path_factory.mktemp("screen"), np.random.default_rng(0)
    drug = Drug(name="<b>$x$", top=30, steps=5)
    plan = make_plan(Design(drugs=[drug], rows=3, columns=3, replicates=2, vehicle_controls=3))
    conditions = simulator.Conditions(um_per_px=8, shape=(130, 150))
    for own in plan.lids:
        (path := folder / f"lid {own.number}").mkdir()
        drops = [drop for drop in own.drops if drop.solution]
        for drop in drops:
            dose = sum(dose.final for dose in plan.solution(drop.solution).doses)
            pixels = simulator.draw_drop(0.1 + 0.8 / (1 + dose / 3), conditions, rng).pixels
            Image.fromarray(pixels).save(path / f"{drop.name}.png")
        records = [DropRecord(name=d.name, fate="dosed", picture=f"{d.name}.png") for d in drops]
        LidRecord(plan=plan, lid=own.number, drops=records, um_per_px=8).write(path)
    return folder, plan


def test_pictures_give_a_line_each_and_a_bad_one_a_sentence(tmp_path):
    command("simulate", "spheroids", "--count", 2, "--out", tmp_path)
    Image.new("RGB", (90, 70), "grey").save(tmp_path / "a blank.jpg")
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n")
    (tmp_path / "notes.csv").write_text("name,area\nx,1\n")
    run = command("spheroids", tmp_path, "--json", "--jobs", 1, "--out", tmp_path)
    assert run.exit_code == 1
    assert ["broken.png" in line for line in run.stderr.splitlines()] == [True]
    blank, *lines = map(json.loads, run.stdout.splitlines())
    assert (blank["spheroids"], blank["flags"], blank["simulated"]) == ([], ["empty"], False)
    for number, line in enumerate(lines, 1):
        truth = json.loads((tmp_path / f"spheroid-0-00{number}.truth.json").read_text())
        [own], [true] = line["spheroids"], truth["spheroids"]
        assert own["area_px"] == pytest.approx(true["area_px"], rel=0.08)
        assert own["area_um2"] == pytest.approx(16 * own["area_px"])
        assert (line["simulated"], line["label"]) == (True, None)
        labels = tifffile.imread(tmp_path / f"spheroid-0-00{number}" / "labels.tif")
        assert labels.sum() == pytest.approx(own["area_px"], rel=0.01)
    assert len(list(ASSAY.find(tmp_path, OPTIONS))) == 4, "the report's figures are no input"


def test_a_simulated_lid_shows_its_planted_potency_and_synergy(lid):
    """With no model the EC50 is that of the shape, which is near that of viability."""
    analysis, truth = lid
    found = analysis.result.findings
    for curve in found.curves:
        assert 0.5 < curve.ec50 / truth["ec50"][curve.drug] < 2
    assert len(found.curves) == 2
    assert found.synergies[0].bliss.verdict == "synergistic"
    assert found.z_primes[0].z_prime > 0
    reasons = {"missing": "missing", "empty": "empty", "blurred": "out of focus"}
    spoilt = {n: reasons[d["mishap"]] for n, d in truth["drops"].items() if d["mishap"] in reasons}
    assert {drop.drop: drop.reason for drop in found.left_out} == spoilt != {}


def test_a_stored_lid_is_drawn_with_its_map_first(lid):
    analysis, _ = lid
    result = ASSAY.result.model_validate_json(analysis.result.model_dump_json())
    assert result == analysis.result
    plots = ASSAY.plots(Analysis.from_npz(result, analysis.npz()))
    assert plots[0].title == "simulated screen, lid 1 of 1 (simulated)"
    assert plots[0].layout["images"][0]["source"].startswith("data:image/jpeg")
    assert len(plots) == 1 + 2 + 3
    json.dumps(list(map(asdict, plots)), allow_nan=False)


def test_the_lids_of_a_screen_are_pooled_and_a_missing_one_is_named(screen, tmp_path):
    folder, plan = screen
    run = command("spheroids", folder, "--jobs", 1, "--out", tmp_path)
    assert run.exit_code == 0, run.stderr
    assert "Lids 2 of 2" in run.stdout.partition("All together")[2]
    with (tmp_path / "pooled.csv").open(encoding="utf-8-sig") as file:
        [curve] = csv.DictReader(file)
    assert int(curve["points"]) == sum(bool(d.solution) for own in plan.lids for d in own.drops)
    assert "<b>$x$" not in (tmp_path / "report.html").read_text()

    analysis = analysed(folder / "lid 1" / "lid.json")
    assert ASSAY.part(analysis.result) == Part(plan.id, "lid 1")
    assert "<b>" not in json.dumps(ASSAY.plots(analysis)[0].data)
    alone = ASSAY.together([Compared("one", None, "", analysis.result, lambda: analysis)])
    assert any("lack lid 2" in words for words in alone.pooled.warnings)


def test_a_lost_or_damaged_picture_costs_only_its_drop(screen, tmp_path):
    folder = shutil.copytree(screen[0] / "lid 1", tmp_path / "lid")
    lost, damaged, *others = sorted(folder.glob("*.png"))
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:200])
    [source] = ASSAY.find(folder, OPTIONS)
    found = ASSAY.analyse(source, OPTIONS).result.findings
    assert [drop.drop for drop in found.left_out] == [lost.stem, damaged.stem]
    assert found.drops == len(others)
    with pytest.raises(InputError, match=r"\.png"):
        ASSAY.check(source, OPTIONS)
    (folder / "lid.json").write_text("{")
    [refusal] = ASSAY.find(folder, OPTIONS)
    assert "lid.json" in refusal.cause


def test_a_table_without_a_model_is_listed_and_says_what_it_needs(tmp_path):
    (tmp_path / "features.csv").write_text("spheroid;Area (pix2);Circularity\na;10,5;0,9\nb;20;0,7")
    result = analysed(tmp_path).result
    assert [(own.name, own.area_px) for own in result.spheroids] == [("a", 10.5), ("b", 20)]
    assert "--model" in result.warnings[0]
