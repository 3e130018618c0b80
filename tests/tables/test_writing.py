import io

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from cellwarden.tables import write_csv
from cellwarden.tables.writing import dump_xlsx


def test_rows_share_one_header_and_keep_full_precision(tmp_path):
    rows = [{"name": 'µ, "a"', "t2_s": np.float64(-1 / 3)}, {"t2_s": None, "peaks": 2}]
    write_csv(path := tmp_path / "out.csv", rows)
    expected = '\ufeffname,t2_s,peaks\r\n"µ, ""a""",-0.3333333333333333,\r\n,,2\r\n'
    assert path.read_bytes() == expected.encode()


@pytest.mark.parametrize("name", ["=A1", "+drug", "-control", "@home", "\t=A1"])
def test_a_name_that_excel_would_compute_stays_text(tmp_path, name):
    write_csv(path := tmp_path / "out.csv", [{"name": name}])
    assert path.read_text("utf-8-sig").splitlines()[1] == f"'{name}"


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers():
    texts = ["=1+1", "007", "#N/A", "<r>&</r>", "Probe ä 5 µl"]
    rows = [{"name": text, "=t2_s": 0.25} for text in [*texts, "bell\x07"]]
    dump_xlsx(file := io.BytesIO(), rows)
    file.seek(0)
    sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python() == [
        ["name", "=t2_s"],
        *([text, 0.25] for text in [*texts, "bell\ufffd"]),
    ]
