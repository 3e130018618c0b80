import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.relaxometry.readers.shape import experiment_of

scales = st.sampled_from([1e-200, 1e-9, -1, 1, 1j, -3 + 4j, 1e200])
seeds = st.integers(0, 1000)


def noisy(signal, snr, seed):
    return signal + np.random.default_rng(seed).standard_normal(signal.size) / snr


@given(
    count=st.sampled_from([16, 48, 500, 5000]),
    t2=st.floats(0.1, 0.6),
    magnitude=st.booleans(),
    scale=scales,
    seed=seeds,
)
def test_a_decay_is_known_at_any_scale_and_phase(count, t2, magnitude, scale, seed):
    times = np.arange(1, count + 1) / count
    signal = noisy(np.exp(-times / t2), 50, seed)
    assert experiment_of(times, scale * (np.abs(signal) if magnitude else signal)) == "cpmg"


@given(
    count=st.sampled_from([10, 32, 200]),
    spacing=st.sampled_from([np.linspace, np.geomspace]),
    t1=st.floats(0.1, 0.4),
    factor=st.sampled_from([1, 1.7, 2]),
    magnitude=st.booleans(),
    scale=scales,
    seed=seeds,
)
def test_a_recovery_is_known_even_as_a_magnitude_or_from_saturation(
    count, spacing, t1, factor, magnitude, scale, seed
):
    times = spacing(0.001, 1, count)
    signal = noisy(1 - factor * np.exp(-times / t1), 50, seed)
    assert experiment_of(times, scale * (np.abs(signal) if magnitude else signal)) == "ir"


@pytest.mark.parametrize("count", [16, 2000])
def test_a_blanked_first_echo_does_not_make_a_recovery(count):
    times = np.arange(count) / count
    assert experiment_of(times, np.exp(-times / 2) * (times > 0)) == "cpmg"


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_a_decay_only_where_its_times_are_an_echo_train(seed):
    noise = np.random.default_rng(seed).standard_normal(2000)
    assert experiment_of(np.arange(2000.0), noise) == "cpmg"
    assert experiment_of(np.geomspace(1, 1000, 32), noise[:32]) is None
