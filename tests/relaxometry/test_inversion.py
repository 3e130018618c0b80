import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from cellwarden.errors import InputError
from cellwarden.relaxometry import fit, invert
from cellwarden.relaxometry.binning import Bins


def kernels(ti_s, echo_times_s, t1_s, t2_s, factor):
    return 1 - factor * np.exp(-ti_s[:, None] / t1_s), np.exp(-echo_times_s[:, None] / t2_s)


def objective(amplitude, first, second, signal, alpha):
    return np.sum((first @ amplitude @ second.T - signal) ** 2) + alpha * np.sum(amplitude**2)


@given(
    seed=st.integers(0, 10_000),
    log_alpha=st.floats(-6, 4),
    factor=st.floats(1, 2),
    log_scale=st.integers(-12, 12),
    even=st.booleans(),
)
def test_the_objective_is_that_of_a_dense_solver(seed, log_alpha, factor, log_scale, even):
    rng, alpha = np.random.default_rng(seed), 10**log_alpha
    ti_s = np.geomspace(0.01, 5, 7)
    times_s = 0.004 * np.arange(150) if even else np.sort(rng.uniform(0, 0.6, 150))
    t1_s, t2_s = np.geomspace(0.02, 8, 9), np.geomspace(0.005, 1, 11)
    first, second = kernels(ti_s, times_s, t1_s, t2_s, factor)
    truth = rng.random((9, 11)) * (rng.random((9, 11)) < 0.1)
    signal = first @ truth @ second.T + rng.normal(0, 0.02, (7, 150))
    stacked = np.vstack([np.kron(first, second), np.sqrt(alpha) * np.eye(99)])
    least = nnls(stacked, np.append(signal, np.zeros(99)), maxiter=10_000)[1] ** 2

    scale = 10.0**log_scale
    found = invert(
        signal * scale, ti_s, times_s, t1_s=t1_s, t2_s=t2_s, alpha=alpha, inversion_factor=factor
    )

    assert found.amplitude.min() >= 0
    reached = objective(found.amplitude / scale, first, second, signal, alpha)
    assert reached == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("alpha", [1e4, 10])
def test_a_full_size_map_is_optimal_by_its_duality_gap(pellet, alpha):
    signal = (pellet.signal * np.exp(-1j * np.angle(pellet.signal[-1, :99].sum()))).real
    found = invert(signal, pellet.ti_s, pellet.echo_times_s, alpha=alpha, inversion_factor=1.9)
    first, second = kernels(pellet.ti_s, pellet.echo_times_s, found.t1_s, found.t2_s, 1.9)
    residual = signal - first @ found.amplitude @ second.T
    pull = np.maximum(first.T @ residual @ second, 0)
    lower_bound = np.sum(residual * (2 * signal - residual)) - np.sum(pull**2) / alpha
    assert found.amplitude.shape == (300, 300)
    reached = objective(found.amplitude, first, second, signal, alpha)
    assert reached == pytest.approx(lower_bound, rel=1e-3)


def test_a_curve_is_solved_by_the_same_solver(rng):
    times_s, t2_s = 0.001 * np.arange(1, 2001), np.geomspace(0.001, 5, 300)
    kernel = np.exp(-times_s[:, None] / t2_s)
    signal = np.exp(-times_s / 0.03) + 2 * np.exp(-times_s / 0.4) + rng.normal(0, 0.01, 2000)
    least = nnls(np.vstack([kernel, np.eye(300)]), np.append(signal, np.zeros(300)))[1] ** 2
    found = invert(signal, None, times_s, t2_s=t2_s, alpha=1)
    assert (found.t1_s, found.inversion_factor) == (None, None)
    reached = objective(found.amplitude, np.eye(1), kernel, signal, 1)
    assert reached == pytest.approx(least, rel=1e-5)


def test_left_to_itself_it_gives_the_map_of_the_fit(pellet, measured):
    found = invert(pellet.signal, pellet.ti_s, pellet.echo_times_s)
    assert found.inversion_factor == pytest.approx(pellet.inversion_factor, abs=0.005)
    np.testing.assert_array_equal(found.amplitude, fit(measured(pellet)).arrays["amplitude"])


def test_a_vanishing_alpha_fits_no_worse_than_a_small_one(rng):
    ti_s, times_s, grid = (
        np.geomspace(0.01, 5, 8),
        0.004 * np.arange(1, 200),
        np.geomspace(0.01, 5, 20),
    )
    first, second = kernels(ti_s, times_s, grid, grid, 2)
    signal = np.outer(first[:, 12], second[:, 7]) + rng.normal(0, 0.01, (8, 199))
    small, vanishing = (
        invert(signal, ti_s, times_s, t1_s=grid, t2_s=grid, alpha=alpha, inversion_factor=2)
        for alpha in (1e-6, 1e-30)
    )
    misfits = [objective(s.amplitude, first, second, signal, 0) for s in (small, vanishing)]
    assert misfits[1] <= misfits[0] * (1 + 1e-5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"alpha": 0}, "α must be a positive"),
        ({"alpha": np.nan}, "α must be a positive"),
        ({"inversion_factor": -1}, "inversion factor"),
        ({"t1_s": [0, 1]}, "positive times"),
        ({"t2_s": np.ones(5000)}, "1 to 2000"),
    ],
)
def test_bad_arguments_are_named(pellet, arguments, cause):
    with pytest.raises(InputError, match=cause):
        invert(pellet.signal, pellet.ti_s, pellet.echo_times_s, **arguments)


@given(count=st.integers(5, 20_000), first=st.integers(0, 3))
def test_the_binned_kernel_is_the_mean_of_the_exact_one(count, first):
    times_s, constants_s = 0.001 * np.arange(first, count + first), np.geomspace(1e-3, 60, 9)
    bins = Bins.logarithmic(times_s, 48)
    exact = bins.mean(np.exp(-times_s / constants_s[:, None]))
    assert bins.counts.sum() == count
    np.testing.assert_allclose(bins.decay(constants_s).T, exact, atol=1e-8)


def test_echoes_that_start_late_keep_their_decay():
    ti_s, times_s, grid = np.geomspace(0.01, 5, 8), 1 + 0.002 * np.arange(10), np.array([0.3, 2])
    first, second = kernels(ti_s, times_s, grid, grid, 2)
    truth = np.array([[1, 0], [2, 3]])
    found = invert(
        first @ truth @ second.T,
        ti_s,
        times_s,
        t1_s=grid,
        t2_s=grid,
        alpha=1e-12,
        inversion_factor=2,
    )
    np.testing.assert_allclose(found.amplitude, truth, atol=1e-3)


def test_a_grids_order_does_not_change_what_is_chosen_from_the_data(pellet):
    grid = np.geomspace(0.005, 20, 40)
    rising, falling = (
        invert(pellet.signal, pellet.ti_s, pellet.echo_times_s, t1_s=axis, t2_s=axis)
        for axis in (grid, grid[::-1])
    )
    assert falling.inversion_factor == pytest.approx(pellet.inversion_factor, abs=0.005)
    np.testing.assert_allclose(falling.amplitude[::-1, ::-1], rising.amplitude, atol=1e-5)
