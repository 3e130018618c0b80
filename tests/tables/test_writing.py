import numpy as np
import pytest

from cellwarden.tables import write_csv


def test_rows_share_one_header_and_keep_full_precision(tmp_path):
    rows = [{"name": 'µ, "a"', "t2_s": np.float64(-1 / 3)}, {"t2_s": None, "peaks": 2}]
    write_csv(path := tmp_path / "out.csv", rows)
    expected = '\ufeffname,t2_s,peaks\r\n"µ, ""a""",-0.3333333333333333,\r\n,,2\r\n'
    assert path.read_bytes() == expected.encode()


@pytest.mark.parametrize("name", ["=A1", "+drug", "-control", "@home", "\t=A1"])
def test_a_name_that_excel_would_compute_stays_text(tmp_path, name):
    write_csv(path := tmp_path / "out.csv", [{"name": name}])
    assert path.read_text("utf-8-sig").splitlines()[1] == f"'{name}"
