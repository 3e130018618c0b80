import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.errors import InputError
from cellwarden.learning import composition
from cellwarden.tables import read_sheet


@pytest.mark.parametrize(
    "typed",
    [
        "live 90.5%, dead 9%",
        "live 90,5 %; dead 9 %",
        "live 90.5% dead 9%",
        "live=0.905,dead=0.09",
        "live: 90.5; dead: 9;",
        "90.5% live, 9% dead",
        "90.5 % live 9 % dead",
    ],
)
def test_shares_are_read_as_people_type_them(typed):
    assert composition.parse(typed) == pytest.approx({"live": 0.905, "dead": 0.09})


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("90%", "no class with its share"),
        ("live", "no class with its share"),
        ("live -5%", "no class with its share"),
        ("live 90 dead 10", "no class with its share"),
        ("live 90%, Viable 5%", "given twice"),
        ("live 90%, dead 30%", "add up to 120%"),
    ],
)
def test_what_is_no_composition_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        composition.parse(typed)


@given(st.lists(st.floats(0, 1 / 3), min_size=3, max_size=3))
def test_a_written_composition_reads_back(shares):
    own = dict(zip(("G2/M", "early apoptotic", "CD4+"), shares, strict=True))
    assert composition.parse(composition.written(own)) == pytest.approx(own, abs=1e-6)


def of_sheet(folder, text):
    (path := folder / "sheet.csv").write_text(text)
    rows = read_sheet(path, ["file"])
    return composition.of_rows(rows, [r.cells.get("label", "") for r in rows], (), workbook=False)


@pytest.mark.parametrize(
    "text",
    [
        "file,live,dead\na,0.9,0.1\nb,0.01,\n",
        "file;Live (%);% dead;passage\na;90,0;10;3\nb;1;n/a;4\n",
        "file,Live %,Dead %\na,0.9,0.1\nb,0.01,-\n",
        "file,label,purity,dead\na,live,90%,10%\nb,live,1%,\n",
        "file,viability,dead cells\na,90,10\nb,1,\n",
        "file,cytometry\na,live 90%; dead 10%\nb,live 1%\n",
    ],
)
def test_a_sheet_is_in_percent_or_fractions_as_a_whole(tmp_path, text):
    expected = [{"live": 0.9, "dead": 0.1}, {"live": 0.01}]
    assert of_sheet(tmp_path, text) == [pytest.approx(own) for own in expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,dead %\na,0.5\nb,0.8\n", "may be fractions or percent"),
        ("file,live\na,90\nb,high\n", "line 3, 'high' under live"),
        ("file,live\na,1200000\n", "line 2, the shares add up"),
        ("file,purity\na,90\n", "a purity needs a label"),
    ],
)
def test_a_sheet_in_doubt_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        of_sheet(tmp_path, text)


def test_a_column_of_words_is_no_composition(tmp_path):
    assert of_sheet(tmp_path, "file,viability\na,good\n") == [{}]
