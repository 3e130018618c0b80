import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.errors import InputError
from cellwarden.tables import read_sheet, write_csv

CLEAN = "name,label\n007,1.50\n#4,He La\n"
CELLS = [{"name": "007", "label": "1.50"}, {"name": "#4", "label": "He La"}]


def read(path, text):
    path.write_text(text, encoding="utf-8")
    return [row.cells for row in read_sheet(path, ["name"])]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in ("\t", ";", "|", " , ")),
        "Samples by name, March\n\n" + CLEAN.replace("\n", ",,\n,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# Name,LABEL\n'007,1.50\nname,label\n#4,He  La",
        ',name,label\n,"=""007""",1.50\n,#4,He La\n',
    ],
)
def test_cells_stay_as_typed_however_the_sheet_is_saved(tmp_path, text):
    assert read(tmp_path / "s.csv", text) == CELLS


def test_a_workbooks_numbers_read_as_they_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["Name", "Passage"], ["007", 12], [4, 1.5]):
        sheet.append(row)
    book.save(tmp_path / "s.xlsx")
    rows = read_sheet(tmp_path / "s.xlsx", ["name"])
    assert [(row.line, *row.cells.values()) for row in rows] == [(4, "007", "12"), (5, "4", "1.5")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,label\na,b,c\n", "line 2 has more cells"),
        ("name,label,Label\n", "label twice"),
        ('name,label\na,"b\nc,d\n', "never closed"),
        ("", "no column has the heading name"),
    ],
)
def test_an_ambiguous_sheet_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "s.csv", text)


@given(st.lists(st.text('aµ7=+-@,;"|<#', min_size=1).filter(lambda t: '="' not in t), min_size=1))
def test_what_cellwarden_writes_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [{"name": name, "label": name} for name in names]
    write_csv(path, rows)
    assert [row.cells for row in read_sheet(path, ["name"])] == rows
