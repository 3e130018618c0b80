"""Faults of real scanners, added to sums of exponentials whose peaks are known."""

import re

import numpy as np
import pytest

from cellwarden.relaxometry import Measurement, fit

TI_S, TIMES_S = np.geomspace(0.005, 15, 24), 0.003 * np.arange(1, 2001)
PEAKS = np.array([(1.1, 0.12, 0.6), (2.8, 1.3, 0.4)])
MAP = sum(a * np.outer(1 - 1.85 * np.exp(-TI_S / t1), np.exp(-TIMES_S / t2)) for t1, t2, a in PEAKS)
DECAY = sum(a * np.exp(-TIMES_S / (t2 / 2)) for _, t2, a in PEAKS)


@pytest.fixture
def noisy(rng):
    return lambda signal: signal + rng.normal(0, 0.005, (*signal.shape, 2)) @ [1, 1j]


def warnings_of_right_fit(signal):
    """Asserts that the fit finds the true peaks and no others."""
    if signal.ndim == 1:
        result = fit(Measurement.of(signal, None, TIMES_S)).result
        assert [2 * peak.t2_s for peak in result.peaks] == pytest.approx(PEAKS[:, 1], rel=0.03)
    else:
        result = fit(Measurement.of(signal, TI_S, TIMES_S)).result
        found = [(peak.t1_s, peak.t2_s, peak.fraction) for peak in result.peaks]
        np.testing.assert_allclose(found, PEAKS, rtol=0.02)
    return " ".join(result.warnings)


@pytest.mark.parametrize("signal", [MAP, DECAY], ids=["map", "decay"])
class TestMapsAndDecays:
    def test_a_clean_signal_earns_no_warning(self, noisy, signal):
        assert warnings_of_right_fit(noisy(signal)) == ""

    @pytest.mark.parametrize("baseline", [0.02, -0.02, -0.1])
    def test_a_baseline_is_no_peak(self, noisy, signal, baseline):
        warnings = warnings_of_right_fit(noisy(signal + baseline))
        percent = float(re.search(r"worth (\S+)% of the signal", warnings)[1])
        assert percent == pytest.approx(100 * baseline, rel=0.03)

    @pytest.mark.parametrize("factor", [0.9, 1.1])
    def test_a_first_echo_that_is_off_is_left_out(self, noisy, signal, factor):
        spoiled = signal * np.where(TIMES_S[0] < TIMES_S, 1, factor)
        assert "The first echo" in warnings_of_right_fit(noisy(spoiled))

    def test_spikes_are_bridged_and_counted(self, noisy, signal):
        spiked = noisy(signal)
        spiked.flat[[1, 9, 700]] += [3, -2, 1]
        assert "Spikes in 3 " in warnings_of_right_fit(spiked)

    def test_odd_and_even_echoes_may_differ(self, noisy, signal):
        warnings_of_right_fit(noisy(signal * (1 + 0.03 * (-1) ** np.arange(TIMES_S.size))))

    def test_the_phase_may_drift_along_the_echoes(self, noisy, signal):
        assert warnings_of_right_fit(noisy(signal * np.exp(0.4j * TIMES_S))) == ""


def test_a_peak_as_fast_as_the_echo_spacing_is_kept(noisy):
    signal = noisy(np.exp(-TIMES_S / 0.0035) + np.exp(-TIMES_S / 0.3) / 2)
    peaks = fit(Measurement.of(signal, None, TIMES_S)).result.peaks
    assert [peak.t2_s for peak in peaks] == pytest.approx([0.0035, 0.3], rel=0.1)


def test_the_phase_may_drift_from_train_to_train(noisy):
    turned = MAP * np.exp(1j * np.linspace(0, 1, TI_S.size))[:, None]
    assert warnings_of_right_fit(noisy(turned)) == ""


def test_trains_that_were_each_phased_to_be_positive_get_their_signs_back(noisy):
    signal = noisy(MAP).real
    warnings_of_right_fit(signal * np.sign(signal[:, :10].sum(axis=1, keepdims=True)))


@pytest.mark.parametrize(
    ("blank", "note"),
    [(np.s_[-2:], "2 of 24 inversion times"), (np.s_[:, 0], "1 of 2000 echoes")],
)
def test_trains_and_echoes_that_were_filled_with_zeros_are_left_out(noisy, blank, note):
    signal = noisy(MAP)
    signal[blank] = 0
    assert note in warnings_of_right_fit(signal)


def test_coarsely_rounded_data_have_neither_spikes_nor_blanks(noisy):
    warnings = fit(Measurement.of((30 * noisy(MAP).real).round(), TI_S, TIMES_S)).result.warnings
    assert not any("left out" in warning for warning in warnings)


def test_trains_that_are_all_recovered_have_no_baseline(noisy):
    signal = noisy(np.tile(np.exp(-TIMES_S / 0.2), (TI_S.size, 1)) * (1 + TI_S[:, None] / 1e3))
    result = fit(Measurement.of(signal, TI_S, TIMES_S)).result
    assert result.peaks[0].t2_s == pytest.approx(0.2, rel=0.05)
