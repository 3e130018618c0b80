from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from cellwarden import learning
from cellwarden.errors import InputError

APART = {"A": (0, 0), "B": (8, 0), "C": (0, 8)}


def judge(model, analyses):
    return learning.Classifier(model).classify(analyses)


def labels(model, analyses):
    return np.array([verdict.label for verdict in judge(model, analyses)])


def test_two_overlapping_classes_get_the_probabilities_of_bayes_rule(lab):
    model = learning.train(lab.assay, lab.examples({"A": (0, 0), "B": (2, 0)}, 400))
    low, high = model.card.score.accuracy_interval
    assert low < norm.cdf(1) < high
    places = np.linspace(-0.5, 2.5, 7)
    verdicts = judge(model, [lab.analysis((x, 0)) for x in places])
    exact = 1 / (1 + np.exp(2 - 2 * places))
    assert [v.probabilities["B"] for v in verdicts] == pytest.approx(exact, abs=0.05)
    assert verdicts[3].warnings[0].startswith("A close call")


def test_shuffled_labels_score_at_chance_and_the_card_says_so(lab):
    examples = lab.examples(APART, 70)
    shuffled = lab.rng.permutation([example.label for example in examples])
    examples = [replace(e, label=str(label)) for e, label in zip(examples, shuffled, strict=True)]
    model = learning.train(lab.assay, examples)
    card, (verdict,) = model.card, judge(model, [lab.analysis((0, 0))])
    assert "not clearly better than guessing" in verdict.warnings[-1]
    assert card.score.balanced_accuracy == pytest.approx(1 / 3, abs=0.09)
    assert card.score.log_loss == pytest.approx(np.log(3), abs=0.06)
    assert "not clearly better" in " ".join(card.warnings)


def test_flasks_that_differ_do_not_pass_for_classes_that_differ(lab):
    flasks = {f"flask {i}": 6 * lab.rng.normal(size=2) for i in range(24)}
    examples = [
        replace(e, label="AB"[list(flasks).index(e.label) % 2], group=e.label)
        for e in lab.examples(flasks, 6)
    ]
    low, _ = learning.train(lab.assay, examples).card.score.accuracy_interval
    assert low < 0.5


def test_a_class_left_out_is_unknown_and_the_others_are_not(lab):
    model = learning.train(lab.assay, lab.examples(APART, 30))
    known = [analysis for place in APART.values() for analysis in lab.around(place, 200)]
    assert np.mean(labels(model, known) == "unknown") <= 0.05
    assert np.mean(labels(model, lab.around((-5, 0), 200)) == "unknown") >= 0.9
    (blank,) = judge(model, [lab.analysis(None)])
    assert (blank.label, blank.warnings) == ("unknown", ("The sample has no cell peak.",))


def test_a_wild_training_sample_neither_blurs_the_classes_nor_opens_the_gate(lab):
    examples = lab.examples(APART, 10)
    examples[0] = replace(examples[0], analysis=lab.analysis((-30, -25)))
    model = learning.train(lab.assay, examples)
    assert np.mean(labels(model, lab.around((8, 0), 100)) == "B") >= 0.9
    assert np.mean(labels(model, lab.around((-6, 0), 100)) == "unknown") >= 0.9


def test_a_medium_and_a_pellet_size_that_follow_the_classes_are_ignored(lab):
    first, second = {"medium": (3, 1.5), "share": 0.2}, {"medium": (2, 0.8), "share": 0.6}
    examples = lab.examples({"A": (0, 0)}, 30, **first) + lab.examples({"B": (2, 0)}, 30, **second)
    model = learning.train(lab.assay, examples)
    one, other = judge(model, [lab.analysis((0.5, 0), **kind) for kind in (first, second)])
    assert one.probabilities == pytest.approx(other.probabilities, abs=1e-5)


def test_an_uncertain_peak_gets_flatter_probabilities(lab):
    model = learning.train(lab.assay, lab.examples({"A": (0, 0), "B": (4, 0)}, 40))
    sharp, vague = judge(model, [lab.analysis((1, 0), doubt=doubt) for doubt in (0.01, 0.15)])
    assert sharp.probabilities["A"] > 0.9
    assert 0.5 < vague.probabilities["A"] < 0.75


def test_a_label_that_joins_two_kinds_of_cell_is_learned(lab):
    kinds = lab.examples({"A1": (0, 0), "A2": (8, 8), "B1": (0, 8), "B2": (8, 0)}, 30)
    card = learning.train(lab.assay, [replace(e, label=e.label[0]) for e in kinds]).card
    assert card.score.accuracy > 0.97


def test_a_sample_between_two_kinds_of_one_label_is_unknown(lab):
    kinds = lab.examples({"A1": (0, 0), "A2": (16, 16), "B": (16, 0)}, 12, days=3)
    model = learning.train(lab.assay, [replace(e, label=e.label[0]) for e in kinds])
    assert np.mean(labels(model, lab.around((8, 8), 100)) == "unknown") >= 0.9
    assert np.mean(labels(model, lab.around((16, 16), 100)) == "A") >= 0.9


def test_a_class_that_varies_more_is_not_refused_and_does_not_open_the_others_gates(lab):
    wide = [lab.analysis((0, 20) + 4 * lab.rng.normal(size=2)) for _ in range(212)]
    examples = lab.examples({"A": (0, 0), "B": (8, 0)}, 15, days=3)
    examples += [learning.Example("C", "C", f"day {i % 3}", a) for i, a in enumerate(wide[:12])]
    model = learning.train(lab.assay, examples)
    assert np.mean(labels(model, wide[12:]) == "C") >= 0.9
    assert np.mean(labels(model, lab.around((-6, 0), 100)) == "unknown") >= 0.9


def test_two_samples_a_class_keep_the_simplest_method_and_refuse_a_far_stranger(lab):
    for _ in range(5):
        model = learning.train(lab.assay, lab.examples({"A": (0, 0), "B": (8, 0)}, 2))
        assert model.card.method == "cell-position"
        assert set(labels(model, lab.around((-20, 0), 20))) == {"unknown"}


def test_a_class_of_blanks_brings_in_the_whole_signal_with_a_warning_that_names_it(lab):
    examples = lab.examples({"A": (0, 0), "B": (20, 0)}, 5, days=2)
    examples += [learning.Example("x", "control", f"day {i}", lab.analysis(None)) for i in (0, 1)]
    first, *_ = candidates = lab.assay.learning().candidates(examples, "auto")
    assert first.name == "position"
    assert all("of control have no cell peak" in c.cautions[0] for c in candidates)


@pytest.mark.parametrize(("days", "independent"), [(6, True), (1, False), (None, False)])
def test_a_score_is_independent_only_if_every_class_spans_groups(lab, days, independent):
    card = learning.train(lab.assay, lab.examples(APART, 6, days=days)).card
    assert card.score.independently_validated == independent
    assert ("not independently validated" in card.summary().headline) != independent
    assert card.score.accuracy == 1


def test_the_least_that_can_be_learned_is_two_samples_of_two_classes(lab):
    card = learning.train(lab.assay, lab.examples({"A": (0, 0), "B": (20, 0)}, 2)).card
    assert card.score.confusion == ((2, 0), (0, 2))
    assert "rough" in card.warnings[-1]


def test_labels_that_differ_only_in_case_are_one_class(lab):
    examples = lab.examples({"HeLa": (0, 0), "CHO": (8, 0)}, 5)
    examples[0] = replace(examples[0], label="hela ")
    assert learning.train(lab.assay, examples).card.classes == ("CHO", "HeLa")


def test_a_sample_without_cells_is_left_out_by_name(lab):
    examples = lab.examples(APART, 6)
    examples[0] = replace(examples[0], analysis=lab.analysis(None))
    card = learning.train(lab.assay, examples).card
    assert len(card.samples) == 17
    assert card.warnings == ("Left out A-0. The sample has no cell peak.",)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no labelled sample"),
        (["A", "a", "A"], "only one class, A"),
        (["A", "A", "B"], "the class B has only one sample"),
        (["A", "A", "Unknown", "Unknown"], "rename that class"),
    ],
)
def test_labels_that_cannot_be_learned_are_refused(lab, names, cause):
    examples = [learning.Example("x", name, None, lab.analysis((0, 0))) for name in names]
    with pytest.raises(InputError, match=cause):
        learning.train(lab.assay, examples)


def test_mixed_protocols_and_unknown_methods_are_refused(lab):
    examples = lab.examples(APART, 4)
    with pytest.raises(InputError, match="choose one of auto, cell-position"):
        learning.train(lab.assay, examples, learning.Settings(method="magic"))
    examples[1] = replace(examples[1], analysis=lab.analysis((0, 0), echo_spacing_s=0.001))
    with pytest.raises(InputError, match=r"one protocol.*A-1 \(T1–T2 with echoes 1 ms apart"):
        learning.train(lab.assay, examples)


def test_the_same_seed_gives_the_same_files_and_progress_can_cancel(lab):
    examples, shares = lab.examples(APART, 4), []
    model = learning.train(lab.assay, examples, progress=lambda share, _: shares.append(share))
    assert model.files() == learning.train(lab.assay, examples).files()
    assert shares == sorted(shares)
    with pytest.raises(ZeroDivisionError):
        learning.train(lab.assay, examples, progress=lambda *_: 1 / 0)


def test_a_copy_of_a_sample_is_not_tested_on_its_original(lab):
    examples = lab.examples({"A": (0, 0), "B": (1, 0)}, 8, days=0)
    copies = [replace(e, name=f"{e.name} copy") for e in examples]
    once, twice = (
        learning.train(lab.assay, taught).card for taught in (examples, examples + copies)
    )
    assert (twice.score, twice.samples) == (once.score, once.samples)
    assert twice.warnings[0].startswith("Left out A-0 copy, ")
    with pytest.raises(
        InputError, match="'A-0' with the label A and as 'A-0 copy' with the label B"
    ):
        learning.train(lab.assay, [*examples, replace(copies[0], label="B")])
