"""The estimate of shares, with a made-up network whose errors are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellwarden.flow.fingerprint import calibrating
from cellwarden.flow.fingerprint.placing import Placed
from cellwarden.flow.fingerprint.shares import estimate

CLASSES = ("live", "dead", "apoptotic")
IMPURE = np.array([(0.9, 0.06, 0.04), (0.05, 0.9, 0.05), (0.35, 0.15, 0.5)])


def bins(shares, count, rng):
    """It names about 87% rightly."""
    outputs = np.zeros((count, 6))
    outputs[:, :3] = 2 * (
        2 * np.eye(3)[rng.choice(3, count, p=shares)] + rng.normal(size=(count, 3))
    )
    return Placed.of(outputs, 1, np.inf).bins


def card(compositions, rng, count=3000, in_a_group=10):
    read = np.concatenate([bins(shares, count, rng) for shares in compositions])
    mixes, groups = compositions.repeat(count, axis=0), np.arange(len(read)) // in_a_group
    calibration = calibrating.calibration(np.stack([read, read]), mixes, groups)
    return SimpleNamespace(classes=CLASSES, calibration=calibration)


@pytest.mark.parametrize("compositions", [np.eye(3), IMPURE], ids=["pure", "impure"])
def test_shares_are_unbiased_where_counting_is_not_and_their_intervals_hold(compositions):
    rng, errors, counted, held = np.random.default_rng(0), [], [], []
    for _ in range(60):
        truth = rng.dirichlet([0.7] * 3)
        shares = estimate(card(compositions, rng), read := bins(truth, 3000, rng))
        errors.append(np.array(list(shares.fractions.values())) - truth)
        counted.append(np.bincount(read // 3) / len(read) - truth)
        low, high = np.array(list(shares.intervals.values())).T
        held.append((low <= truth) & (truth <= high))
    assert np.abs(np.mean(errors, axis=0)).max() < 0.005
    assert np.abs(errors).mean() < 0.4 * np.abs(counted).mean()
    assert np.mean(held) >= 0.93


def test_intervals_are_wider_if_each_class_was_seen_in_one_run_only():
    read, widths = bins([0.6, 0.3, 0.1], 3000, np.random.default_rng(3)), []
    for in_a_group in (10, 1):
        shares = estimate(card(IMPURE, np.random.default_rng(4), in_a_group=in_a_group), read)
        widths.append(np.ptp(shares.intervals["live"]))
    assert widths[1] > 1.5 * widths[0]


MODEL = card(IMPURE, np.random.default_rng(1))


@settings(max_examples=60)
@given(st.lists(st.integers(0, 5000), min_size=10, max_size=10))
def test_any_histogram_gives_shares_inside_their_intervals_or_none(counts):
    shares = estimate(MODEL, np.repeat(np.arange(-1, 9), counts))
    if not any(counts[1:]):
        assert shares is None
        return
    assert sum(shares.fractions.values()) == pytest.approx(1)
    for name, (low, high) in shares.intervals.items():
        assert 0 <= low <= shares.fractions[name] <= high <= 1


def test_clumps_in_the_controls_do_not_push_out_the_limit_of_a_class():
    distances = np.random.default_rng(2).lognormal(0, 0.15, 5000)
    with_clumps = np.append(distances, np.full(150, 5))
    assert calibrating.limit(with_clumps) == pytest.approx(calibrating.limit(distances), rel=0.06)
    assert np.mean(distances > calibrating.limit(with_clumps)) < 0.01
