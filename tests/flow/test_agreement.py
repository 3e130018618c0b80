from pathlib import Path

import numpy as np
import pytest
from scipy.stats import linregress

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.flow.agreement import Estimated, Pair, agree, paired
from cellwarden_services.cli import cytometry

# Bland and Altman's peak flow rates (Lancet, 1986), in l/min.
WRIGHT = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
MINI = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]


def pairs(x, y):
    return [Pair("", "", a, b, (b, b)) for a, b in zip(x, y, strict=True)]


def test_the_figures_are_the_published_ones_and_scipys():
    found, peer = agree(pairs(MINI, WRIGHT)), linregress(MINI, WRIGHT)
    assert found.bias == pytest.approx(-2.1, abs=0.05)
    assert np.ptp(found.limits) / (2 * 1.96) == pytest.approx(38.8, abs=0.05)
    fit = (peer.slope, peer.intercept, peer.rvalue**2)
    assert (found.slope, found.intercept, found.r_squared) == pytest.approx(fit)


@pytest.mark.parametrize("x", [[0.1, 0.9], [0.5, 0.5, 0.5]])
def test_too_few_samples_or_equal_ones_give_no_regression(x):
    assert agree(pairs(x, np.linspace(0.2, 0.8, len(x)))).r_squared is None


def test_only_classes_that_both_methods_measured_are_paired():
    fractions = {"Dead": 0.2, "Viable": 0.8}
    run = Estimated("a", "", {"live": 0.7, "necrotic": 0.1}, fractions, dict.fromkeys(fractions))
    assert paired([run]) == {"Viable": [Pair("a", "", 0.7, 0.8, None)]}


def read(folder, text):
    (sheet := folder / "sheet.csv").write_text(text)
    sources = [Source(Path(name), ()) for name in ("may/run 1", "june/run 1", "june/run 2")]
    return cytometry.read(sheet, sources, {"live", "dead"})


def test_a_sheet_names_runs_by_name_or_path(tmp_path):
    values, strangers = read(tmp_path, "run,live\nJune\\run 1,90\nRun 2,80\nrun 9,70\nrun 1,\n")
    assert values == {"june/run 1": {"live": 0.9}, "june/run 2": {"live": 0.8}}
    assert strangers == ["run 9"]


@pytest.mark.parametrize(
    "text",
    [
        "filename,live\nrun 2.lst,9.0E+01\n",
        "Run,Sample ID,Viability (%)\n1,run 2,90\n",
        "Sample:,Cells/Single Cells/Live | Freq. of Parent\nrun 2.fcs,90\nMean,90\n",
    ],
)
def test_a_cytometers_own_sheet_is_read(tmp_path, text):
    assert read(tmp_path, text)[0] == {"june/run 2": {"live": 0.9}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("run,live\nrun 1,90\n", "could be june/run 1 or may/run 1"),
        ("run,live\nrun 2,90\nrun 2,80\n", "other values"),
        ("run,live\nrun 9,90\n", "no row names"),
        ("run,CD4\nrun 2,90\n", "needs a column of shares"),
        ("run,live\n", "no rows"),
        ("run,dead\nrun 2,0.5\nmay/run 1,7%\n", "line 2, 0.5 may be a fraction or percent"),
        ("run,live,dead\nrun 2,50,50\nmay/run 1,0.9,0.1\n", "line 3, 0.9 may be a fraction"),
    ],
)
def test_a_sheet_that_cannot_be_matched_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
