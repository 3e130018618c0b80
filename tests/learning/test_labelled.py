import pytest

from cellwarden import learning
from cellwarden.assay import Refusal

DECAY = "".join(f"{n / 100},{0.9**n},{0.8**n}\n" for n in range(1, 30))


@pytest.fixture
def found(lab, tmp_path):
    for name in ("007.csv", "HeLa/Probe ä.csv", "CHO/b.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        one_curve = (line.rsplit(",", 1)[0] for line in DECAY.splitlines())
        (tmp_path / name).write_text("time_s,signal\n" + "\n".join(one_curve) + "\n")
    (tmp_path / "many.csv").write_text("time_s,tube 1,tube 2\n" + DECAY)

    def find(sheet=None):
        if sheet is not None:
            (tmp_path / "Labels.CSV").write_text(sheet)
        return [
            item.cause if isinstance(item, Refusal) else (item.source.name, item.label, item.group)
            for item in learning.find_labelled(lab.assay, tmp_path, lab.assay.options())
        ]

    return find


def test_subfolders_name_the_classes(found):
    assert found() == [("b", "CHO", None), ("Probe ä", "HeLa", None)]


def test_a_sheet_names_files_as_people_type_them(found):
    sheet = "File;Label;Group\n007;01;d1\nhela\\PROBE Ä.csv;x;\nCHO/b.csv;;d2\nmany.csv#Tube 2;y;d2"
    assert found(sheet) == [("007", "01", "d1"), ("Probe ä", "x", None), ("tube 2", "y", "d2")]


def test_a_file_listed_twice_counts_once_unless_its_labels_differ(found):
    assert found("file,label\n007.csv,a\n007,A\n") == [("007", "a", None)]
    assert found("file,label\n007.csv,a\n007,b\n") == ["007 is a on line 2, but b on line 3"]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("file,label\nlost.csv,a\n", "there is no file lost.csv"),
        ("file,label\nmany.csv#tube 9,a\n", "no measurement called tube 9"),
        ("file,label\n,a\n", "a label but no file"),
        ("file,kind\n007.csv,a\n", "no row has a label"),
        ("007.csv,a\n", "no column has the heading file"),
    ],
)
def test_a_faulty_sheet_names_its_fault(found, sheet, cause):
    (only,) = found(sheet)
    assert cause in only
