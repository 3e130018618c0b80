import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from cellwarden.learning.agreement import agreement
from cellwarden.learning.concordance import cohen_kappa, consensus, f_measures, fleiss_kappa

grades = st.sampled_from("abc")


@given(st.lists(st.tuples(grades, grades), min_size=1, max_size=30))
def test_f_measures_and_cohens_kappa_are_those_of_scikit_learn(pairs):
    reference, called = zip(*pairs, strict=True)
    names = sorted(set(reference))
    expected = f1_score(reference, called, labels=names, average=None)
    assert f_measures(pairs) == pytest.approx(dict(zip(names, expected, strict=True)))
    if len({*reference, *called}) == 1:
        assert cohen_kappa(pairs) is None
    else:
        assert cohen_kappa(pairs) == pytest.approx(cohen_kappa_score(reference, called))


def test_fleiss_kappa_is_that_of_the_usual_worked_example_whatever_lone_grades_are_added():
    """Ten items, fourteen raters and five categories give 0.210."""
    counts = [
        *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
        *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
    ]
    items = ["".join(name * n for name, n in zip("abcde", row, strict=True)) for row in counts]
    assert fleiss_kappa([*items, "a", "f", ""]) == pytest.approx(0.210, abs=5e-4)
    assert fleiss_kappa(["aa", "aaa", "b"]) is None


def test_a_tie_has_no_consensus():
    found = [consensus(votes) for votes in ("", "a", "ab", "aab", "abc", "aabb", "abbc")]
    assert found == [None, "a", None, "a", None, None, "b"]


def test_a_grader_and_the_model_meet_the_same_reference_which_the_grader_has_no_part_in():
    votes = [{"x": first, "y": second} for first, second in ("gg", "gg", "gp", "pp")]
    found = agreement([*votes, {"z": "g"}], held_out="ggppp")
    x, y, z = found.graders
    assert (found.tiles, found.shared, found.tied) == (5, 4, 1)
    assert x.own.f_measure == pytest.approx({"g": 4 / 5, "p": 2 / 3})
    assert (x.own.kappa, found.pairs[0].likeness.kappa) == (0.5, 0.5)
    assert (x.model.mean_f_measure, y.model.kappa) == (1, 0.5)
    assert (z.graded, z.own, z.model) == (1, None, None)
    assert found.summary().rows[0] == ["x", "4", "4", "0.73", "0.50", "1.00", "1.00"]
    assert agreement([]).summary().headline == "no tile has two grades yet"
