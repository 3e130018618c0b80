from itertools import product

import numpy as np
import pytest

from cellwarden.dose import analyse_table, score_synergy
from cellwarden.dose.options import Options
from cellwarden.dose.plots import heat_map
from cellwarden.report.still import still

LEVELS = [0, 0.1, 0.3, 1, 3, 10]
A, B = np.array(list(product(LEVELS, LEVELS))).T


def alone(dose):
    return 1 / (1 + dose**1.5)


def test_a_drug_mixed_with_itself_is_additive_by_loewe():
    found = score_synergy(A, 3 * B, alone(A + B))
    assert np.abs(found.loewe.excess).max() < 1e-3
    assert found.hsa.score > 2


def test_past_the_weaker_drugs_plateau_loewe_expects_the_stronger_alone():
    found = score_synergy(A, B, np.minimum(alone(A), 0.8 + 0.2 * alone(B)))
    assert np.abs(found.loewe.excess[2:]).max() < 1e-3


@pytest.mark.parametrize(
    ("heading", "write"),
    [
        ("response", lambda s: 100 * s),
        ("response", lambda s: 100 - 100 * s),
        ("response", lambda s: 1 - s),
        ("luminescence", lambda s: 52_000 * s),
    ],
)
@pytest.mark.parametrize("is_matrix", [False, True])
def test_a_planted_excess_is_found_on_any_scale(tmp_path, heading, write, is_matrix):
    values = write(alone(A) * alone(B) - 0.12 * (A * B > 0))
    lines = [f"Eto (uM),Cis (uM),{heading}", *map("{},{},{}".format, A, B, values, strict=True)]
    if is_matrix:
        body = zip(["", *LEVELS], [LEVELS, *values.reshape(6, 6)], strict=True)
        lines = [",".join(map(str, [dose, *row])) for dose, row in body]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    found = analyse_table(tmp_path / "table.csv", Options())
    assert np.array(found.synergies[0].bliss.excess) == pytest.approx(12)
    assert found.synergies[0].drugs == (("drug 1", "drug 2") if is_matrix else ("Eto", "Cis"))
    assert [curve.ec50 for curve in found.curves] == pytest.approx([1, 1])


def test_noise_alone_is_no_interaction_and_a_gap_in_the_matrix_stays_a_gap():
    a, b = np.tile(A[:-1], 3), np.tile(B[:-1], 3)
    surviving = alone(a) * alone(b) + np.random.default_rng(0).normal(0, 0.05, len(a))
    found = score_synergy(a, b, surviving)
    assert found.bliss.interval[0] < 0 < found.bliss.interval[1] < 8
    assert (found.bliss.verdict, found.bliss.excess[-1][-1]) == ("no clear interaction", None)
    drawn = still(heat_map(found, "Bliss", found.bliss)).axes[0].collections[0].get_array()
    assert drawn[1, 2] == found.bliss.excess[1][2]


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("mathews", [(10.856, 20.195, 21.332), (-13.073, -41.418, -42.903)]),
        ("ONEIL", [(35.307, 40.920, 37.385), (-77.679, -71.788, -73.953)]),
    ],
)
def test_real_matrices_score_as_in_the_synergy_package(dose_data, name, peer):
    """The values are of synergy 1.0.0, from benchmarks/dose_peers.py."""
    found = analyse_table(dose_data / f"synergyfinder/{name}_screening_data.csv", Options())
    for pair, (bliss, hsa, loewe) in zip(found.synergies, peer, strict=True):
        assert (pair.bliss.score, pair.hsa.score) == pytest.approx((bliss, hsa), abs=1e-3)
        assert pair.loewe.score == pytest.approx(loewe, abs=0.2)
