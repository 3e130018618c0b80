import pytest

from cellwarden.colonies.grading.sheet import read_grades
from cellwarden.errors import InputError
from cellwarden.images.finding import find_images


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a.tif").touch()

    def read(text):
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        entries, refusals = read_grades(tmp_path / "labels.csv", find_images)
        return *entries.values(), *map(str, refusals)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,row,column,grader,label,line\na.tif,1,2,ann,good,H9\na.tif,1,2,bo,poor,\n"
        "a.tif,3,1,ann,poor,H9\na.tif,3,1,bo,NA,H9\n",
        "Grades, May\n\nImage;Cell line;Row;Col;Ann;Bo;Notes\nA;H9;1,0;2,0;good;poor;blurred\n\n"
        "a.tif;H9;3;01;poor;-;\n",
        "file,line,row,column,ann,bo,Consensus,Field no.,Replicate\n"
        "a,H9,1,2,good,poor,good,1,1\na,H9,3,1,poor,,poor,1,1\n",
    ],
)
def test_a_row_for_each_grade_and_a_column_for_each_grader_say_the_same(read, text):
    (entry,) = read(text)
    assert entry.votes == {"r1c2": {"ann": "good", "bo": "poor"}, "r3c1": {"ann": "poor"}}
    assert entry.line == "H9"


def test_signs_are_grades_and_a_missing_file_is_named_once(read):
    entry, refusal = read("file,grader,grade\na,x,+\na,y,-\nb,x,+\nb,y,+\n")
    assert entry.votes == {"": {"x": "+", "y": "-"}}
    assert "line 4: there is no file b" in refusal


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,row,column,label\na,0,1,good", "whole numbers, counted from 1"),
        ("file,row,column,label\na,1,1,good\na,1,1,poor", "a r1c1 is poor on line 3, but good"),
        ("file,label,group\na,good,1\na,good,2", "the group of a is 2 on line 3"),
        ("file,quality,batch,field\na,good,1,1", "no row has a label"),
        ("file,quality,plate,passage\na,good,1,1", "no row has a label"),
    ],
)
def test_a_sheet_that_is_unclear_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
