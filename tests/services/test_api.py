import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cellwarden import __version__
from tests.services.harness import UPLOAD_LIMIT


def test_the_api_describes_itself_and_its_upload_limit(project):
    description = project.http.get("/openapi.json").json()
    assert "/api/v1/projects/{project_id}/measurements" in description["paths"]
    assert "20,000,000 bytes" in description["info"]["description"]


def test_a_result_names_its_input_parameters_and_code_and_its_files_come_back(project, decay):
    submission = project.submission(decay.read_bytes()) | {"options": {"alpha": 0.5}}
    done = project.outcome(project.post(submission).json()["id"])
    (result,) = done["results"]

    def download(digest):
        return project.http.get(f"{project.base}/files/{digest}")

    assert result["values"]["peaks"][0]["t2_s"] == pytest.approx(0.1, rel=0.02)
    assert (result["parameters"]["alpha"], result["code_version"]) == (0.5, __version__)
    assert download(result["manifest_sha256"]).json() == done["manifest"]
    assert download(done["manifest"]["files"][0]["sha256"]).content == decay.read_bytes()
    assert "format_version" in np.load(io.BytesIO(download(result["arrays_sha256"]).content))


def test_the_retry_key_and_not_the_content_marks_a_duplicate(project, decay):
    submission = project.submission(decay.read_bytes())
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(lambda key: project.post(submission, key).json()["id"], "aaab")
    first, second, third, other = answers
    assert first == second == third != other
    assert len(project.listing()) == 2
    assert project.post(submission | {"sample": {"name": "y"}}, "a").status_code == 409


@pytest.mark.parametrize("name", ["<b>HeLa</b>", "=1+1", "../x", "Probe ä 5 µl\n'\"🧫"])
def test_a_sample_may_have_any_name(project, name):
    project.post(project.submission(b"", name))
    assert project.listing()[0]["sample"]["name"] == name


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"assay": "tea leaves"}, "relaxometry"),
        ({"options": {"alpha": -1}}, "options.alpha"),
        ({"options": {"colour": "red"}}, "options.colour"),
        ({"sample": {"name": "a\x00"}}, "sample.name"),
        ({"sample": {"name": "a", "label": "x" * 251}}, "sample.label"),
        ({"sample": {"name": "x" * 251}}, "sample.name"),
        ({"manifest": {"path": "../x", "files": []}}, "stays inside"),
        ({"surprise": 1}, "surprise"),
    ],
)
def test_a_wrong_submission_is_refused_with_its_cause(project, change, cause):
    refusal = project.post(project.submission(b"x") | change)
    assert (refusal.status_code, project.listing()) == (422, [])
    assert cause in refusal.json()["detail"]


def test_an_upload_that_is_too_large_or_not_what_it_claims_is_not_stored(project):
    large = b"x" * (UPLOAD_LIMIT + 1)
    url = f"{project.base}/files/{hashlib.sha256(large).hexdigest()}"
    for body in (large, iter([large])):
        refusal = project.http.put(url, content=body)
        assert refusal.status_code == 413
        assert "20,000,000 bytes" in refusal.json()["detail"]
    assert project.http.put(url, content=b"other").status_code == 422
    assert project.http.get(url).status_code == 404
    assert project.upload(large[1:])


def test_failures_can_be_listed_page_by_page_and_tried_again(project):
    ids = [project.outcome(project.submit(b""))["id"] for _ in range(3)]
    first = project.listing(state="failed", limit=2)
    rest = project.listing(state="failed", before=first[-1]["id"])
    assert [measurement["id"] for measurement in first + rest] == ids[::-1]
    assert project.listing(state="done") == []
    project.http.post(f"{project.base}/measurements/{ids[0]}/retry").raise_for_status()
    assert project.outcome(ids[0])["failure"]["bad_input"]
