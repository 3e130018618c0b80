import csv
import io
import zipfile
from email.message import Message

import openpyxl
import pytest

from tests.services.harness import NAMES, Project, lines


def export(project, name, **params):
    answer = project.call("GET", f"/exports/{name}", params=params).raise_for_status()
    if name.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"), newline="")))
    header, *rows = openpyxl.load_workbook(io.BytesIO(answer.content)).active.rows
    assert "f" not in {cell.data_type for row in rows for cell in row}
    return [{h.value: c.value for h, c in zip(header, row, strict=True)} for row in rows]


def send(project, content):
    return project.call("POST", "/sample-sheet", content=content)


def samples(project):
    return [{k: v for k, v in row["sample"].items() if v} for row in project.listing()[::-1]]


def saved_as(answer):
    header = Message()
    header["Content-Disposition"] = answer.headers["content-disposition"]
    (kind, _), (_, plain), (_, (_, _, encoded)) = header.get_params(header="Content-Disposition")
    assert (kind, answer.headers["x-content-type-options"]) == ("attachment", "nosniff")
    assert not set(plain) & set('/\\"<>\r\n')
    return encoded.encode("latin-1").decode()


def test_awkward_names_stay_text_in_every_spreadsheet(project, decay):
    for name in NAMES:
        fields = dict.fromkeys(("label", "donor", "medium"), name)
        project.outcome(project.submit(decay.read_bytes(), name, **fields))
    guarded = ["<b>HeLa</b>", "'=1+1", "../x", "Probe ä 5 µl"]
    for extension, expected in (("csv", guarded), ("xlsx", NAMES)):
        rows = export(project, f"samples.{extension}")[::-1]
        for column in ("sample", "label", "donor", "medium"):
            assert [row[column] for row in rows] == expected
        assert float(rows[0]["t2_s"]) == pytest.approx(0.1, rel=0.02)
        assert [row["subject"] for row in export(project, f"audit.{extension}")[3::-1]] == expected
    assert [row["sample"] for row in export(project, "samples.xlsx", search="=1")] == ["=1+1"]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        *zip(NAMES, ["_b_HeLa__b_", "=1+1", "_x", "Probe ä 5 µl"], strict=True),
        ('a"\r\nSet-Cookie: b', "a___Set-Cookie_ b"),
    ],
)
def test_awkward_names_stay_text_in_downloads_and_headers(project, name, saved):
    file = {"sha256": project.upload(b"x"), "size_bytes": 1}
    files = [{"name": "d/ä.par", **file}, {"name": "d/..\\..\\b", **file}]
    submission = project.submission(b"x", name) | {"manifest": {"path": "d", "files": files}}
    raw = project.call("GET", f"/measurements/{project.post(submission).json()['id']}/raw")
    assert saved_as(raw) == f"{saved}.zip"
    assert zipfile.ZipFile(io.BytesIO(raw.content)).namelist() == ["d/ä.par", "d/.._.._b"]
    table = Project(project.http, name).call("GET", "/exports/samples.csv")
    assert saved_as(table) == f"{saved} samples.csv"


def test_a_single_raw_file_comes_back_under_its_own_name(project, decay):
    raw = project.call("GET", f"/measurements/{project.submit(decay.read_bytes())}/raw")
    assert (saved_as(raw), raw.content) == ("x.csv", decay.read_bytes())


def test_verdicts_models_trainings_and_failures_can_be_exported(up, trained, cohort, tmp_path):
    arguments = [min(cohort.glob("*.npz")), "--name", "to export", "--wait", "--json"]
    (line,) = lines(up.run(trained, "submit", "relaxometry", *arguments))
    up.run(trained, "samples", "export", tmp_path / "out.csv", "--search", "to export")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["t1_s"]) for row in rows] == [peak["t1_s"] for peak in line["peaks"]]
    assert (rows[0]["verdict"], rows[0]["model_version"]) == (line["label"], "1")
    assert float(rows[0]["probability"]) == line["probabilities"][line["label"]]
    model = export(trained, "models.xlsx")[-1]
    assert (model["version"], model["samples"], model["simulated"]) == (1, 24, True)
    assert export(trained, "trainings.csv")[-1]["state"] == "done"
    trained.outcome(trained.submit(b"", "broken"))
    assert "empty" in export(trained, "samples.csv", state="failed")[0]["failure"]


def test_a_sheet_sets_what_it_fills_and_keeps_the_rest(up, project, tmp_path):
    for name in ("007", "Probe ä", "untouched"):
        project.submit(b"", name, donor="D1")
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("Lab book\n\nName;Label;Donor;Notes\n007;HeLa;;x\nPROBE Ä ;CHO;0012;\n")
    run = up.run(project, "samples", "import", sheet)
    assert run.stdout == "Changed 2 of 2 samples.\nColumns that were not used: 'notes'.\n"
    up.run(project, "samples", "set", "--search", "touch", "--passage", "3", "--donor", "")
    assert samples(project) == [
        {"name": "007", "label": "HeLa", "donor": "D1"},
        {"name": "Probe ä", "label": "CHO", "donor": "0012"},
        {"name": "untouched", "passage": "3"},
    ]


def test_a_sheet_with_any_problem_changes_nothing_and_names_each_line(project):
    for name in ("one", "twin", "twin"):
        project.submit(b"", name)
    before = samples(project)
    report = send(project, "sample,label\none,a\ntwin,a\nnone,a\none,b\n,a\n").json()
    assert (report["applied"], samples(project)) == (False, before)
    assert [(problem["line"], problem["cause"][:24]) for problem in report["problems"]] == [
        (3, "2 samples have this name"),
        (4, "no sample has this name"),
        (5, "an earlier row gives thi"),
        (6, "the row has no sample na"),
    ]
    for content, cause in (("a,b\n1,2\n", "heading"), ("sample,x\none,1\n", "label"), ("", "")):
        refusal = send(project, content)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (422, True)


def test_an_export_can_be_filled_in_and_imported_even_where_names_repeat(project):
    for label in ("=1+1", None):
        project.submit(b"", "=twin", label=label)
    unchanged = send(project, project.call("GET", "/exports/samples.csv").content).json()
    assert (unchanged["applied"], unchanged["changed"]) == (True, 0)
    book = openpyxl.load_workbook(io.BytesIO(project.call("GET", "/exports/samples.xlsx").content))
    book.active["B2"] = "HeLa"
    book.save(filled := io.BytesIO())
    assert send(project, filled.getvalue()).json()["changed"] == 1
    assert [sample["label"] for sample in samples(project)] == ["=1+1", "HeLa"]


def test_a_sheet_may_name_files_and_instruments(project):
    project.submit(b"", "x")
    assert send(project, "File,Label,Instrument\nday 1/X.csv,HeLa,MR 2\n").json()["changed"] == 1
    (row,) = project.listing()
    assert (row["sample"]["label"], row["instrument"]) == ("HeLa", "MR 2")


def test_a_row_whose_name_and_id_are_of_two_samples_labels_neither(project):
    first, _ = (project.submit(b"", name) for name in ("007", "008"))
    header = "sample,label,cellwarden_id\n"
    (problem,) = send(project, f"{header}008,HeLa,{first}\n").json()["problems"]
    assert problem["cause"] == "the row's cellwarden_id is that of another sample, '007'"
    send(project, f"{header}7,CHO,{first}\n")
    assert samples(project) == [{"name": "007", "label": "CHO"}, {"name": "008"}]
