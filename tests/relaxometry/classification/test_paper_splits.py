import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.errors import InputError
from cellwarden.relaxometry.classification import paper
from cellwarden.relaxometry.classification.cohorts import cohort
from cellwarden.relaxometry.classification.paper.splits import cell_type_aware


def numbered(name):
    pellets = cohort(name, 1)
    columns = [p.label for p in pellets], [p.group for p in pellets]
    return [np.unique(column, return_inverse=True)[1] for column in columns]


def test_the_svm_gets_300_different_halves():
    targets, _ = numbered("lines")
    splits = paper.protocol_splits("paper-svm", targets, np.arange(354))
    assert len({tuple(test) for _, test in splits}) == 300
    assert {(training.size, test.size) for training, test in splits} == {(177, 177)}


def test_a_network_gets_10_splits_that_test_a_quarter_of_each_class():
    targets, _ = numbered("lines")
    splits = paper.protocol_splits("paper-network", targets, np.arange(354))
    assert len({tuple(test) for _, test in splits}) == 10
    for _, test in splits:
        assert np.bincount(targets[test]) == pytest.approx(np.bincount(targets) / 4, abs=0.51)


@pytest.mark.parametrize("name", ["lines", "mscs"])
def test_days_and_donors_stay_whole_and_every_class_is_on_both_sides(name):
    targets, groups = numbered(name)
    for training, test in paper.protocol_splits("paper-network", targets, groups):
        assert not set(groups[training]) & set(groups[test])
        assert set(targets[training]) == set(targets[test]) == set(targets)
        assert test.size / targets.size == pytest.approx(0.25, abs=0.09)
    for training, test in paper.protocol_splits("paper-svm", targets, groups):
        assert not set(groups[training]) & set(groups[test])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=1, max_size=30))
def test_holding_out_never_takes_a_whole_class_or_part_of_a_group(samples):
    targets, groups = np.transpose(samples)
    training, test = cell_type_aware(targets, groups, 0.2, np.random.default_rng(0))
    assert sorted([*training, *test]) == list(range(len(samples)))
    assert set(targets[training]) == set(targets)
    assert not set(groups[training]) & set(groups[test])


@pytest.mark.parametrize("method", paper.METHODS)
def test_one_group_for_each_class_is_refused(method):
    targets = np.repeat([0, 1], 4)
    with pytest.raises(InputError, match="group"):
        paper.protocol_splits(method, targets, targets)
