import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from benchmarks.dose_coverage import CURVES, curve
from cellwarden.dose import analyse_table, fit_curve, z_prime
from cellwarden.dose.options import Options
from tests.conftest import real_data

DOSES = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 3)


def hill(doses, ec50, slope=1.3, start=100, end=5):
    return start + (end - start) * doses**slope / (doses**slope + ec50**slope)


def noisy(responses, spread=3, seed=0):
    return responses + np.random.default_rng(seed).normal(0, spread, len(responses))


def test_ryegrass_has_the_published_curve(dose_data):
    (found,) = analyse_table(dose_data / "ryegrass/ryegrass.csv", Options()).curves
    assert (found.ec50, found.hill, found.end, found.start) == pytest.approx(
        (3.05796, 2.98223, 0.48141, 7.79296), abs=1e-5
    )
    assert found.residual_sum_of_squares == pytest.approx(5.400215, abs=1e-6)


def test_rat42_agrees_with_the_certified_values_to_seven_digits(dose_data):
    options = Options(log_doses="e", start=0)
    (found,) = analyse_table(dose_data / "nist-strd/Rat42.dat", options).curves
    own = found.end, found.hill * np.log(found.ec50), found.hill, found.residual_sum_of_squares
    assert own == pytest.approx((72.462237576, 2.6180768402, 0.067359200066, 8.0565229338), 1e-7)


@pytest.mark.parametrize(
    ("name", "spheroids", "authors"),
    [("A673_exp1803", 120, (2.25, 16.9)), ("A673_exp2602", 93, (2.08, 3.49))],
)
def test_a_raw_table_counts_each_spheroid_once(name, spheroids, authors):
    path = real_data("spheroid") / f"spheroid-parent2025/raw/{name}.csv"
    (found,) = analyse_table(path, Options()).curves
    assert (found.points, found.unit) == (spheroids, "µM")
    assert authors[0] < found.ec50 < authors[1]


@given(st.floats(-1, 1.3), st.floats(0.6, 4), st.integers(-9, 9), st.integers(-9, 9), st.booleans())
def test_an_exact_curve_is_recovered_at_any_scale(log_ec50, slope, dose_power, power, rises):
    ends = np.array([5, 100] if rises else [100, 5]) * 10.0**power
    found = fit_curve(DOSES * 10.0**dose_power, hill(DOSES, 10**log_ec50, slope, *ends))
    wanted = 10 ** (log_ec50 + dose_power), slope, *ends
    assert (found.ec50, found.hill, found.start, found.end) == pytest.approx(wanted, 1e-5, 0)


@given(st.integers(0, 10**6))
def test_scipy_finds_no_better_fit_from_the_truth(seed):
    responses = noisy(hill(DOSES, 2), 8, seed)
    peer, _ = curve_fit(hill, DOSES, responses, [2, 1.3, 100, 5])
    least = ((hill(DOSES, *peer) - responses) ** 2).sum()
    assert fit_curve(DOSES, responses).residual_sum_of_squares <= least * (1 + 1e-9)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1e-9, 1, 2, 3, 50, 1e6]), st.integers(-2, 9)), min_size=1
    )
)
def test_any_points_give_an_ec50_among_the_doses_or_none(points):
    found = fit_curve(*zip(*points, strict=True))
    assert "NaN" not in found.model_dump_json()
    if found.ec50 is not None:
        assert found.ec50_interval[0] <= found.ec50 <= found.ec50_interval[1] < np.inf
        assert 0.999 * found.lowest_dose <= found.ec50 <= found.highest_dose


@pytest.mark.parametrize(
    ("responses", "reach"),
    [
        (noisy(hill(DOSES, 300)), "not reached"),
        (hill(DOSES, 150), "not reached"),
        (noisy(hill(DOSES, 400, start=0, end=100)), "not reached"),
        (noisy(hill(DOSES, 0.005)), "below the lowest dose"),
        (noisy(0 * DOSES + 100), "no clear effect"),
        (0 * DOSES + 100, "no clear effect"),
    ],
)
def test_an_ec50_is_never_extrapolated(responses, reach):
    found = fit_curve(DOSES, responses)
    assert (found.reach, found.ec50, found.ec50_interval) == (reach, None, None)


def test_a_partial_effect_has_its_own_midpoint_and_says_so():
    found = fit_curve(DOSES, noisy(hill(DOSES, 1, end=70), 1))
    assert found.ec50 == pytest.approx(1, rel=0.15)
    assert any("only goes from" in warning for warning in found.warnings)


def test_a_mistyped_response_is_named():
    responses = noisy(hill(DOSES, 1))
    responses[4] = 985
    assert any("985" in warning for warning in fit_curve(DOSES, responses).warnings)


@pytest.mark.parametrize("case", ["5 doses × 2", "scatter largest on the slope"])
def test_the_intervals_hold_the_planted_ec50(case):
    rng = np.random.default_rng(2)
    given, held, _ = np.array([curve(CURVES[case], rng) for _ in range(120)], float).T
    assert given.mean() > 0.95
    assert 0.87 < held.sum() / given.sum() < 1


def test_z_prime_has_its_closed_form():
    found = z_prime([95, 100, 105], [8, 10, 12])
    assert (found.z_prime, found.quality) == (pytest.approx(1 - 3 * 7 / 90), "excellent")
    assert found.interval[0] < found.z_prime < found.interval[1] < 1
    assert z_prime([100], [8, 10]) is None
