import csv
import json
import random
import shutil
import uuid
from collections import Counter
from itertools import islice

import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score, f1_score

from cellwarden.assay import Source, assays
from cellwarden.colonies.grading.sheet import read_grades
from cellwarden_services.api.grading.order import in_order
from tests.platform.probes import eventually
from tests.services.browsing import Visitor, chromium
from tests.services.harness import Project

COLONIES = assays()["colonies"]
GRADES = ("good", "moderate", "poor")
TILES = "/grading/colonies/tiles"


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Each path with its grade: two images of each, full of cells, of 3 × 3 tiles."""
    folder, size = tmp_path_factory.mktemp("colonies"), {"width_px": 300, "height_px": 300}
    return {
        COLONIES.simulate(folder, n, COLONIES.simulation(grade=grade, confluence=1, **size))[
            0
        ]: grade
        for n, grade in enumerate(GRADES * 2)
    }


def submitted(up, project, paths):
    with up.client(project) as client:
        sent = [client.submit("colonies", Source(p, (p,)), COLONIES.options()) for p in paths]
        return [client.wait(one).id for one in sent]


class Grader:
    def __init__(self, up, project, name):
        self.base = project.base
        self.http = up.http(project.json("POST", "/tokens", json={"name": name})["token"])

    def tiles(self, **query):
        return self.http.get(self.base + TILES, params={"limit": 100} | query).json()

    def say(self, tiles, grades):
        """Of tiles from one image."""
        own = {tile["name"]: grade for tile, grade in zip(tiles, grades, strict=True)}
        address = f"{self.base}/measurements/{tiles[0]['measurement_id']}/grades"
        return self.http.patch(address, json={"result_id": tiles[0]["result_id"], "grades": own})


def places(tiles):
    return [f"{tile['measurement_id']}.{tile['name']}" for tile in tiles]


def exported(project, table="grades"):
    return project.call("GET", f"/exports/grading/colonies/{table}.csv").content.decode("utf-8-sig")


def rows(project, table="grades"):
    return list(csv.DictReader(exported(project, table).splitlines()))


def test_graders_meet_every_tile_once_shared_ones_first_and_images_in_turn():
    rng = random.Random(0)
    for _ in range(100):
        names = {f"image {n}": [str(t) for t in range(rng.randrange(9))] for n in range(5)}
        every = list(in_order(list(names), names.get, [], set()))
        assert sorted(every) == [(image, name) for image in names for name in names[image]]
        first = every[: rng.randrange(len(every) + 1)]
        counts = Counter(image for image, _ in first)
        assert all(
            counts[i] >= min(len(names[i]), max(counts.values(), default=0) - 1) for i in names
        )
        assert first + list(in_order(list(names), names.get, [], set(first))) == every

        names["newcomer"] = ["1", "2"]
        own = set(first[::3])
        shared = [place for place in first if place not in own]
        assert list(islice(in_order(list(names), names.get, first, own), len(shared))) == shared


def test_three_graders_are_scored_and_their_consensus_trains_a_model(up, project, images, tmp_path):
    ids = submitted(up, project, images)
    truth = dict(zip(ids, images.values(), strict=True))
    ada, bo, cy = graders = [Grader(up, project, name) for name in ("ada", "bo", "=cy")]
    tiles = ada.tiles()
    sizes = {image: len(project.outcome(image)["result"]["values"]["tiles"]) for image in ids}
    assert Counter(tile["measurement_id"] for tile in tiles) == sizes
    assert {tile["measurement_id"] for tile in tiles[:6]} == set(ids)
    assert set(tiles[0]) == {"measurement_id", "result_id", "name", "picture", "box"}
    assert places(bo.tiles(limit=2, held=places(tiles[:3]))) == places(tiles[3:5])

    assert ada.say(tiles[:1], ["superb"]).status_code == 422
    assert ada.say([tiles[0] | {"name": "r9c9"}], ["good"]).status_code == 422
    assert ada.say([tiles[0] | {"result_id": tiles[1]["result_id"]}], ["good"]).status_code == 404
    ada.say(tiles[:1], ["good"])
    early = project.call("POST", "/trainings", json={"assay": "colonies", "group_by": None})
    assert "too few" in early.json()["detail"]

    for image in ids:
        own = [tile for tile in tiles if tile["measurement_id"] == image]
        for grader in (ada, bo):
            grader.say(own, [truth[image]] * len(own)).raise_for_status()
    # The third comes after a reprocessing, and is too harsh on two tiles of each image.
    project.json("POST", "/measurements/reprocess", json={"ids": ids[:1]})
    project.outcome(ids[0])
    said = []
    for image in ids:
        said += ["poor"] * 2 + [truth[image]] * (sizes[image] - 2)
        cy.say(cy.tiles(sample=image), said[-sizes[image] :]).raise_for_status()
    assert [grader.tiles() for grader in graders] == [[], [], []]

    agreed = [truth[image] for image in ids for _ in range(sizes[image])]
    grading = project.json("GET", "/grading/colonies")
    assert (grading["consensus"], grading["model"]) == (Counter(agreed), None)
    harsh = {one["grader"]: one["own"] for one in grading["agreement"]["graders"]}["token: =cy"]
    assert harsh["kappa"] == pytest.approx(cohen_kappa_score(agreed, said))
    assert harsh["mean_f_measure"] == pytest.approx(f1_score(agreed, said, average="macro"))

    for line, own in (("A", ids[:3]), ("B", ids[3:])):
        project.json("PATCH", "/measurements", json={"ids": own, "changes": {"donor": line}})
    version = project.train(assay="colonies", group_by=None, settings={"method": "paper"})
    score = project.json("GET", f"/models/{version}")["card"]["score"]
    assert [sum(row) for row in score["confusion"]] == list(map(agreed.count, GRADES))
    assert set(score["f_measure_by_line"]) == {"A", "B"}
    beside = [row for row in rows(project, "graders") if row["grades_by"] == "model, held out"]
    # Where the harsh one differs, each of the other two has a tie to be compared with.
    assert [len(agreed) - int(row["tiles"]) for row in beside] == [0, 8, 8]

    for path in images:
        shutil.copy(path, tmp_path)
    (sheet := tmp_path / "labels.csv").write_text(exported(project))
    entries, refusals = read_grades(sheet, lambda path: COLONIES.find(path, COLONIES.options()))
    assert (refusals, [len(entry.votes) for entry in entries.values()]) == ([], [*sizes.values()])

    trail = project.json("GET", "/audit", params={"subject_id": ids[1]})["items"]
    assert sum(entry["action"] == "graded tiles of" for entry in trail) == 3
    assert not any(grade in json.dumps(trail) for grade in GRADES)
    with up.http() as http:
        other = Project(http, uuid.uuid4().hex)
        assert (other.json("GET", TILES), rows(other)) == ([], [])
        assert other.call("GET", TILES, params={"sample": ids[0]}).status_code == 404
    project.json("POST", "/measurements/delete", json={"ids": ids[:1]})
    assert (
        project.json("GET", "/grading/colonies")["agreement"]["tiles"]
        == len(agreed) - sizes[ids[0]]
    )


def test_no_key_is_lost_through_an_outage_and_a_reload(up, project, images):
    first, second, *_ = images
    *originals, _copy = submitted(up, project, [first, second, first])
    order = project.json("GET", TILES, params={"limit": 100})
    assert {tile["measurement_id"] for tile in order} == set(originals)
    with chromium() as browser:
        visitor = Visitor(browser, up)
        page = visitor.enter(project, "operator")
        visitor.go("Grading")
        page.get_by_role("link", name="Grade tiles").click()
        shown = page.locator("#view img")
        expect(shown).to_have_attribute("data-tile", places(order)[0])
        page.keyboard.press("1")
        expect(page.locator("#saving")).to_contain_text("All saved")
        page.route("**/grades", lambda route: route.abort())
        for key in ("z", "3", "2", "s", "1", "Backspace", "Numpad2"):
            page.keyboard.press(key)
        page.keyboard.down("1")
        page.keyboard.down("1")
        page.keyboard.up("1")
        expect(page.locator("#trouble")).to_contain_text("kept in this browser")
        page.reload()
        expect(shown).to_have_attribute("data-tile", places(order)[5])
        page.unroute("**/grades")
        expect(page.locator("#saving")).to_contain_text("All saved")
        stored = {
            f"{r['cellwarden_id']}.r{r['row']}c{r['column']}": r["label"] for r in rows(project)
        }
        wanted = ["poor", "moderate", None, "moderate", "good", None]
        assert [stored.get(place) for place in places(order)[:6]] == wanted
        for place in places(order)[5:]:
            expect(shown).to_have_attribute("data-tile", place)
            page.keyboard.press("2")
        expect(page.get_by_text("No tile is left")).to_be_visible()
        expect(page.locator("#saving")).to_contain_text("All saved")
        page.get_by_role("link", name="Finish").click()
        expect(page.locator(".answer").first).to_have_text(str(len(order) - 1))
        assert all("ERR_FAILED" in fault for fault in visitor.faults)


def test_images_of_a_culture_in_the_microscopes_folder_make_its_trend(up, images):
    culture, watched = f"well {uuid.uuid4().hex}", up.home.path / "watched" / "microscope"
    for path, name in zip(images, ("day1_a", "day1_b", "day3"), strict=False):
        shutil.copy(path, watched / f"{culture}_{name}.tif")
    with up.http() as http:
        project = Project(http, "default")

        def gathered():
            listed = project.json("GET", "/experiments")["items"]
            found = [project.json("GET", f"/experiments/{e['id']}") for e in listed]
            return [e for e in found if e["name"] == culture and len(e["measurements"]) == 3]

        (trend,) = eventually(gathered, "the three images")
        assert [(r["day"], r["images"]) for r in trend["result"]["records"]] == [(1, 2), (3, 1)]

        moved = trend["measurements"][0]["id"]
        again = {"ids": [moved], "options": {"culture": f"other {culture}"}}
        project.json("POST", "/measurements/reprocess", json=again)
        project.outcome(moved)
        assert len(project.json("GET", f"/experiments/{trend['id']}")["measurements"]) == 2
        assert project.json("GET", "/experiments")["items"][0]["name"] == f"other {culture}"
