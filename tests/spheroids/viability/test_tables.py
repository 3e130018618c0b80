import csv
import shutil

import numpy as np
import pytest

from cellwarden.assay import Analysis, Result
from cellwarden.errors import InputError
from cellwarden.learning import Example
from cellwarden.spheroids import viability
from cellwarden.spheroids.viability.columns import Role, role
from cellwarden.spheroids.viability.gathering import gather
from tests.spheroids.viability.commands import lines, refusal


def table(tmp_path, text):
    (tmp_path / "features.csv").write_text(text)
    return viability.read_table(tmp_path / "features.csv")


def test_real_experiments_are_left_out_in_turn_and_match_their_authors(parent, tmp_path):
    processed = parent / "processed" / "A673_processed_data.csv"
    (card,) = lines("train", "spheroids", processed, "--out", tmp_path)
    assert card["classes"] == ["alive", "dead"]
    assert list(card["group_accuracy"]) == ["1803", "2602", "2901"]
    assert np.sum(card["confusion"], axis=1).tolist() == [59 + 46 + 77, 61 + 47 + 62]
    assert card["accuracy"] > 0.97
    with processed.open() as file:
        assert card["features"] == next(csv.reader(file))[5:-5]
    assert "lacks Area (um2)_day0" in refusal("classify", tmp_path, parent / "raw/A673_exp2901.csv")


def test_a_model_of_raw_tables_judges_an_experiment_that_lacks_a_day(parent, tmp_path):
    (data := tmp_path / "data").mkdir()
    for name in ("A673_exp1803.csv", "A673_exp2602.csv"):
        shutil.copy(parent / "raw" / name, data)
    model, new = tmp_path / "model", parent / "raw" / "A673_exp2901.csv"
    lines("train", "spheroids", data, "--out", model, "--alive-above-percent", 50)
    labels = [verdict["label"] for verdict in lines("classify", model, new)]
    assert len(labels) == 139
    assert labels.count("alive") == pytest.approx(77, abs=5)
    (result,) = lines("spheroids", new, "--model", model)
    assert [row["label"] for row in result["spheroids"]] == labels


def test_the_parts_of_an_experiment_stay_together(parent):
    files = sorted(parent.glob("raw/PDX*"))
    examples = [
        Example(f.name, "", None, Analysis(Result(), viability.read_table(f).arrays()))
        for f in files
    ]
    groups = [member.group for member in gather(examples).members]
    assert (groups.count("PDX_exp1305"), groups.count("PDX_exp1806")) == (181, 187)


def test_rows_for_days_and_pieces_become_one_row_for_each_spheroid(tmp_path):
    found = table(
        tmp_path,
        "Areas of Tuesday\n\n"
        "Day;Dose (µM);Spheroid;Name;Area (px);Centroid;Solidity;Viability\n"
        "0;0,5;1;a;100,5;(7, 8);0,9;80\n0;5;1;b;110;(7, 8);n/a;20\n"
        "2;0,5;1;c;30;(7, 8);0,5;80\n2;0,5;1;d;200;(7, 8);0,8;80\n",
    )
    assert found.columns == ("Area (px)_day0", "Solidity_day0", "Area (px)_day2", "Solidity_day2")
    np.testing.assert_equal(found.values, [[100.5, 0.9, 200, 0.8], [110, *[np.nan] * 3]])
    np.testing.assert_equal([found.doses, found.area_px], [[0.5, 5], [200, np.nan]])


def test_a_word_among_a_features_numbers_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match="line 4, '12o' under area"):
        table(tmp_path, "id,area,roundness\n1,100,0.9\n2,110,0.8\n3,12o,0.7\n")


@pytest.mark.parametrize(
    "heading",
    [
        *("", "Unnamed: 0", "spheroIndex", "Wells", "Experiment ID", "plate_row", "X", "Replicate"),
        *("drug concentration (uM)", "log10_dose", "Etoposide (µM)", "conc_nM", "Time (h)"),
        *("2 classes encoded", "is_dead", "% live", "ATP", "viability_low_percent", "ObjectNumber"),
    ],
)
def test_what_was_done_to_a_spheroid_and_what_became_of_it_are_no_features(heading):
    assert role(heading) is not Role.FEATURE


@pytest.mark.parametrize(
    "heading", ["Equivalent Diameter (um)_day0", "Perimeter (uM)", "AreaShape_Area", "Growth2-0"]
)
def test_morphology_is_a_feature_however_it_is_spelled(heading):
    assert role(heading) is Role.FEATURE


def test_the_label_under_a_harmless_heading_is_left_out(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        f"{rng.uniform(50, 90)},{int(v > 50)},{np.exp(-v / 30)},{v},{'ok' if v > 50 else 'bad'}"
        for v in rng.uniform(0, 100, 30)
    ]
    arrays = table(tmp_path, "\n".join(["area,k,m,viability,verdict", *rows])).arrays()
    lessons = gather([Example("t", "", None, Analysis(Result(), arrays))], label_column="Verdict")
    assert (lessons.columns, lessons.classes) == (("area",), ("ok", "bad"))
    assert lessons.warnings == ("Left out the column k, m, which repeats the label.",)
