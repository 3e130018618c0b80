"""Real measurements against the answers of their instruments' makers and their authors."""

import numpy as np
import pytest

from cellwarden.relaxometry import Options, find, fit, read


@pytest.fixture
def fitted(mr_data):
    def run(name, **given):
        options = Options(**given)
        return fit(read(mr_data / name, options), options).result

    return run


@pytest.mark.parametrize("factor", [None, 2])
def test_the_cement_has_the_authors_two_peaks(fitted, factor):
    peaks = fitted("upen-cement", time_unit="ms", inversion_factor=factor).peaks
    main, small = [(p.t1_s, p.t2_s) for p in peaks if p.t1_s > 0.01]
    assert main == pytest.approx((0.110, 0.019), rel=0.1)
    assert small == pytest.approx((0.095, 0.0007), rel=0.25)


@pytest.mark.parametrize(
    ("name", "given", "axis", "published_s", "tolerance"),
    [
        ("spinsolve-lyogel/T1", {}, "t1", 2.15, 0.15),
        ("spinsolve-lyogel/T1", {"inversion_factor": 2}, "t1", 2.15, 0.1),
        ("spinsolve-lyogel/T2", {}, "t2", 0.93, 0.1),
        ("geospec-bunter", {}, "t1", 0.017435, 0.1),
        ("prospa-text-rwth", {}, "t2", 0.0229, 0.1),
    ],
)
def test_the_published_value_is_reached(fitted, name, given, axis, published_s, tolerance):
    result = fitted(name, **given)
    assert getattr(result, f"logmean_{axis}_s") == pytest.approx(published_s, rel=tolerance)
    assert getattr(result.peaks[0], f"{axis}_s") == pytest.approx(published_s, rel=0.15)


@pytest.mark.parametrize(
    ("name", "key", "computed"),
    [
        ("upen-cement", "inversion_factor", 1.86),
        ("spinsolve-lyogel/T1IRT2", "logmean_t1_s", 2.8),
        ("spinsolve-lyogel/T1IRT2", "logmean_t2_s", 0.89),
        ("spinsolve-lyogel/T2Bulk", "logmean_t2_s", 1.4),
        ("helios-bgr/series", "logmean_t2_s", 0.0155),
        ("helios-bgr/cpmg", "logmean_t2_s", 0.0183),
        ("minispec", "logmean_t2_s", 0.043),
        ("two-column-csv/IR_sandstone.csv", "logmean_t1_s", 0.0161),
        ("two-column-csv/CPMG_graphene.csv", "logmean_t2_s", 0.0018),
    ],
)
def test_an_independent_fit_agrees_where_nothing_is_published(fitted, name, key, computed):
    result = fitted(name, time_unit="ms" if name == "upen-cement" else "s")
    assert getattr(result, key) == pytest.approx(computed, rel=0.15)


def test_each_fuels_main_peak_is_near_its_single_exponential(mr_data):
    computed_s = {"toluene": 1.189, "iso-cetane": 0.490, "n-heptane": 0.766, "CN50": 1.502}
    sources = find(mr_data / "arts-fuels/curves.csv")
    found_s = {source.part: fit(read(source)).result.peaks[0].t2_s for source in sources}
    assert len(found_s) == 60
    for liquid, t2_s in computed_s.items():
        repeats = [found_s[f"{liquid}_{repeat}"] for repeat in range(1, 6)]
        assert np.mean(repeats) == pytest.approx(t2_s, rel=0.15)
