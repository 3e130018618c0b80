import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from typer.testing import CliRunner

from cellwarden.dose import analyse_table
from cellwarden.dose.options import Options
from cellwarden.errors import InputError
from cellwarden_services.cli.main import app

ODD = ["", "-", "inf", "1e300", "1e-300", "-1", "0", "DMSO", "positive", "5 nM", "dose", "uM", "7%"]
DOSES = [0, 0.1, 0.3, 1, 3, 10, 30]


def y(dose, ec50=2, off=0):
    return round(100 / (1 + (dose / ec50) ** 1.5) + off, 4)


def rows(header, line, doses=DOSES):
    return "\n".join([header, *map(line, doses)]) + "\n"


def across(*lines):
    return "\n".join(",".join(map(str, line)) for line in lines)


def read(tmp_path, text, **options):
    (tmp_path / "table.csv").write_text(text)
    return analyse_table(tmp_path / "table.csv", Options(**options))


SERIES = ["A", *map(y, DOSES)], ["B", *(y(x, 5) for x in DOSES)]
PLAIN = rows("dose,response", lambda x: f"{x},{y(x)}")
ONE = {
    "plain": PLAIN,
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "titled": f"Dose response of HCT116\nDate,2027\n\n{PLAIN}\nMean,50\n",
    "swapped": rows("Viability (%)\tConc [uM]", lambda x: f"{y(x)}%\t{x}"),
    "units in cells": rows("dose,signal", lambda x: f"{x} µM,{y(x)}")
    .replace("0 µM,100", "DMSO,100")
    .replace("0.3 µM", "300 nM"),
    "units below": rows("dose,response\nuM,%", lambda x: f"{x},{y(x)}"),
    "no units below": rows("dose,response\n-,-", lambda x: f"{x},{y(x)}"),
    "logarithms": rows("log dose,response", lambda x: f"{np.log10(x)},{y(x)}", DOSES[1:]),
    "replicates": rows("dose,rep 1,rep 2,mean,SD", lambda x: f"{x},{y(x, 2, 1)},{y(x, 2, -1)},5,1"),
    "merged heading": rows("dose,viability,", lambda x: f"{x},{y(x, 2, 1)},{y(x, 2, -1)}"),
    "missing values": f"{PLAIN}5,NA\n6,\n",
    "wells": rows("well,dose,response", lambda x: f"A{x},{x},{y(x, 2, 1)}\nB{x},{x},{y(x, 2, -1)}"),
    "joined files": PLAIN + PLAIN,
    "a heading with a digit": rows("5-FU (uM),count", lambda x: f"{x},{y(x)}"),
    "counted replicates": rows("dose,1,2,3", lambda x: f"{x},{y(x, 2, 1)},{y(x)},{y(x, 2, -1)}"),
    "replicates down the side": across(
        ["dose", *DOSES], *([f"rep {n}", *(y(x, 2, n - 2) for x in DOSES)] for n in (1, 3))
    ),
    "classes": rows("dose,response,state", lambda x: f"{x},{y(x)},{'alive' if x < 2 else 'dead'}"),
    "a drug's heading": rows("Etoposide (uM),OD", lambda x: f"{x},{y(x)}"),
}
TWO = {
    "long": rows("drug,dose,response", lambda x: f"A,{x},{y(x)}\nb,{x},{y(x, 5)}"),
    "cell lines": rows("line,dose,response", lambda x: f"A,{x},{y(x)}\nB,{x},{y(x, 5)}"),
    "wide": rows("dose,A,B", lambda x: f"{x},{y(x)},{y(x, 5)}"),
    "numbered": rows("dose,drug 1,drug 2", lambda x: f"{x},{y(x)},{y(x, 5)}"),
    **{
        heading: rows(f"dose,{heading}", lambda x: f"{x},{y(x)},{y(x, 5)}")
        for heading in ("5-FU,17-AAG", "24 h,48 h", "24,48", "drug_1,drug_2", "donor 1,donor 2")
    },
    "wide, repeated": rows("dose,A,B", lambda x: f"{x},{y(x)},{y(x, 5)}", DOSES * 2),
    "numbered labels": rows("clone,dose,OD", lambda x: f"7,{x},{y(x)}\n12,{x},{y(x, 5)}"),
    "a titrated control": rows(
        "drug,dose,response", lambda x: f"A,{x},{y(x)}\npositive control,{x},{y(x, 5)}"
    ),
    "across": across(["drug", *DOSES], *SERIES),
    "across, with units": across(["drug", "DMSO", *(f"{x} uM" for x in DOSES[1:])], *SERIES),
    "total": rows("drug,dose,response", lambda x: f"A,{x},{y(x)}\nB,{x},{y(x, 5)}")
    + "Total,88,700",
    "shared vehicle": rows(
        "drug,dose,response\nDMSO,,100", lambda x: f"A,{x},{y(x)}\nB,{x},{y(x, 5)}", DOSES[3:]
    ),
    "named once": rows("drug,dose,response", lambda x: f"{'' if x else 'A'},{x},{y(x)}")
    + rows("", lambda x: f"{'' if x else 'B'},{x},{y(x, 5)}"),
}


@pytest.mark.parametrize(("name", "text"), [*ONE.items(), *TWO.items()], ids=[*ONE, *TWO])
def test_a_table_gives_its_ec50s_however_it_is_laid_out(tmp_path, name, text):
    found = [curve.ec50 for curve in read(tmp_path, text).curves]
    assert found == pytest.approx([2] if name in ONE else [2, 5], rel=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN + "5,high\n", "high on line 9"),
        (PLAIN + "five,20\n", "line 9 has the dose five"),
        (PLAIN + ",20\n", "line 9 has no dose"),
        (PLAIN + "-5,20\n", "--log-doses"),
        (PLAIN.replace("dose,response\n", ""), "no headings"),
        (PLAIN.replace("dose", "amount"), "amount, response with --dose"),
        (rows("dose,live,dead", lambda x: f"{x},1,{y(x)}\n{x},2,3"), "live, dead"),
        ("dose,response\n0,100\n1,50\n10,3\n", "4 different doses"),
        ("", "no row"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 2), st.sampled_from(ODD)), max_size=5))
def test_odd_cells_give_curves_or_a_refusal(tmp_path_factory, changes):
    cells = [line.split(",") for line in TWO["long"].splitlines()]
    for row, column, text in changes:
        cells[row][column] = text
    with suppress(InputError):
        found = read(tmp_path_factory.mktemp("odd"), "\n".join(map(",".join, cells)))
        assert all(c.ec50 is None or c.ec50 <= c.highest_dose for c in found.curves)


def test_options_choose_columns_groups_and_the_unit(tmp_path):
    text = rows("batch,a (nM),b,c", lambda x: f"1,{x},7,{y(x)}\n2,{x},8,{y(x, 5)}")
    found = read(tmp_path, text, dose=["A"], response=["4"], by=["batch"], unit="uM").curves
    assert [(c.group, c.unit) for c in found] == [({"batch": n}, "µM") for n in "12"]
    assert [c.ec50 for c in found] == pytest.approx([0.002, 0.005], rel=1e-4)


def test_marked_controls_give_a_z_prime_and_stay_out_of_the_curve(tmp_path):
    controls = "".join(f"vehicle,,{100 + d}\npositive,20,{10 + d}\n" for d in (-2, 0, 2))
    found = read(tmp_path, rows("role,dose,response", lambda x: f"test,{x},{y(x)}") + controls)
    assert found.z_primes[0].z_prime == pytest.approx(1 - 3 * 2 * 2 / 90, abs=0.02)
    assert found.curves[0].ec50 == pytest.approx(2, rel=1e-4)


def test_each_sheet_of_a_workbook_has_its_curve(tmp_path):
    book = Workbook()
    book.active.append(["Notes on the experiment"])
    for name, ec50 in (("A", 2), ("B", 5)):
        sheet = book.create_sheet(name)
        for row in (["Dose", "Response"], *([x, y(x, ec50)] for x in DOSES)):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    found = analyse_table(tmp_path / "book.xlsx", Options()).curves
    assert {c.name: c.ec50 for c in found} == pytest.approx({"A": 2, "B": 5}, rel=1e-4)


def test_the_command_gives_a_line_a_curve_and_a_report_in_spite_of_a_bad_file(tmp_path):
    good, bad, out = tmp_path / "good.csv", tmp_path / "bad.csv", tmp_path / "out"
    good.write_text(rows("drug,dose,response", lambda x: f"<b>$A,{x},{y(x)}\n=B,{x},{y(x, 500)}"))
    ran = CliRunner().invoke(app, ["dose", str(bad), str(good), "--json", "--out", str(out)])
    first, second = map(json.loads, ran.stdout.splitlines())
    assert (ran.exit_code, ran.stderr) == (1, f"{bad}: there is no such file\n")
    assert (first["source"], first["ec50"]) == (str(good), pytest.approx(2, rel=1e-4))
    assert (second["ec50"], second["ec50_interval"], second["reach"]) == (None, None, "not reached")
    assert "<b>$A" not in (out / "report.html").read_text()
    assert ",'=B," in (out / "curves.csv").read_text()
    again = CliRunner().invoke(app, ["dose", str(out / "curves.csv"), "--out", str(out)])
    assert "would replace the input" in again.stderr
