from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellwarden.errors import InputError
from cellwarden.relaxometry import Measurement, Options, Simulation, fit, simulate
from cellwarden.relaxometry.simulator import ECHO_TIMES_S, TI_S, TruePeak, measure

CELL, MEDIUM = TruePeak("cell", 1.3, 0.1, 0.55), TruePeak("medium", 3, 1.4, 0.45, (0.1, 0.1))


def assert_finds(result, peaks, rel):
    expected = sorted(peaks, key=lambda peak: -peak.fraction)
    assert [peak.name for peak in result.peaks] == [peak.name for peak in expected]
    for found, true in zip(result.peaks, expected, strict=True):
        assert (found.t1_s, found.t2_s) == pytest.approx((true.t1_s, true.t2_s), rel=rel)
        assert found.fraction == pytest.approx(true.fraction, abs=rel)


def test_a_raw_measurement_gives_its_peaks_noise_and_inversion():
    raw = simulate(Simulation(seed=1))
    result = fit(Measurement.of(raw.signal, raw.ti_s, raw.echo_times_s)).result
    assert raw.signal.shape == (32, 5000, 40)
    assert_finds(result, raw.peaks, 0.03)
    assert result.inversion_factor == pytest.approx(raw.inversion_factor, abs=0.005)
    assert result.snr == pytest.approx(100, rel=0.02)
    assert result.residual_to_noise == pytest.approx(1, abs=0.01)
    assert result.amplitude == pytest.approx(1, rel=0.01)
    assert result.warnings == ()


def test_differentiated_cells_have_two_cell_peaks(rng, measured):
    peaks = (replace(CELL, fraction=0.35), TruePeak("cell", 0.22, 0.09, 0.2), MEDIUM)
    assert_finds(fit(measured(measure(peaks, rng, snr=100))).result, peaks, 0.1)


@pytest.mark.parametrize(("sample", "name"), [("auto", None), ("cells", "medium"), ("other", None)])
def test_medium_alone_is_named_only_if_said_to_be_a_cell_sample(rng, measured, sample, name):
    result = fit(measured(measure([MEDIUM], rng, snr=50)), Options(sample=sample)).result
    assert [peak.name for peak in result.peaks] == [name]


@pytest.mark.parametrize("factor", [1e-12, -1, 1j, -3e9])
@pytest.mark.parametrize("form", [np.asarray, np.abs], ids=["complex", "magnitude"])
def test_the_signals_scale_and_sign_do_not_matter(pellet, measured, form, factor):
    signal = form(pellet.signal.astype(complex))
    plain, scaled = (fit(measured(pellet, s)).result for s in (signal, signal * factor))
    assert scaled.alpha == pytest.approx(plain.alpha, rel=1e-3)
    assert scaled.amplitude == pytest.approx(plain.amplitude * abs(factor), rel=1e-4)
    assert_finds(scaled, plain.peaks, 1e-4)


@pytest.mark.parametrize("snr", [20, 200])
@pytest.mark.parametrize("form", [np.abs, lambda z: np.abs(z.real)], ids=["rician", "folded"])
def test_magnitude_data_get_their_sign_back_and_lose_their_floor(rng, measured, snr, form):
    pellet = measure([CELL, MEDIUM], rng, snr=snr)
    phased = pellet.signal * np.exp(-1j * np.angle(pellet.signal[-1, :300].sum()))
    result = fit(measured(pellet, form(phased))).result
    assert_finds(result, pellet.peaks, 2 / snr)
    assert result.inversion_factor == pytest.approx(pellet.inversion_factor, abs=0.6 / snr)
    assert result.warnings == ()


@settings(max_examples=25)
@given(
    t1_s=st.floats(0.05, 2),
    factor=st.sampled_from([1.0, 1.7, 2.0]),
    form=st.sampled_from([np.positive, np.negative, np.abs]),
)
def test_a_recovery_curve_gives_its_time_constant(t1_s, factor, form):
    noise = np.random.default_rng(0).normal(0, 0.002, TI_S.size)
    result = fit(Measurement.of(form(1 - factor * np.exp(-TI_S / t1_s) + noise), TI_S)).result
    assert [(p.t1_s, p.t2_s) for p in result.peaks] == [(pytest.approx(t1_s, rel=0.03), None)]
    assert result.inversion_factor == pytest.approx(factor, abs=0.03)
    assert result.logmean_t2_s is None


def test_a_decay_gives_both_of_its_components(rng):
    signal = 3 * np.exp(-ECHO_TIMES_S / 0.05) + np.exp(-ECHO_TIMES_S / 0.9)
    result = fit(Measurement.of(signal + rng.normal(0, 0.01, 5000), None, ECHO_TIMES_S)).result
    assert [peak.t2_s for peak in result.peaks] == pytest.approx([0.05, 0.9], rel=0.03)
    assert result.logmean_t2_s == pytest.approx(0.05**0.75 * 0.9**0.25, rel=0.06)
    assert (result.inversion_factor, result.logmean_t1_s) == (None, None)


def test_data_without_noise_are_fitted_too(measured, pellet):
    signal = sum(peak.decay(TI_S, ECHO_TIMES_S, 1.9) for peak in pellet.peaks)
    assert_finds(fit(measured(pellet, signal)).result, pellet.peaks, 0.005)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    shape=st.sampled_from([(32, 500), (8, 30), (1, 2000), (1, 20), (32, 1), (8, 1)]),
    form=st.sampled_from([np.asarray, np.real, np.abs]),
)
def test_pure_noise_has_no_peaks(seed, shape, form):
    noise = np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]
    times = np.geomspace(0.005, 15, shape[0]), ECHO_TIMES_S[: shape[1]]
    result = fit(Measurement.of(form(noise), *times)).result
    assert (result.peaks, result.logmean_t1_s, result.logmean_t2_s) == ((), None, None)
    assert "No peak" in result.warnings[-1]


def test_the_intervals_cover_the_truth_and_are_not_needlessly_wide(measured):
    scores = []
    for index in range(40):
        pellet = simulate(Simulation(seed=3, snr=30, samples_per_echo=1), index)
        cell = next(p for p in fit(measured(pellet)).result.peaks if p.name == "cell")
        found = np.log([cell.t1_s, cell.t2_s])
        reach = np.log([cell.t1_interval_s[1], cell.t2_interval_s[1]]) - found
        scores += [*(found - np.log([pellet.peaks[0].t1_s, pellet.peaks[0].t2_s])) / reach]
    assert np.mean(np.abs(scores) <= 1) >= 0.88
    assert 0.65 < 1.96 * np.std(scores) < 1.25


def test_trains_that_wander_widen_the_interval_and_earn_a_warning(pellet, measured, rng):
    steady = fit(measured(pellet)).result
    result = fit(measured(pellet, pellet.signal * rng.normal(1, 0.06, (32, 1)))).result
    assert any("misses the data" in warning for warning in result.warnings)
    medium, before = (max(r.peaks[:2], key=lambda p: p.t2_s) for r in (result, steady))
    assert np.ptp(medium.t1_interval_s) > 3 * np.ptp(before.t1_interval_s)
    assert medium.t1_interval_s[0] < pellet.peaks[-1].t1_s < medium.t1_interval_s[1]


def test_clipping_earns_a_warning(pellet, measured):
    clipped = pellet.signal.real.clip(-0.5, 0.5) + 1j * pellet.signal.imag.clip(-0.5, 0.5)
    assert "clipped" in fit(measured(pellet, clipped)).result.warnings[0]


@pytest.mark.parametrize(
    ("peak", "cause"),
    [
        (replace(CELL, t2_s=0.004), "first echo is at 3.00 ms"),
        (replace(CELL, t1_s=12), "last inversion time is at 15.0 s"),
    ],
)
def test_a_peak_at_the_edge_of_the_protocol_earns_a_warning(rng, measured, peak, cause):
    warnings = fit(measured(measure([peak], rng, snr=200))).result.warnings
    assert any("edge" in warning and cause in warning for warning in warnings)


def test_a_given_alpha_and_inversion_factor_are_used(pellet, measured):
    result = fit(measured(pellet), Options(alpha=7, inversion_factor=1.9)).result
    assert (result.alpha, result.inversion_factor) == (7, 1.9)


def test_the_papers_chain_gives_another_map_of_the_same_sample(pellet, measured):
    default, paper = (fit(measured(pellet), Options(chain=c)) for c in ("default", "paper"))
    cell = next(peak for peak in paper.result.peaks if peak.name == "cell")
    truth = pellet.peaks[0].t1_s, pellet.peaks[0].t2_s
    assert (cell.centroid_t1_s, cell.centroid_t2_s) == pytest.approx(truth, rel=0.08)
    assert paper.arrays["amplitude"].sum() == pytest.approx(1, rel=0.05)
    assert not np.allclose(paper.arrays["amplitude"], default.arrays["amplitude"])


def test_the_papers_chain_refuses_a_curve(pellet):
    with pytest.raises(InputError, match="needs a T1–T2 measurement"):
        fit(Measurement.of(pellet.signal[-1], None, pellet.echo_times_s), Options(chain="paper"))


def exponentials(peaks, ti_s, times_s):
    return sum(
        p.fraction * np.outer(1 - 1.9 * np.exp(-ti_s / p.t1_s), np.exp(-times_s / p.t2_s))
        for p in peaks
    )


@pytest.mark.parametrize(
    ("ti_s", "times_s"),
    [
        (TI_S, ECHO_TIMES_S[:100]),
        (np.geomspace(0.005, 0.8, 16), ECHO_TIMES_S),
        (np.linspace(0, 30, 16), ECHO_TIMES_S),
    ],
    ids=["short train", "short recovery", "wide steps"],
)
def test_a_peak_beyond_the_times_measured_is_not_held_at_the_maps_end(rng, ti_s, times_s):
    signal = exponentials([CELL, MEDIUM], ti_s, times_s)
    result = fit(Measurement.of(signal + rng.normal(0, 0.001, signal.shape), ti_s, times_s)).result
    assert_finds(result, [CELL, MEDIUM], 0.1)


def test_sharp_peaks_without_noise_earn_no_warning():
    signal = exponentials([CELL, MEDIUM], TI_S, ECHO_TIMES_S)
    result = fit(Measurement.of(signal, TI_S, ECHO_TIMES_S)).result
    assert_finds(result, [CELL, MEDIUM], 0.001)
    assert result.warnings == ()


def test_noise_does_not_pull_the_log_means_down(rng, measured):
    results = [fit(measured(measure([CELL, MEDIUM], rng, snr=20))).result for _ in range(6)]
    expected = 1.3**0.55 * 3**0.45, 0.1**0.55 * 1.4**0.45
    found = np.mean([(result.logmean_t1_s, result.logmean_t2_s) for result in results], axis=0)
    assert found == pytest.approx(expected, rel=0.03)


def test_a_faint_bridge_does_not_unite_two_peaks(rng):
    peaks = [replace(CELL, t2_s=0.2), MEDIUM]
    bridge = TruePeak("cell", 2, 0.53, 0.02)
    signal = exponentials([*peaks, bridge], TI_S, ECHO_TIMES_S) + rng.normal(0, 1e-4, (32, 5000))
    assert_finds(fit(Measurement.of(signal, TI_S, ECHO_TIMES_S)).result, peaks, 0.06)


def test_times_in_the_wrong_unit_earn_a_warning(pellet):
    result = fit(Measurement.of(pellet.signal, pellet.ti_s / 1000, pellet.echo_times_s)).result
    assert any("T2 is longer than its T1" in warning for warning in result.warnings)


def test_a_signal_that_no_peak_explains_is_not_called_noise(rng):
    signal = exponentials([CELL, MEDIUM], TI_S, ECHO_TIMES_S[:500]) + rng.normal(0, 0.02, (32, 500))
    swapped = fit(Measurement.of(signal, ECHO_TIMES_S[:500], TI_S)).result
    assert swapped.peaks == ()
    assert "No peak explains the signal" in swapped.warnings[-1]


@pytest.mark.parametrize("form", [np.asarray, np.abs])
@pytest.mark.parametrize("ti_s", [np.geomspace(0.03, 5, 5), np.linspace(0, 4, 6)])
def test_five_or_six_points_give_a_time_constant(rng, ti_s, form):
    signal = form(1 - 1.9 * np.exp(-ti_s / 0.6) + rng.normal(0, 0.003, ti_s.size))
    (peak,) = fit(Measurement.of(signal, ti_s)).result.peaks
    assert peak.t1_s == pytest.approx(0.6, rel=0.03)
