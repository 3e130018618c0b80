import numpy as np
import pytest

from cellwarden.flow.fingerprint.sorting import matched, run_looks

OWNERS = np.repeat([0, 1], 2000)
COMPOSITIONS = np.array([(0.9, 0.1), (0.5, 0.5)])[OWNERS]
CLASSES = (np.random.default_rng(0).random(4000) < COMPOSITIONS[:, 1]).astype(int)


def test_a_run_that_looks_more_like_one_class_is_still_sorted_to_its_purity():
    logits = 4 * CLASSES - 2 + 3 * OWNERS + np.random.default_rng(1).normal(size=4000)
    second = 1 / (1 + np.exp(-logits))
    chances = matched(np.stack([1 - second, second], axis=1), COMPOSITIONS, OWNERS)
    assert chances[OWNERS == 1].mean(axis=0) == pytest.approx([0.5, 0.5], abs=1e-3)
    assert np.mean(chances.argmax(axis=1) == CLASSES) > 0.95


def test_a_runs_own_look_is_told_from_the_look_of_its_classes():
    features = (5.0 * CLASSES + 2 * OWNERS)[:, None]
    looks = run_looks(features, np.eye(2)[CLASSES], OWNERS)
    assert looks[-1, 0] - looks[0, 0] == pytest.approx(2, abs=0.05)
