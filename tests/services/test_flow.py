"""Flow imaging in a facility, and on files with the model that the facility trained."""

import csv
import io
import json
import shutil
import zipfile
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from cellwarden.assay import assays
from cellwarden.learning import Model, applying
from cellwarden.learning.card import UnfitModelError
from cellwarden_services.cli.demo import demonstrate
from cellwarden_services.cli.main import app
from tests.platform.probes import eventually
from tests.services.browsing import Visitor, chromium
from tests.services.harness import Project

FLOW = assays()["flow"]
HEALTHY, SPOILED = "simulated-1-001", "simulated-0-002"


@pytest.fixture(scope="module")
def demo(running, tmp_path_factory):
    """The project of the demo, what that printed, and the folder of its runs."""
    running.recovered()
    folder = tmp_path_factory.mktemp("flow")
    with running.http() as http, redirect_stdout(io.StringIO()) as printed:
        project = Project(http, "flow")
        with running.client(project) as client:
            demonstrate(client, FLOW, folder)
        content = project.call("GET", "/models/1/download").content
    zipfile.ZipFile(io.BytesIO(content)).extractall(folder / "model")
    with running.http() as http:
        project.http = http
        yield project, printed.getvalue(), folder


def row(project, name):
    (found,) = project.listing(search=name)
    return found


def truth(folder, name):
    return json.loads((folder / f"{name}.truth.json").read_text())


def shares(folder, name):
    counts = truth(folder, name)["counts"]
    cells = {kind: counts.get(kind, 0) for kind in ("live", "dead", "apoptotic")}
    return {kind: count / sum(cells.values()) for kind, count in cells.items()}


def command(*arguments):
    run = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert run.exit_code == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_impure_controls_teach_shares_that_are_the_same_on_files(demo):
    project, printed, folder = demo
    values = row(project, HEALTHY)["result"]["values"]
    assert values["fractions"] == pytest.approx(shares(folder, HEALTHY), abs=0.08)
    assert f"{values['fractions']['live']:.1%} live" in printed
    assert "No purity was given" not in printed
    assert not values["drift"]["alert"]
    (line,) = command("flow", folder / HEALTHY, "--model", folder / "model", "--json")
    assert line == values | {"source": line["source"]}


def test_an_alert_shows_in_the_overview_and_as_a_metric(up, demo):
    project, _, _ = demo
    assert row(project, SPOILED)["result"]["values"]["drift"]["cause"] == "new kind"
    assert SPOILED in [one["sample"]["name"] for one in project.json("GET", "/overview")["alerts"]]
    assert up.total("segmenter", "cellwarden_alerts_total", assay="flow") >= 1


def test_reprocessing_gives_an_earlier_run_its_shares(demo):
    project, _, _ = demo
    before = row(project, "reference-3")
    assert "fractions" not in before["result"]["values"]
    project.json("POST", "/measurements/reprocess", json={"ids": [before["id"]]})
    after = project.outcome(before["id"])["result"]
    assert after["model_version"] == 1
    assert after["values"]["fractions"]["live"] > 0.6


def test_a_model_serves_only_its_magnification_and_no_real_run_if_simulated(demo):
    _, _, folder = demo
    model = Model.load(folder / "model")
    (source,) = FLOW.find(folder / "known" / "live-1", FLOW.options())
    with pytest.raises(UnfitModelError, match=r"0\.7 µm a pixel, and this is images at 1\.8"):
        FLOW.analyse(source, FLOW.options(um_per_px=1.8), model)
    analysis = applying.analyse(FLOW, source, FLOW.options(um_per_px=0.72), model)
    real = replace(analysis, result=analysis.result.model_copy(update={"simulated": False}))
    with pytest.raises(UnfitModelError, match="only on simulated"):
        model.card.check(real)


def test_a_run_of_debris_or_of_strangers_gets_no_share(demo, tmp_path):
    _, _, folder = demo
    model = Model.load(folder / "model")
    path, _ = FLOW.simulate(tmp_path, 0, FLOW.simulation(particles=60, debris_percent=100))
    (source,) = FLOW.find(path, FLOW.options())
    result = FLOW.analyse(source, FLOW.options(min_um=15), model).result
    assert (result.cells, result.fractions) == (0, None)
    assert any("no cells, and so no shares" in warning for warning in result.warnings)

    fingerprints = model.card.fingerprints.model_copy(update={"limit": 0})
    strict = replace(model, card=model.card.model_copy(update={"fingerprints": fingerprints}))
    result = FLOW.analyse(source, FLOW.options(min_um=1), strict).result
    assert (result.unrecognised, result.fractions) == (result.cells, None)
    assert FLOW.summarise(result).headline == "No shares, as most cells fit no class"


def test_cytometry_from_a_sheet_is_set_against_the_shares(demo, tmp_path):
    _, _, folder = demo
    runs = [folder / "known" / f"{name}-1" for name in ("live", "dead", "apoptotic")]
    measured = [round(100 * shares(run.parent, run.name)["live"], 1) for run in runs]
    rows = [
        f"{run.name.upper()};{live}".replace(".", ",")
        for run, live in zip(runs, measured, strict=True)
    ]
    (sheet := tmp_path / "facs.csv").write_text("\n".join(["Sample;Viability (%)", *rows]))
    found = command(
        "flow", *runs, "--model", folder / "model", "--cytometry", sheet, "--json", "--jobs", 1
    )
    imaged = [line["fractions"]["live"] for line in found]
    (agreement,) = found[0]["agreement"]
    assert agreement["r_squared"] == pytest.approx(np.corrcoef(measured, imaged)[0, 1] ** 2)
    assert agreement["bias"] == pytest.approx(np.mean(imaged) - np.mean(measured) / 100)


def kinds_shown(gallery, kinds):
    expect(gallery.locator("canvas")).to_have_count(40)
    notes = gallery.locator("canvas").evaluate_all("all => all.map(canvas => canvas.title)")
    return [kinds[int(note.partition(",")[0]) - 1] for note in notes]


def click_at(page, box, ranges, point):
    across, up = (
        (value - low) / (high - low) for value, (low, high) in zip(point, ranges, strict=True)
    )
    page.mouse.click(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])


def test_a_click_anywhere_shows_the_nearest_images_in_the_dashboard_and_the_report(
    up, demo, tmp_path
):
    project, _, folder = demo
    command("flow", folder / SPOILED, "--model", folder / "model", "--out", tmp_path, "--json")
    with (tmp_path / SPOILED / "particles.csv").open(encoding="utf-8-sig") as file:
        cells = [line for line in csv.DictReader(file) if line["label"]]
    points = np.array([(line["fingerprint_x"], line["fingerprint_y"]) for line in cells], float)

    def check_click(page, gallery, box, ranges):
        """In a corner, where no marker lies."""
        point = [low + 0.9 * (high - low) for low, high in ranges]
        click_at(page, box, ranges, point)
        order = np.argsort(np.linalg.norm(points - point, axis=1))
        first = gallery.locator(f"canvas[title^='{cells[order[0]]['particle']},']")
        expect(first).to_be_visible()
        notes = gallery.locator("canvas").evaluate_all("all => all.map(canvas => canvas.title)")
        assert len(notes) == 40
        assert {note.partition(",")[0] for note in notes} <= {
            cells[n]["particle"] for n in order[:50]
        }

    with chromium() as browser:
        visitor = Visitor(browser, up)
        page = visitor.enter(project, "operator")
        page.locator("#alerts").get_by_role("link", name=SPOILED).click()
        explaining = page.locator("[aria-label='Control chart'] + .gallery")
        assert kinds_shown(explaining, truth(folder, SPOILED)["kinds"]).count("fibre") > 20
        plot = page.get_by_role("group", name="Fingerprints")
        gallery = page.locator("[aria-label=Fingerprints] + .gallery")
        expect(page.locator(".gallery canvas")).to_have_count(160)
        plot.scroll_into_view_if_needed()
        ranges = plot.evaluate("plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]")
        check_click(page, gallery, plot.locator(".nsewdrag").bounding_box(), ranges)

        page.get_by_label("Cytometry").fill("live 0.8, dead 0.1")
        visitor.press("Save")
        visitor.told("Saved")
        assert row(project, SPOILED)["sample"]["cytometry"] == "live 80%; dead 10%"
        visitor.go("Compare")
        expect(page.get_by_role("group", name="Bland–Altman plot")).to_contain_text("bias of live")
        assert visitor.faults == []

        page.goto((tmp_path / "report.html").as_uri())
        picture = page.get_by_alt_text("fingerprints of")
        picture.scroll_into_view_if_needed()
        holder = picture.locator("../..")
        drawn, frame = json.loads(holder.locator("script").text_content()), picture.bounding_box()
        left, bottom, across, high = drawn["box"]
        box = {
            "x": frame["x"] + left * frame["width"],
            "y": frame["y"] + (1 - bottom - high) * frame["height"],
            "width": across * frame["width"],
            "height": high * frame["height"],
        }
        check_click(page, holder.locator(".gallery"), box, [drawn["x"], drawn["y"]])


def test_the_gateway_that_up_runs_takes_a_run_folder(up, demo):
    _, _, folder = demo
    shutil.copytree(folder / "known" / "dead-1", up.home.watched("flow") / "Monday" / "batch 7")
    with up.http() as http:
        project = Project(http, "default")
        (taken,) = eventually(lambda: project.listing(search="batch 7"), "the run")
        assert project.outcome(taken["id"])["result"]["values"]["particles"] == 1000
