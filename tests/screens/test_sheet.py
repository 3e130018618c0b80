import json

import pytest
from typer.testing import CliRunner

from cellwarden.errors import InputError
from cellwarden.screens.plan import Plan
from cellwarden.screens.sheet import read_design
from cellwarden.screens.storing import read_json
from cellwarden_services.cli.main import app


def read(tmp_path, text):
    (tmp_path / "screen.csv").write_text(text)
    return read_design(tmp_path / "screen.csv")


@pytest.mark.parametrize(
    "text",
    [
        'drug,doses,unit,stock\nEto,"0.1, 1, 10",uM,50 mM',
        'drug,doses,stock (mM)\nEto,"0,0.1,1,10 uM",50',
        "Compound;Doses (µM);Stock;Stock unit\nEto;0,1 1 10;50;mM",
        "Our screen\n\ndrug\tdoses\tunit\tstock\tnotes\nEto\t100 nM; 1 uM; 10 uM\tuM\t50mM\tnew",
        "drug,dose,unit,stock\nDMSO,0,,\nEto,0.1,uM,50 mM\neto,1,uM,\n,10000,nM,",
        "drug,doses,top dose,steps,stock\nEto,0.1 1 10 uM,-,n/a,50 mM",
        "drug,dose 1,dose 2,dose 3,unit,stock\nEto,0.1,1,10,uM,50 mM",
    ],
)
def test_doses_are_read_however_they_are_typed(tmp_path, text):
    (drug,) = read(tmp_path, text).drugs
    assert (drug.name, drug.doses, drug.unit) == ("Eto", (0.1, 1, 10), "µM")
    assert (drug.stock, drug.stock_unit) == (50, "mM")


def test_a_drops_volume_is_not_taken_for_its_time(tmp_path):
    settings = 'drop,28\ntime per drop,4\ncells per ml,"500,000"\n'
    design = read(tmp_path, f"{settings}drug,doses\nEto,1 uM")
    assert (design.drop_ul, design.drop_s, design.cells_per_ml) == (28, 4, 500_000)


def test_settings_stand_above_the_drugs_in_any_unit(tmp_path):
    settings = (
        "Lid: 10 cm\nGrid,6 x 8\nchangeover (min),2\nDead volume,0.5 ml\nmarker,no\nDate,2027\n"
    )
    design = read(tmp_path, f"{settings}drug,top dose,dilution,replicates\nEto,10 uM,1:2,4")
    assert (design.lid_cm, design.rows, design.columns, design.marker) == (10, 6, 8, False)
    assert (design.changeover_s, design.dead_volume_ul, design.replicates) == (120, 500, 4)
    assert (design.drugs[0].top, design.drugs[0].dilution) == (10, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("replicats,4\ndrug,doses\nEto,1 uM", "line 1, replicats is no setting; is it replicates"),
        ("drug,doses,stok\nEto,1 uM,5", "column stok"),
        ("drug,doses\nEto,1 3 10", "line 2, the doses have no unit"),
        ("drug,doses,stock\nEto,1 uM,10", "stock has no unit"),
        ("drug,doses,unit\nEto,1 three,uM", "is not a number"),
        ("drug,doses,unit\nEto,-1,uM", "line 2, doses"),
        ('drug,doses,unit\nEto,"1,250",uM', "decimals or thousands"),
        ('drug,doses,unit\nEto,"0,1,0,3,1",uM', "could be decimal"),
        ('drug,doses,unit\nEto,"10,100",uM', "decimals or thousands"),
        ("drug;top;unit\nA;2,5;uM\nB;1.500;nM", "line 3, the point in 1.500"),
        ("drug,doses\nEto,1 uM\nEto + Cis,", "line 3, Cis is in a combination"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["screen.csv", "screen.xlsx"])
def test_the_template_gives_a_plan_and_its_bench_sheet(tmp_path, name):
    def run(*more):
        return CliRunner().invoke(app, ["design", str(tmp_path / name), *more])

    assert run("--template").exit_code == 0
    assert "exists already" in run("--template").stderr
    line = json.loads(run("--json", "--out", str(tmp_path / "plan")).stdout)
    plan = read_json(tmp_path / "plan/plan.json", Plan, "a plan")
    assert (line["id"], len(plan.solutions), plan.warnings) == (plan.id, 1 + 12 + 4 + 1, ())
    assert (tmp_path / "plan/bench.html").read_text().count("<circle") == 1 + 100 + 3
