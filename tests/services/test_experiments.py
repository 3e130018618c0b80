"""Experiments: their results follow their measurements, and the pages that show and run them."""

import csv
import io
import zipfile

import pytest
from playwright.sync_api import expect

from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.screens.lid import LidRecord
from tests.services.browsing import Visitor, chromium
from tests.services.printers import NAME, Workbench

SPHEROIDS = assays()["spheroids"]


def missing(client, experiment_id):
    return {one.name: one.cause for one in client.experiment(experiment_id).missing}


def test_a_result_follows_its_measurements_and_names_those_missing(up, project, decay):
    first, again = (project.submit(decay.read_bytes(), name) for name in ("=first", "again"))
    broken = project.submit(b"", "broken")
    results = {key: project.outcome(key)["result"] for key in (first, again, broken)}
    with up.client(project) as client:
        wanted = rest.NewExperiment(name="course", assay="relaxometry", parts=["day 1", "day 2"])
        key = client.new_experiment(wanted).id
        assert client.experiment(key).result is None
        with pytest.raises(InputError, match="no part 'day 3'; it has day 1, day 2"):
            client.add_to(key, [first], "day 3")
        assert [client.add_to(key, [first], "day 1") for _ in range(2)] == [[first], []]
        assert missing(client, key) == {"day 2": "it has not been measured"}
        client.add_to(key, [broken], "day 2")
        assert missing(client, key)["day 2"].startswith("it failed: ")

        client.add_to(key, [again], "day 1")
        assert client.experiment(key).result.result_ids == (results[again]["id"],)
        client.reprocess([again], reanalyse=True)
        latest = project.outcome(again)["result"]["id"]
        assert client.experiment(key).result.result_ids == (latest,) != (results[again]["id"],)
        project.json("POST", "/measurements/delete", json={"ids": [again]})
        assert client.experiment(key).result.result_ids == (results[first]["id"],)
        table = project.call("GET", f"/exports/experiments/{key}/measurements.csv").text
        rows = {(row["sample"], row["state"]) for row in csv.DictReader(io.StringIO(table))}
        assert rows == {("'=first", "done"), ("broken", "failed")}
        client.remove_from(key, [first])
        assert missing(client, key).keys() == {"day 1", "day 2"}

        other = client.new_experiment(rest.NewExperiment(name="x", assay="flow")).id
        with pytest.raises(InputError, match="one assay"):
            client.add_to(other, [first])


def test_a_screen_is_designed_run_and_read_in_a_browser(up, project, tmp_path):
    folder, _ = SPHEROIDS.simulate(tmp_path, 0, SPHEROIDS.simulation(lid="synergy"))
    with Workbench(up, project, tmp_path, speed=1) as desk, chromium() as browser:
        visitor = Visitor(browser, up)
        page = visitor.enter(project, "operator")
        visitor.go("Experiments")
        page.get_by_role("link", name="Design a screen").click()
        page.get_by_label("Drug", exact=True).last.fill("<b>5-FU</b>")
        page.get_by_label("Or each dose").fill("1,000 2")
        visitor.press("Plan the screen")
        expect(page.locator("[data-error]")).to_contain_text("“1,000” is not clearly one number")
        page.get_by_label("Or each dose").fill("0,5; 1,5; -5")
        visitor.press("Plan the screen")
        expect(page.locator("[data-error]")).to_contain_text("drug 1, dose 3 (input should be gr")
        assert "422" in visitor.faults.pop()
        page.get_by_label("Or each dose").fill("0,5; 1,5; 5; 15")
        visitor.press("Plan the screen")
        expect(page.get_by_role("cell", name="<b>5-FU</b> 1.5 µM", exact=True)).to_be_visible()

        printer = page.get_by_role("region", name=NAME)
        visitor.press("Dry run")
        printer.get_by_role("button", name="Done").dblclick()
        visitor.press("Pause")
        visitor.press("Resume")
        expect(printer.get_by_role("button", name="Pause")).to_be_visible()
        visitor.press("Emergency stop")
        expect(printer.get_by_role("heading")).to_contain_text("halted")
        expect(page.locator("#lids")).to_contain_text("dry run interrupted")
        orders = [
            e["detail"] for e in project.json("GET", "/audit")["items"] if e["subject"] == NAME
        ]
        assert [order.split()[0] for order in reversed(orders)] == [
            "dry",
            "answer",
            "pause",
            "Resume",
            "emergency",
        ]

        design = LidRecord.read(folder).plan.design
        (sheet := tmp_path / "design.json").write_text(design.model_dump_json())
        visitor.go("Experiments")
        visitor.press("Import a screen's design")
        page.get_by_label("Design sheet").set_input_files(sheet)
        visitor.press("Plan the screen")
        expect(page.locator("h1")).to_have_text(design.name)
        (source,) = SPHEROIDS.find(folder, SPHEROIDS.options())
        desk.client.submit(SPHEROIDS.name, source, SPHEROIDS.options())
        expect(page.locator(".hero")).to_contain_text("EC50")
        expect(page.locator("#map .plot image").first).to_be_visible()
        expect(page.locator("#findings .heatmaplayer image").first).to_be_visible()
        assert visitor.faults == []


def test_the_example_sheet_is_a_screen_and_a_bad_one_says_where(up, project, tmp_path):
    example = project.call("GET", "/screen-sheet").content.decode()
    (sheet := tmp_path / "design.csv").write_text(example)
    with up.client(project) as client:
        screen = client.design_screen(sheet)
        assert [one.name for one in screen.missing] == [lid.name for lid in screen.lids]
        client.download_bench_sheets(screen.id, tmp_path / "bench.zip")
        assert {"plan.json", "bench.html"} < set(zipfile.ZipFile(tmp_path / "bench.zip").namelist())
        sheet.write_text("drug;doses;unit\nCisplatin;1 3 many;uM\n")
        with pytest.raises(InputError, match="on line 2"):
            client.design_screen(sheet)
