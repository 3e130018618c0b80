import hashlib
import io
import os
import zipfile

import pytest

from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden_services.api import apart
from tests.services.harness import cellwarden, lines


def stored(project, contents):
    return [
        {"name": name, **project.json("POST", "/files", content=content)}
        for name, content in contents.items()
    ]


def drop(project, contents, key=None, **rest):
    upload = {"assay": "relaxometry", "files": stored(project, contents), **rest}
    return project.call("POST", "/uploads", key, json=upload)


def test_an_upload_gives_the_files_hash(project):
    expected = {"sha256": hashlib.sha256(b"abc").hexdigest(), "size_bytes": 3}
    assert project.json("POST", "/files", content=iter([b"a", b"bc"])) == expected


def test_a_dropped_folder_is_searched_once_and_each_file_is_accounted_for(project, decay):
    good = decay.read_bytes()
    contents = {"run/HeLa/a.csv": good, "run/CHO/a.csv": good + b"\n", "run/CHO/empty.csv": b""}
    contents |= {"run/loose.csv": good, "run/notes.pdf": b"%PDF"}
    rest = {"labelled": True, "details": {"donor": "D1"}, "instrument": "MR 1"}
    report = drop(project, contents, "key", **rest).json()
    assert [item["source"] for item in report["accepted"]] == ["run/CHO/a.csv", "run/HeLa/a.csv"]
    assert {item["source"]: item["cause"] for item in report["refused"]} == {
        "run/CHO/empty.csv": "the file is empty",
        "run/loose.csv": "it lies in no subfolder, so it has no label",
    }
    assert report["ignored"] == ["run/notes.pdf"]
    assert drop(project, contents, "key", **rest).json() == report
    assert [
        (row["sample"]["label"], row["sample"]["donor"], row["instrument"])
        for row in project.listing()
    ] == [("HeLa", "D1", "MR 1"), ("CHO", "D1", "MR 1")]


def test_a_folder_that_is_dropped_again_adds_only_what_is_new_or_mended(project, decay):
    good = decay.read_bytes()
    contents = {"run/a.csv": good, "run/bare.csv": good.replace(b"time (s),signal\n", b"")}
    for item in drop(project, contents).json()["accepted"]:
        project.outcome(item["id"])
        project.json("POST", f"/measurements/{item['id']}/rename", json={"name": "renamed"})
    assert drop(project, contents).json()["repeated"] == [*contents]
    report = drop(project, contents | {"run/b.csv": good}, options={"time_unit": "s"}).json()
    assert [item["name"] for item in report["accepted"]] == ["b", "bare"]
    assert (report["repeated"], report["ignored"]) == (["run/a.csv"], [])


@pytest.mark.parametrize("names", [["../x.csv"], ["/x.csv"], ["a", "a/b"], ["a/" * 400 + "a"]])
def test_names_that_cannot_lie_in_one_folder_are_refused(project, names):
    assert drop(project, dict.fromkeys(names, b"x")).status_code == 422


def test_an_upload_past_the_limit_is_refused_before_any_file_is_read(project):
    huge = {"name": "a", "sha256": "0" * 64, "size_bytes": 9 << 30}
    answer = project.call("POST", "/uploads", json={"assay": "relaxometry", "files": [huge]})
    assert "8,589,934,592 bytes" in answer.json()["detail"]


@pytest.mark.parametrize("work", [(bytearray, 3 << 30), (os._exit, 1)])
def test_a_reader_that_runs_out_of_memory_or_dies_is_refused_and_the_caller_lives(work):
    with pytest.raises(InputError, match="2 GiB of memory"):
        apart.run(*work)


def test_a_real_measurement_of_several_files_is_fitted_as_on_files_and_comes_back(project, mr_data):
    assay = assays()["relaxometry"]
    found = (getattr(item, "files", ()) for item in assay.find(mr_data, assay.options()))
    files = next(files for files in found if "acqu.par" in [file.name for file in files])
    folder = next(file for file in files if file.name == "acqu.par").parent
    contents = {file.relative_to(folder.parent).as_posix(): file.read_bytes() for file in files}
    (accepted,) = drop(project, contents).json()["accepted"]
    (expected,) = lines(cellwarden("fit", folder, "--json"))
    assert project.outcome(accepted["id"])["result"]["values"]["peaks"] == expected["peaks"]
    raw = project.call("GET", f"/measurements/{accepted['id']}/raw")
    zipped = zipfile.ZipFile(io.BytesIO(raw.content))
    assert sorted(map(zipped.read, zipped.namelist())) == sorted(contents.values())


def test_a_file_that_failed_for_want_of_an_option_can_be_reprocessed_with_it(project, decay):
    key = project.submit(decay.read_bytes().replace(b"time (s),signal\n", b""))
    assert "unit" in project.outcome(key)["failure"]["cause"]
    wrong = {"ids": [key], "options": {"time_unit": "years"}}
    assert project.call("POST", "/measurements/reprocess", json=wrong).status_code == 422
    project.json("POST", "/measurements/reprocess", json=wrong | {"options": {"time_unit": "s"}})
    (peak,) = project.outcome(key)["result"]["values"]["peaks"]
    assert peak["t2_s"] == pytest.approx(0.1, rel=0.02)
