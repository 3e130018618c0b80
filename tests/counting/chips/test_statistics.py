"""What counts say about a chip's seeding, and whether they pass."""

import numpy as np
import pytest

from cellwarden.counting.chips.check import check
from cellwarden.counting.chips.statistics import describe
from cellwarden.counting.options import Options
from cellwarden.counting.result import Spot

STANDARD = (14, 38)


def seeded(means=90, seed=0):
    return np.random.default_rng(seed).poisson(np.broadcast_to(means, STANDARD)).astype(float)


def odd_spots(statuses):
    return {divmod(i, STANDARD[1]): status for i, status in enumerate(statuses) if status != "ok"}


def judged(counts, flagged=0, **options):
    counts = np.atleast_2d(counts).astype(float)
    chip, statuses = describe(counts)
    spots = [
        Spot(
            row=1,
            column=index + 1,
            count=int(count),
            count_interval=None,
            status=status,
            flags=("saturated",) * (index < flagged),
        )
        for index, (count, status) in enumerate(zip(counts.flat, statuses, strict=True))
    ]
    return check(chip.mean, chip.cv, spots, Options(**options))[0]


def test_the_cv_is_the_sample_deviation_over_the_mean_of_what_was_counted():
    chip, statuses = describe(np.array([[90, 100], [110, np.nan]]))
    assert (chip.mean, chip.cv, chip.poisson_cv) == pytest.approx((100, 0.1, 0.1))
    assert statuses == ["ok", "ok", "ok", "not counted"]


def test_chance_alone_seldom_raises_an_alarm():
    described = [describe(seeded(seed=seed)) for seed in range(100)]
    trends = [trend for chip, _ in described for trend in (chip.row_trend, chip.column_trend)]
    assert sum(bool(odd_spots(statuses)) for _, statuses in described) <= 8
    assert sum(trend.found or bool(trend.odd) for trend in trends) <= 2
    assert sum(judged(seeded(seed=seed), target=90).verdict != "pass" for seed in range(10)) == 0


def test_empty_and_outlying_spots_are_named_and_make_no_trend():
    counts = seeded()
    counts[0, :4] = 0, 2, 22, 180
    chip, statuses = describe(counts)
    assert odd_spots(statuses) == {(0, 0): "empty", (0, 1): "empty", (0, 2): "low", (0, 3): "high"}
    assert chip.ordinary_cv == pytest.approx(90**-0.5, rel=0.1)
    assert chip.cv > chip.ordinary_cv
    assert (chip.row_trend.found, chip.column_trend.found) == (False, False)


@pytest.mark.parametrize("change", [-0.8, 0.15])
def test_a_drift_is_measured_along_its_own_axis_and_makes_no_outliers(change):
    counts = seeded(90 * (1 + change * np.linspace(-0.5, 0.5, STANDARD[1])))
    (chip, statuses), (turned, _) = describe(counts), describe(counts.T)
    low, high = chip.column_trend.change_interval
    assert low < change < high < low + 0.08
    assert (chip.column_trend.found, chip.row_trend.found, odd_spots(statuses)) == (True, False, {})
    assert turned.row_trend.change == pytest.approx(chip.column_trend.change)


def test_one_weak_nozzle_is_an_odd_row_and_no_trend():
    means = np.full(STANDARD, 90)
    means[0] = 70
    chip, _ = describe(seeded(means))
    assert (chip.row_trend.odd, chip.row_trend.found, chip.column_trend.odd) == ((1,), False, ())


def test_a_chip_without_cells_is_empty_and_fails():
    chip, statuses = describe(np.zeros((4, 6)))
    assert (chip.cv, chip.row_trend.change, set(statuses)) == (None, None, {"empty"})
    assert judged(np.zeros((4, 6)), target=90).verdict == "fail"


@pytest.mark.parametrize(
    ("counts", "options", "verdict", "reason"),
    [
        ([85], {}, "pass", ""),
        ([84], {}, "fail", "outside 85–115"),
        ([84], {"tolerance_percent": 20}, "pass", ""),
        ([84], {"flagged": 1}, "unsure", "can be trusted"),
        ([80] * 20, {}, "fail", "80.0 cells a spot is outside 85–115"),
        ([82, 118] * 10, {}, "pass", ""),
        ([82, 118] * 10, {"max_cv_percent": 18}, "fail", "the CV of 18.5% is over 18.0%"),
        ([82, 118] * 10, {"spot_tolerance_percent": 17}, "fail", "20 spots empty or outside 83–"),
        ([100] * 99 + [0], {}, "fail", "1 spot empty"),
        ([100] * 99 + [0], {"max_bad_spots": 1}, "pass", ""),
        ([100] * 99 + [0], {"max_bad_spots": 1, "flagged": 1}, "unsure", "1 spot without"),
        ([100] * 20, {"max_bad_spots": 20, "flagged": 10}, "unsure", "10 spots without"),
    ],
)
def test_the_verdict_follows_the_labs_limits(counts, options, verdict, reason):
    outcome = judged(counts, target=100, **options)
    assert outcome.verdict == verdict
    assert reason in " ".join(outcome.reasons)


def test_without_a_target_there_is_no_verdict():
    assert judged([90]) is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"chip": "14"}, "ROWSxCOLUMNS"),
        ({"chip": "0x3"}, "from 1 to 100"),
        ({"max_cv_percent": 10}, "give --target too"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        Options(**options)
