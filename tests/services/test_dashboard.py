import csv
import re
import shutil
from contextlib import closing

import cv2
import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from cellwarden.assay import Source, assays
from tests.services.browsing import Visitor, chromium
from tests.services.harness import write_decay

ODD_NAMES = ["<b>HeLa</b>", "=1+1", "../x", "Probe ä 5 µl"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser, up):
    visitor = Visitor(browser, up)
    yield visitor
    visitor.page.context.close()
    assert visitor.faults == []


def expect_refusals(visitor, *statuses):
    """The browser logs each refused request as an error."""
    assert [int(re.search(r"status of (\d+)", fault)[1]) for fault in visitor.faults] == [*statuses]
    visitor.faults.clear()


def test_a_biologist_uploads_real_curves_labels_trains_promotes_and_exports(
    visitor, project, mr_data, tmp_path
):
    page = visitor.enter(project, "admin")
    expect(page.get_by_text("No samples yet")).to_be_visible()
    visitor.go("Samples")
    with (mr_data / "arts-fuels" / "curves.csv").open() as file:
        table = list(csv.reader(file))

    def cut(name, *curves):
        columns = [0, *(table[0].index(curve) for curve in curves)]
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([row[c] for c in columns] for row in table)
        return tmp_path / name

    liquids = ("toluene", "iso-cetane")
    names = [f"{liquid}_{repeat}" for liquid in liquids for repeat in range(1, 5)]
    visitor.drop(cut("known.csv", *names), mr_data / "minispec" / "cpmg.dps")
    page.locator("#upload").get_by_label("Instrument", exact=True).fill("Bench 1")
    visitor.press("Upload")
    visitor.told("9 measurements accepted")
    expect(page.get_by_text("no model", exact=True)).to_have_count(9)
    expect(page.get_by_role("search").get_by_label("Instrument")).to_contain_text("Bench 1")
    expect(visitor.row("iso-cetane_1")).to_contain_text(re.compile(r"T2 [45]\d\d ms"))

    for liquid in liquids:
        page.get_by_role("searchbox").fill(liquid[1:].upper())
        expect(page.locator("tbody tr", has_text=liquid)).to_have_count(4)
        expect(page.locator("tbody tr")).to_have_count(4)
        page.get_by_label("Select every sample").check()
        visitor.press("Set label and details")
        page.locator("#details").get_by_label("Label", exact=True).fill(liquid)
        visitor.press("Save")
        expect(page.get_by_role("cell", name=liquid, exact=True)).to_have_count(4)
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("Name;Flask\n" + "".join(f"{name};{name[-1]}\n" for name in names))
    visitor.press("Import a sample sheet")
    page.get_by_label("Sample sheet", exact=True).set_input_files(sheet)
    visitor.press("Import")
    visitor.told("8 samples matched")

    visitor.go("Models")
    page.get_by_role("link", name="Train a model").click()
    page.get_by_label("Which field groups").select_option(label="Flask")
    visitor.press("Start training")
    page.get_by_role("link", name="Model 1").click()
    expect(page.locator(".confusion tbody tr")).to_have_text([re.compile(r"4\s*100%")] * 2)
    visitor.press("Promote")
    expect(page.locator("h1")).to_contain_text("promoted")

    visitor.go("Samples")
    visitor.press("Upload measurements")
    page.get_by_label("Choose files").set_input_files(cut("new.csv", "iso-cetane_5"))
    page.locator("#upload summary").click()
    page.get_by_label("Time unit").select_option("s")
    visitor.press("Upload")
    visitor.told("1 measurement accepted")
    expect(page.get_by_label("Time unit")).to_have_value("")
    page.get_by_role("link", name="new", exact=True).click()
    expect(page.locator(".hero .answer")).to_have_text("iso-cetane")
    expect(
        page.get_by_role("group", name="T2 distribution").locator(".point").first
    ).to_be_visible()

    visitor.go("Samples")
    with visitor.export("Excel workbook").open("rb") as file:
        header, *rows = openpyxl.load_workbook(file).active.values
    found = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert (found["new"]["verdict"], found["toluene_2"]["label"]) == ("iso-cetane", "toluene")
    visitor.go("Audit trail")
    expect(page.get_by_role("listitem").filter(has_text="promoted model 1")).to_be_visible()

    visitor.go("Models")
    visitor.press("Roll back")
    visitor.told("Model 1 was rolled back")
    visitor.go("Samples")
    expect(visitor.row("new")).to_contain_text("model rolled back")
    latest = next(csv.DictReader(visitor.export("CSV").read_text("utf-8-sig").splitlines()))
    assert (found["new"]["model_rolled_back"], latest["model_rolled_back"]) == (False, "True")
    page.get_by_role("link", name="new", exact=True).click()
    expect(page.get_by_text("Model 1 has been rolled back")).to_be_visible()


def test_a_biologist_corrects_a_chips_dots_retrains_promotes_and_rolls_back(
    visitor, project, chip, up, tmp_path
):
    page = visitor.enter(project, "admin")
    visitor.go("Samples")
    visitor.drop(chip)
    page.locator("#upload summary").click()
    page.get_by_role("textbox", name=re.compile("^Chip")).fill("2x3")
    visitor.press("Upload")
    expect(visitor.row(chip.stem)).to_contain_text("By the shipped model")
    page.get_by_role("link", name=chip.stem).click()
    expect(page.locator(".hero .answer")).to_contain_text("cells a spot")
    expect(page.get_by_text(re.compile("no model|verdict", re.IGNORECASE))).to_have_count(0)
    page.get_by_role("link", name="Correct the dots").click()

    (row,) = project.listing()
    images = f"/measurements/{row['id']}/images"
    first, second = (
        project.json("GET", f"{images}/{image['name']}")
        for image in project.json("GET", images)[:2]
    )

    def on_screen(x, y):
        script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
        point = page.locator("#stage").evaluate(script, [x, y])
        return point["x"], point["y"]

    def shows(count):
        expect(page.locator("#tally")).to_have_text(f"{count} dots")

    shows(first["found"])
    removed, dragged, *others = first["dots"]
    page.mouse.click(*on_screen(*removed))
    shows(first["found"] - 1)
    page.mouse.move(*on_screen(*dragged))
    page.mouse.down()
    page.mouse.move(*on_screen(40, 30), steps=3)
    page.mouse.up()
    page.mouse.wheel(0, -300)
    page.mouse.click(*on_screen(60, 20))
    page.mouse.click(*on_screen(90, 20))
    shows(first["found"] + 1)
    page.keyboard.press("Control+z")
    page.keyboard.press("n")
    visitor.press("Save")
    expect(page.get_by_label("Image", exact=True)).to_have_value(second["name"])
    saved = project.json("GET", f"{images}/{first['name']}")["dots"]
    np.testing.assert_allclose(saved, [(40, 30), *others, (60, 20)], atol=1.5)

    theirs = {"result_id": second["result_id"], "revision": 0, "dots": []}
    project.json("PUT", f"{images}/{second['name']}", json=theirs)
    page.locator("#stage").focus()
    for key in (*["Shift+ArrowUp"] * 12, "Space", "Control+s"):
        page.keyboard.press(key)
    expect(page.locator("#conflict")).to_contain_text("saved 0 dots")
    expect_refusals(visitor, 409)
    visitor.press("Replace theirs with mine")
    expect(page.locator("#saved")).to_contain_text("Saved by admin")
    shows(second["found"] + 1)

    page.get_by_role("link", name="Train a model").click()
    expect(page.get_by_text("2 corrected images")).to_be_visible()
    page.get_by_label("Steps").fill("2")
    visitor.press("Start training")
    page.get_by_role("link", name="Model 1").click(timeout=240_000)
    expect(page.locator(".tile").first).to_contain_text("Count error")
    # A job names its model as it is accepted, so the later promotion cannot reach this one.
    with up.without("segmenter"):
        project.json("POST", "/measurements/reprocess", json={"ids": [row["id"]]})
        visitor.press("Promote")
        visitor.told("Model 1 now serves")
    assert project.outcome(row["id"])["result"]["model_version"] is None
    page.goto(f"/p/{project.id}/samples/{row['id']}")
    visitor.press("Analyse again")
    expect(page.locator(".hero")).to_contain_text("By model 1")

    cv2.imwrite(real := tmp_path / "real.png", cv2.imread(chip)[:512, :512])
    with up.client(project) as client:
        options = assays()["counting"].options()
        result = client.wait(client.submit("counting", Source(real, (real,)), options)).result
    assert result.model_version is None
    assert "Model 1 was not used" in result.values["warnings"][-1]

    visitor.go("Models")
    (line,) = csv.DictReader(visitor.export("CSV").read_text("utf-8-sig").splitlines())
    assert int(line["marked_cells"]) == first["found"] + second["found"] + 1
    visitor.press("Roll back")
    visitor.told("Model 1 was rolled back")
    visitor.go("Samples")
    expect(visitor.row(chip.stem)).to_contain_text("model rolled back")


def test_a_dropped_folder_that_lacks_its_time_unit_is_mended_from_the_failures(
    visitor, project, mr_data, tmp_path
):
    page = visitor.enter(project, "operator")
    visitor.go("Samples")
    folder = shutil.copytree(mr_data / "upen-cement", tmp_path / "Zement ä")
    visitor.drop(folder)
    visitor.press("Upload")
    expect(page.locator("#upload [data-report]")).to_contain_text(["1 measurement accepted"])
    expect(page.locator("#upload [data-report]")).to_contain_text("LICENSE")
    visitor.press("Close")
    visitor.go("Failures")
    expect(visitor.row("Zement ä")).to_contain_text("give it with the option “Time unit”")
    page.get_by_role("link", name="Options…").click()
    page.get_by_label("Time unit").select_option("ms")
    visitor.press("Reprocess")
    expect(page.get_by_role("group", name="T1–T2 map").locator(".contourfill")).to_be_visible()
    expect(page.locator(".figures tbody tr").first).to_contain_text(re.compile(r"10\d.* ms.*18\."))
    visitor.press("Rename…")
    page.get_by_label("New name").fill("Zement ö")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Zement ö")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download raw").click()
    assert download.value.suggested_filename == "Zement ö.zip"
    page.get_by_role("link", name="Printable report").click()
    assert page.pdf().count(b"/Type /Page\n") == 1


def test_odd_names_stay_text_on_every_page_and_in_every_plot(visitor, project, tmp_path):
    ids = [
        project.submit(
            write_decay(
                tmp_path / "x.csv", 0.05 * (1 + index % 2 + index / 99), 0.002
            ).read_bytes(),
            name,
            label=ODD_NAMES[index % 2],
            flask=name,
            donor=name,
        )
        for index, name in enumerate(ODD_NAMES)
    ]
    for measurement_id in ids:
        project.outcome(measurement_id)
    project.json("POST", f"/models/{project.train()}/promote")
    project.json("POST", "/measurements/reprocess", json={"ids": ids})
    page = visitor.enter(project, "admin")
    sample = f"/samples/{ids[0]}"
    for path in (
        *("", "/samples", sample, f"{sample}/report", "/compare", f"/compare?id={ids[0]}"),
        *("/models", "/models/new", "/models/1", "/models/compare?version=1", "/audit"),
    ):
        page.goto(f"/p/{project.id}{path}")
        shown = page.locator(".legendtext" if path.startswith("/compare") else "main")
        expect(shown.filter(has_text="<b>HeLa</b>").first).to_be_visible()
        assert not page.locator("b, tspan").get_by_text("HeLa", exact=True).count()
        if path == "/samples":
            expect(page.locator("tbody a")).to_have_text(ODD_NAMES[::-1])


def test_a_viewer_on_a_tablet_is_offered_no_change_and_never_scrolls_sideways(browser, up, trained):
    visitor = Visitor(browser, up, viewport={"width": 768, "height": 1024}, has_touch=True)
    page = visitor.enter(trained, "viewer")
    sample = f"/samples/{trained.listing(state='done')[0]['id']}"
    for path in ("", "/samples", sample, "/compare", "/models", "/models/1", "/failures", "/audit"):
        page.goto(f"/p/{trained.id}{path}")
        expect(page.locator("[data-plots]:not(:has(.main-svg))")).to_have_count(0)
        assert not page.locator("main [data-call] button:enabled, [data-upload]").count(), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, path
    assert visitor.faults == []
    assert page.goto(f"/p/{trained.id}/access").status == 403
    expect(page.get_by_text("This needs the admin role")).to_be_visible()
    assert page.goto(f"/p/{trained.id}/sample").status == 404
    expect(page.get_by_role("link", name="Back to Cellwarden")).to_be_visible()


def test_the_login_returns_to_the_page_asked_for_and_never_leaves_the_site(visitor, project):
    page, name = visitor.page, f"ada-{project.name}"
    password = project.admit(name, "viewer")
    page.goto(f"/p/{project.id}/samples?state=failed")
    visitor.log_in(name, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    expect_refusals(visitor, 401)
    visitor.log_in(name, password)
    expect(page.get_by_label("State")).to_have_value("failed")
    visitor.press("Log out")
    expect(page).to_have_url("/login")
    for elsewhere in ("//localhost/p/", "javascript:alert(1)", "/\\localhost"):
        page.goto(f"/login?next={elsewhere}")
        expect(page.locator("form")).to_have_attribute("data-go", "/")


def test_an_admin_adds_a_member_and_makes_and_revokes_a_token(visitor, project, up):
    page = visitor.enter(project, "admin")
    visitor.go("Access")
    page.get_by_label("Member's name").fill("command line (owner)")
    visitor.press("Add member")
    visitor.told("Name: use up to 100 letters")
    expect_refusals(visitor, 422)
    name = f"new-{project.name}"
    page.get_by_label("Member's name").fill(f"{name} ")
    visitor.press("Add member")
    expect(secret := page.locator("#secret input")).not_to_have_value("")
    with closing(up.login(name, secret.input_value())) as http:
        assert [entry["role"] for entry in http.get("/projects").json()] == ["operator"]
    visitor.press("Done")
    page.get_by_label("What it is for").fill("scanner PC")
    visitor.press("Make token")
    expect(secret).not_to_have_value("")
    with up.http(secret.input_value()) as http:
        assert http.get("/me").is_success
        visitor.press("Done")
        visitor.press("Revoke")
        expect(page.get_by_text("revoked", exact=True)).to_be_visible()
        assert http.get("/me").status_code == 401


def test_a_live_update_keeps_the_ticks_and_the_keyboards_place(visitor, project, decay):
    project.outcome(project.submit(decay.read_bytes(), "first", donor="D1", medium="RPMI"))
    page = visitor.enter(project, "operator")
    visitor.go("Samples")
    page.get_by_label("Select first").focus()
    page.keyboard.press("Space")
    project.submit(decay.read_bytes(), "second")
    expect(visitor.row("second")).to_contain_text("no model")
    expect(page.get_by_label("Select first")).to_be_focused()
    expect(page.get_by_text("1 selected")).to_be_visible()

    for _ in ("to the toolbar", "its first button"):
        page.keyboard.press("Enter")
    page.get_by_label("Passage", exact=True).fill("7")
    page.get_by_label("Clear the medium").check()
    visitor.press("Save")
    expect(visitor.row("first").locator("small").first).to_have_text("donor D1 · passage 7")
    expect(visitor.row("second")).not_to_contain_text("passage")
