import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.relaxometry import Measurement
from cellwarden.relaxometry.components import Signal, spread
from cellwarden.relaxometry.decays import prepare
from cellwarden.relaxometry.prior import Prior
from cellwarden.relaxometry.simulator import TruePeak

TI_S, TIMES_S = np.geomspace(0.005, 15, 12), 0.003 * np.arange(1, 400)
DECAYS = prepare(Measurement.of(np.outer(TI_S - 1, TIMES_S), TI_S, TIMES_S))
seeds = st.integers(0, 10_000)


def random_table(seed):
    low, high = [-1, -1, -4, 0.1, 0.1, -0.2, -0.2, -1], [1, 1, -1, 3, 3, 0.2, 0.2, 1]
    return np.random.default_rng(seed).uniform(low, high, (2, 8))


def slopes(function, values, step=1e-6):
    nudges = np.eye(values.size) * step
    return np.array([(function(values + n) - function(values - n)) / (2 * step) for n in nudges])


@given(width=st.floats(0.02, 0.5), correlation=st.floats(-0.8, 0.8))
def test_a_component_without_skew_is_a_bivariate_lognormal(width, correlation):
    peak = TruePeak("cell", 1.2, 0.1, 0.7, (width, 0.2), (0, 0), correlation)
    spreads = spread(np.square(peak.log_widths))
    row = [*np.log([0.7, 1.2, 0.1]), *spreads, 0, 0, np.arctanh(correlation)]
    summed = DECAYS.bins.mean(peak.decay(TI_S, TIMES_S, 1.9))
    np.testing.assert_allclose(Signal.of(np.array([row]), 1.9, DECAYS).values, summed, atol=3e-5)


@given(seeds)
def test_the_signals_derivatives_match_differences(seed):
    table = random_table(seed)
    expected = slopes(
        lambda x: Signal.of(x[:-1].reshape(2, 8), x[-1], DECAYS).values, np.append(table, 1.8)
    )
    np.testing.assert_allclose(Signal.of(table, 1.8, DECAYS).derivatives(), expected, atol=5e-4)


@given(seeds, st.booleans())
def test_the_priors_derivatives_match_differences(seed, has_t1):
    table, prior = random_table(seed), Prior(has_t1=has_t1, has_t2=True)
    expected = slopes(lambda x: prior.deviations(x.reshape(2, 8)), table.ravel())
    assert prior.derivatives(table) == pytest.approx(expected, abs=1e-6)
