import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from cellwarden.learning.clusters import Clusters
from cellwarden.learning.contract import Lesson
from cellwarden.learning.discriminant import fit_discriminant
from cellwarden.learning.runtime import log_softmax
from cellwarden.learning.splits import grouped_folds


def lesson(values, targets, variances=1e-6, classes=3):
    inputs = np.stack([values, np.broadcast_to(variances, values.shape)], axis=1)
    return Lesson(inputs.astype(np.float32), targets, targets, [], classes, 0, print)


def test_with_many_exact_samples_it_is_linear_discriminant_analysis():
    rng = np.random.default_rng(0)
    targets = rng.choice(3, 6000, p=[0.6, 0.3, 0.1])
    values = (rng.normal(size=(6000, 3)) + np.eye(3)[targets]) @ rng.normal(size=(3, 3))
    taught = lesson(values, targets)
    ours = np.exp(log_softmax(fit_discriminant(taught).logits(taught.inputs)))
    theirs = LinearDiscriminantAnalysis().fit(values, targets).predict_proba(values)
    assert ours == pytest.approx(theirs, abs=0.02)


@given(
    seed=st.integers(0, 999),
    count=st.integers(2, 30),
    features=st.integers(1, 12),
    pooling=st.sampled_from([8, np.inf]),
    clusters=st.sampled_from([None, Clusters()]),
)
def test_units_do_not_matter_however_few_or_alike_the_samples(
    seed, count, features, pooling, clusters
):
    rng = np.random.default_rng(seed)
    targets = np.resize([0, 2], count)
    values = rng.normal(size=(count, features)) * (rng.random(features) < 0.7)
    # Powers of two change no digit of a single-precision value.
    units = 2.0 ** rng.integers(-8, 8, features)
    found = []
    for taught in (lesson(values, targets, 1e-2), lesson(values * units, targets, units**2 / 100)):
        fitted = fit_discriminant(taught, pooling=pooling, clusters=clusters)
        found.append(np.exp(log_softmax(fitted.logits(taught.inputs))))
    assert found[0] == pytest.approx(found[1], abs=1e-3)
    assert not found[0][:, 1].any()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 7)), min_size=2), st.integers(2, 10))
def test_folds_hold_every_sample_out_once_and_never_split_a_group(samples, count):
    targets, groups = np.transpose(samples)
    folds = grouped_folds(targets, groups, count, seed=0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(samples)))
    for train, test in folds:
        assert len(train) + len(test) == len(samples)
        assert not set(groups[train]) & set(groups[test])
