import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.relaxometry.classification.paper.augmentation import Augmentation, CellPeak

AXES_S = np.geomspace(0.005, 45, 300), np.geomspace(0.003, 45, 300)


def hill(t1_s, t2_s, width):
    """A log-normal peak, cut off at four widths."""
    z = [np.log(axis / time) / width for axis, time in zip(AXES_S, (t1_s, t2_s), strict=True)]
    return np.outer(*(np.exp(-(x**2) / 2) * (np.abs(x) < 4) for x in z)).astype(np.float32)


def moments(amplitude):
    """The means and standard deviations of T1 and T2, in linear time."""
    weights = [
        amplitude.sum(axis=axis, dtype=float) / amplitude.sum(dtype=float) for axis in (1, 0)
    ]
    means = np.array([w @ axis for w, axis in zip(weights, AXES_S, strict=True)])
    squares = np.array([w @ axis**2 for w, axis in zip(weights, AXES_S, strict=True)])
    return means, np.sqrt(squares - means**2)


def pairs(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high)).map(np.array)


hills = st.builds(hill, st.floats(0.2, 2.5), st.floats(0.06, 0.3), st.floats(0.12, 0.3))


@given(hills, pairs(-100, 100), pairs(0.1, 50))
def test_intensity_is_kept_even_when_the_peak_is_pushed_off_the_grid(peak, shift_s, scale):
    moved = CellPeak.of(peak).moved(shift_s, scale)
    assert moved.min() >= 0
    assert moved.sum() == pytest.approx(peak.sum(), rel=1e-4)


@given(hills, pairs(-0.01, 0.01))
def test_the_centroid_moves_by_the_shift_however_far_below_a_pixel(peak, shift_s):
    (before, width), (after, new_width) = map(
        moments, (peak, CellPeak.of(peak).moved(shift_s, np.ones(2)))
    )
    assert after - before == pytest.approx(shift_s, rel=0.03, abs=1e-6)
    assert new_width == pytest.approx(width, rel=0.015)


@given(hills, pairs(0.7, 1.3))
def test_the_width_scales_by_the_stretch_and_the_centroid_stays(peak, scale):
    (before, width), (after, new_width) = map(
        moments, (peak, CellPeak.of(peak).moved(np.zeros(2), scale))
    )
    assert new_width / width == pytest.approx(scale, rel=0.015)
    assert after == pytest.approx(before, rel=0.001)


def test_copies_scatter_by_each_axis_own_standard_deviation():
    peak, rng = hill(1.2, 0.1, 0.2), np.random.default_rng(0)
    augmentation = Augmentation(stretch=(0.05, 0.01), shift_s=(0.001, 0.005))
    means, widths = zip(
        *(moments(augmentation.draw(CellPeak.of(peak), rng)) for _ in range(300)), strict=True
    )
    assert np.std(means, axis=0) == pytest.approx([0.001, 0.005], rel=0.15)
    assert np.std(widths / moments(peak)[1], axis=0) == pytest.approx([0.05, 0.01], rel=0.15)
