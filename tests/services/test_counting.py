import csv
import io
import json
import zipfile

import numpy as np
import pytest
import tifffile

from tests.services.harness import Project, cellwarden, lines


@pytest.fixture(scope="module")
def submitted(running, chip):
    running.recovered()
    with running.http() as http:
        project = Project(http, "counted")
        arguments = ("submit", "counting", chip, "--chip", "2x3", "--wait", "--json")
        (line,) = lines(running.run(project, *arguments))
        yield project, line


def test_the_segmenter_gives_the_numbers_of_count_and_asks_for_no_verdict(submitted, chip):
    _, line = submitted
    (on_files,) = lines(cellwarden("count", chip, "--chip", "2x3", "--json"))
    assert line == on_files | {"id": line["id"]}


def test_the_download_has_a_label_and_a_row_for_every_cell(submitted):
    project, line = submitted
    content = project.call("GET", f"/measurements/{line['id']}/download").content
    with zipfile.ZipFile(io.BytesIO(content)) as files:
        labels = tifffile.imread(io.BytesIO(files.read("labels.tif")))
        cells = list(csv.DictReader(files.read("cells.csv").decode("utf-8-sig").splitlines()))
    assert len(np.unique(labels)) - 1 == len(cells) == line["count"]


def test_dots_are_checked_saved_once_and_never_overwritten_unseen(submitted, chip):
    project, line = submitted
    own = f"/measurements/{line['id']}"
    before = project.json("GET", own)
    listed = project.json("GET", f"{own}/images")
    assert [image["found"] for image in listed] == [spot["count"] for spot in line["spots"]]
    address = f"{own}/images/{listed[0]['name']}"
    image = project.json("GET", address)
    truth = np.array(json.loads(chip.with_suffix(".truth.json").read_text())["centres_px"])
    misses_px = np.linalg.norm(np.array(image["dots"])[:, None] - truth, axis=2).min(axis=1)
    assert np.median(misses_px) < 20

    def put(dots, revision):
        body = {"result_id": image["result_id"], "revision": revision, "dots": dots}
        return project.call("PUT", address, json=body)

    def refusal(**settings):
        request = {"assay": "counting", "group_by": None, "settings": settings}
        return project.call("POST", "/trainings", json=request).json()["detail"]

    assert "correct the dots" in refusal()
    assert "outside the image" in put([[image["width_px"], 0]], 0).json()["detail"]
    assert [put([[5, 6]], 0).json()["revision"] for _ in ("sent", "sent again")] == [1, 1]
    assert put([[7, 8]], 0).status_code == 409
    assert project.json("GET", address)["dots"] == [[5, 6]]
    assert "at least two" in refusal()
    assert "settings.method" in refusal(method="auto")
    assert put(None, 1).json()["dots"] == image["dots"]
    assert project.json("GET", own) == before
    trail = project.json("GET", "/audit", params={"subject_id": line["id"]})["items"]
    assert [entry["action"] for entry in trail] == ["corrected", "corrected", "submitted"]
