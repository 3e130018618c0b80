import csv
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from cellwarden.errors import InputError
from cellwarden.tables import parse_table, read_head, read_tables

HEADER = {(0, 0): "t (µs)", (0, 1): "Größe"}
VALUES = [[0.5, 1234.5], [1.5, -0.002]]
CLEAN = "t (µs),Größe\n0.5,1234.5\n1.5,-2e-3\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " ,  "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        CLEAN.replace("-2", "−2"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "# " + CLEAN + "# 2.5,7\n",
        ',t (µs),Größe\n,"0,5","1234,5"\n,"1,5","-0,002"',
        't (µs),Größe\n0.5,"1,234.5"\n1.5,-0.002',
        "t (µs);Größe\n0,5;1.234,5\n1,5;-0,002",
        "t (µs);Größe\n0,5;1\u00a0234,5\n1,5;-0,002",
        '"t\n(µs)",Größe\n\'0.5,1234.5\n1.5,-0.002',
    ],
)
def test_a_table_reads_the_same_however_it_is_spelled(text):
    table = parse_table(text)
    assert table.words == HEADER
    assert_array_equal(table.numbers[1:], VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_do_not_matter(tmp_path, encoding, line_end):
    (path := tmp_path / "t.csv").write_bytes(CLEAN.replace("\n", line_end).encode(encoding))
    (table,) = read_tables(path)
    assert table.words == HEADER
    assert_array_equal(table.numbers[1:], VALUES)


def test_a_comma_with_two_readings_is_refused_with_its_line():
    with pytest.raises(InputError, match="1,234 on line 3 may mark decimals or thousands"):
        parse_table("a\tb\n\n1\t1,234\n2\t5,678\n")


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1.234), ("0.5", 1234)])
def test_other_cells_settle_a_comma_with_two_readings(other, expected):
    assert parse_table(f"{other}\t1,234\n").numbers[0, 1] == expected


def test_names_that_python_would_take_for_numbers_stay_words():
    assert parse_table("1_2,a\n3,4\n").words == {(0, 0): "1_2", (0, 1): "a"}


def test_a_sheet_of_words_keeps_its_spaces_and_commas():
    table = parse_table("name;note\nflask 1;thawed, p3\nflask 2;fresh\n")
    assert [table.text(1, 0), table.text(1, 1)] == ["flask 1", "thawed, p3"]


@given(
    rows=st.lists(
        st.lists(st.floats(allow_nan=False), min_size=3, max_size=3), min_size=1, max_size=6
    ),
    spelling=st.sampled_from([",.", ";.", ";,", "\t.", " .", "|."]),
)
def test_any_numbers_come_back_exactly(rows, spelling):
    separator, mark = spelling
    buffer = io.StringIO()
    cells = [[repr(value).replace(".", mark) for value in row] for row in rows]
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows([[*"abc"], *cells])
    assert_array_equal(parse_table(buffer.getvalue()).numbers[1:], rows)


@given(st.text(alphabet="0123456789.,;\t \n\"'-e#=sp(µ", max_size=60))
def test_any_text_gives_a_table_or_a_cause(text):
    try:
        table = parse_table(text)
    except InputError:
        return
    assert len(table.lines) == len(table.numbers)


def test_a_workbook_gives_its_visible_sheets_whatever_its_name(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "run"
    for row in [[], [None, "t (µs)", "Größe"], [None, 0.5, "1234,5"], [], [None, 1.5, -0.002]]:
        book.active.append(row)
    book.create_sheet("scratch").sheet_state = "hidden"
    book.save(path := tmp_path / "book.csv")
    (table,) = read_tables(path)
    assert (table.name, table.words, table.lines.tolist()) == ("run", HEADER, [2, 3, 5])
    assert_array_equal(table.numbers[1:], VALUES)


def test_a_file_is_parsed_once_until_it_changes(tmp_path):
    (path := tmp_path / "t.csv").write_text("1,2\n")
    assert read_tables(path) is read_tables(path)
    path.write_text("3,45\n")
    assert_array_equal(read_tables(path)[0].numbers, [[3, 45]])


def test_the_head_of_a_long_table_is_its_first_whole_rows(tmp_path):
    rows = np.arange(20_000.0).reshape(-1, 2)
    np.savetxt(path := tmp_path / "t.csv", rows, delimiter=",")
    (head,) = read_head(path)
    assert 30 < len(head.numbers) < 1000
    assert_array_equal(head.numbers, rows[: len(head.numbers)])


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "t.csv").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(InputError, match="limit of 128 MB"):
        read_tables(path)


def test_a_stray_cell_at_the_far_end_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD100000"] = 1
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="100,000 rows and 16,384 columns"):
        read_tables(path)


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.infolist()[0].file_size = 2**30
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_tables(path)


def test_a_zipped_folder_is_named_as_such(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "day 1.zip", "w") as archive:
        archive.writestr("T2/acqu.par", "nrEchoes = 2")
    with pytest.raises(InputError, match="unzip it"):
        read_tables(path)
