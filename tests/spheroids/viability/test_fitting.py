import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellwarden.errors import InputError
from cellwarden.learning.card import Member
from cellwarden.spheroids.viability import bands
from cellwarden.spheroids.viability.fitting import fit
from cellwarden.spheroids.viability.head import Head
from cellwarden.spheroids.viability.labels import Labels, percentages
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.options import Settings
from cellwarden.spheroids.viability.training import train

CLASSES = tuple(bands.PAPER)


def lessons_of(values, percents, groups):
    names = [bands.class_of(percent, bands.PAPER) for percent in percents]
    classes = tuple(name for name in CLASSES if name in names)
    members = [
        Member(name=str(row), label=name or "between", group=group and str(group))
        for row, (name, group) in enumerate(zip(names, groups, strict=True))
    ]
    return Lessons(
        members,
        tuple(f"feature {column}" for column in range(values.shape[1])),
        *(values, (), classes, {name: bands.PAPER[name] for name in classes}),
        np.array([classes.index(name) if name else -1 for name in names]),
        *(np.array(percents, float), None, True, ()),
    )


def trained(lessons):
    return train(lessons, Settings(), lambda _share, _step: None, None)


@pytest.mark.parametrize(
    ("percent", "name"),
    [(39.9, CLASSES[2]), (40, CLASSES[1]), (60, CLASSES[1]), (60.1, None), (80, None)],
)
def test_the_classes_are_the_papers(percent, name):
    assert bands.class_of(percent, bands.PAPER) == name
    assert bands.class_of(percent + 41, bands.PAPER) == "unaffected"


def test_labels_are_taken_as_they_were_meant():
    none = np.full(3, np.nan)
    codes, folders = ["0", "1", "2"], ["1_Unaffected", "mildly-affected", "AFFECTED"]
    assert Labels.of(codes, none, None).names == codes
    assert Labels.of(folders, none, None).bands == dict(
        zip(folders, bands.PAPER.values(), strict=True)
    )
    assert Labels.of(["90%", "70 %", "0,5%"], none, None).names == [CLASSES[0], None, CLASSES[2]]
    own = Labels.of(["good", "good", "bad"], np.array([90, 70, 30.0]), None)
    assert own.bands == {"good": (50, None), "bad": (None, 50)}
    assert percentages(["0.5", "1.2", "1%"]).tolist() == [50, 120, 1]
    with pytest.raises(InputError, match="'high' is no viability"):
        percentages(["50", "high"])


def test_a_score_gains_nothing_from_what_a_pool_has_in_common():
    """The features tell the pools apart perfectly, and say nothing of their viability."""
    rng = np.random.default_rng(0)
    pool = np.arange(240) // 8
    values = rng.normal(size=(30, 6))[pool] + rng.normal(0, 0.05, (240, 6))
    card = trained(lessons_of(values, np.tile([90, 50, 20], 10)[pool], pool + 1)).card
    assert card.score.accuracy < 0.55
    assert "not clearly better" in card.warnings[0]


def test_intervals_hold_the_truth_and_widen_where_features_are_missing():
    rng = np.random.default_rng(0)
    percents = rng.uniform(0, 100, 1200)
    values = percents[:, None] + rng.normal(0, [4, 25, 25], (1200, 3))
    head = Head(fit(lessons_of(values[:200], percents[:200], [None] * 200), 0, lambda: None))
    widths = []
    for seen in (values[200:], values[200:] * [np.nan, 1, 1]):
        estimates, low, high = head.answer(seen).viabilities.T
        assert 0.92 < np.mean((low <= percents[200:]) & (percents[200:] <= high)) < 0.99
        widths.append(np.median(high - low))
    assert widths[0] == pytest.approx(2 * 1.96 * 4, rel=0.2)
    assert widths[1] > 2.5 * widths[0]
    estimates = head.answer(values[200:]).viabilities[:, 0]
    assert np.polyfit(percents[200:], estimates, 1)[0] == pytest.approx(1, abs=0.04)
    assert head.answer(np.array([[np.nan] * 3, [50, 900, -900]])).unlike.all()


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(0, 5), st.integers(1, 4), st.integers(0, 4))
def test_any_few_samples_give_a_model_whose_answers_are_numbers(seed, more, width, groups):
    rng = np.random.default_rng(seed)
    percents = [90, 90, 10, 10, *rng.choice([90, 70, 10], more)]
    values = rng.integers(-1, 3, (len(percents), width)).astype(float)
    values[2:][rng.random(values[2:].shape) < 0.3] = np.nan
    names = rng.integers(1, groups + 1, len(percents)).tolist() if groups else [None] * len(values)
    answers = Head(trained(lessons_of(values, percents, names)).onnx).answer(values)
    assert answers.probabilities.sum(axis=1) == pytest.approx(1)
    assert ((answers.viabilities >= 0) & (answers.viabilities <= 100)).all()
