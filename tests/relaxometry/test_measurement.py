from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cellwarden.errors import InputError
from cellwarden.relaxometry import Measurement

TI_S, ECHO_TIMES_S = np.geomspace(0.01, 20, 16), np.arange(1, 201) * 0.002
MAP = np.outer(1 - 2 * np.exp(-TI_S / 0.2), np.exp(-ECHO_TIMES_S / 0.1))


def noisy(signal, sigma=0.01):
    return signal + sigma * np.random.default_rng(0).standard_normal(signal.shape)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_samples_are_averaged_whatever_the_order_of_the_axes(order):
    raw = (1j * MAP)[:, :, np.newaxis] * [0.5, 1, 1.5]
    measurement = Measurement.of(raw.transpose(order), TI_S, ECHO_TIMES_S)
    assert_allclose(measurement.signal, 1j * MAP)


def test_times_are_sorted_together_with_the_signal():
    measurement = Measurement.of(MAP[::-1, ::-1], TI_S[::-1], ECHO_TIMES_S[::-1])
    assert_array_equal(measurement.signal, MAP)
    assert_array_equal(measurement.ti_s, TI_S)


def test_a_single_time_makes_a_curve():
    decay = Measurement.of(MAP[-1], [20], ECHO_TIMES_S)
    recovery = Measurement.of(MAP[:, 0], TI_S)
    assert (decay.signal.shape, decay.ti_s) == ((1, 200), None)
    assert (recovery.signal.shape, recovery.echo_times_s) == ((16, 1), None)


def test_complex_numbers_with_no_imaginary_part_are_real():
    assert Measurement.of(MAP + 0j, TI_S, ECHO_TIMES_S).signal.dtype == np.float64


def test_missing_trains_and_echoes_are_left_out_and_reported():
    signal = MAP.copy()
    signal[-2:], signal[3, 7] = np.nan, np.inf
    measurement = Measurement.of(signal, TI_S, ECHO_TIMES_S)
    assert_array_equal(measurement.signal, np.delete(MAP[:-2], 7, axis=1))
    assert measurement.notes == (
        "2 of 16 inversion times had missing values and were left out.",
        "1 of 200 echoes had missing values and were left out.",
    )


@pytest.mark.parametrize(
    ("signal", "ti_s", "echo_times_s", "cause"),
    [
        (MAP * np.nan, TI_S, ECHO_TIMES_S, "only NaN"),
        (MAP * 0, TI_S, ECHO_TIMES_S, "nothing relaxes"),
        ([], TI_S, ECHO_TIMES_S, "empty"),
        (MAP, None, None, "no inversion times or echo times"),
        (MAP, None, ECHO_TIMES_S, "does not match"),
        (MAP[:, :, np.newaxis], None, ECHO_TIMES_S, "does not match"),
        (MAP[:, 1:], TI_S, ECHO_TIMES_S, "16 × 199 does not match"),
        (MAP, -TI_S, ECHO_TIMES_S, "negative"),
        (MAP, TI_S * 1000, ECHO_TIMES_S, "unit is probably wrong"),
        (MAP[0, :4], None, ECHO_TIMES_S[:4], "at least 5"),
        ([[1, 2], [3]], TI_S, None, "differ in length"),
        (["a"] * 16, TI_S, None, "must be numbers"),
        (np.arange(2000), np.linspace(0, 1, 2000), None, "past the limit"),
    ],
)
def test_unusable_arrays_are_refused_with_the_cause(signal, ti_s, echo_times_s, cause):
    with pytest.raises(InputError, match=cause):
        Measurement.of(signal, ti_s, echo_times_s)


@pytest.mark.parametrize("scale", [1e-60, 1, -1e60])
def test_a_saturated_receiver_is_noticed_at_any_scale(scale):
    assert Measurement.of(scale * noisy(MAP).clip(-0.8, 0.8), TI_S, ECHO_TIMES_S).clipped
    assert Measurement.of(scale * noisy(MAP[-1]).clip(-0.8, 0.8), None, ECHO_TIMES_S).clipped


@pytest.mark.parametrize(
    "signal", [MAP, noisy(MAP), (100 * MAP).round(), noisy(20 * MAP, 1).round().astype(np.int16)]
)
def test_a_plateau_or_coarse_rounding_is_not_clipping(signal):
    assert not Measurement.of(signal, TI_S, ECHO_TIMES_S).clipped
