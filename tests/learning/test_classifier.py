import json
from dataclasses import replace

import pytest

from cellwarden import learning
from cellwarden.errors import InputError

PLACES = {"A": (0, 0), "B": (8, 0)}


@pytest.fixture
def model(lab):
    return learning.train(lab.assay, lab.examples(PLACES, 5, days=3, simulated=True))


def test_a_saved_model_gives_the_same_verdicts_in_any_batch(lab, model, tmp_path):
    model.save(tmp_path)
    analyses = lab.around((4, 0), 70, simulated=True)
    together = learning.Classifier(learning.Model.load(tmp_path)).classify(analyses)
    one_by_one = learning.Classifier(model)
    for analysis, verdict in zip(analyses, together, strict=True):
        (alone,) = one_by_one.classify([analysis])
        assert alone.label == verdict.label
        assert alone.probabilities == pytest.approx(verdict.probabilities, abs=1e-5)


def test_a_simulated_model_says_so_and_judges_a_real_sample_only_if_allowed(lab, model):
    real = lab.analysis((0, 0))
    (refusal,) = learning.Classifier(model).classify([real])
    assert "only on simulated samples" in str(refusal)
    (verdict,) = learning.Classifier(model, allow_simulated=True).classify([real])
    assert (verdict.label, verdict.simulated_model) == ("A", True)
    assert "simulated" in verdict.warnings[-1]


def test_another_protocol_is_refused_without_costing_the_others_their_verdicts(lab, model):
    spacings_s = (0.003, 0.0005, 0.00300001, None)
    analyses = [lab.analysis((8, 0), simulated=True, echo_spacing_s=s) for s in spacings_s]
    first, fast, near, recovery = learning.Classifier(model).classify(analyses)
    assert first.label == near.label == "B"
    assert "echoes 3 ms apart, and this is T1–T2 with echoes 0.5 ms apart" in str(fast)
    assert str(recovery).endswith("this is T1 recovery")


def test_a_model_for_another_assay_is_refused(model):
    other = replace(model, card=model.card.model_copy(update={"assay": "astrology"}))
    with pytest.raises(InputError, match="another assay, astrology"):
        learning.Model.read(other.files().get)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("model.onnx", lambda content: content[:-9], "model.onnx is damaged"),
        ("gate.onnx", lambda _: b"", "gate.onnx is damaged"),
        ("card.json", lambda content: content[:40], "card.json is damaged"),
        (
            "card.json",
            lambda c: json.dumps(json.loads(c) | {"format_version": 2, "new": 1}),
            "newer",
        ),
        ("card.json", lambda c: json.dumps(json.loads(c) | {"classes": ["A"]}), "damaged"),
        ("card.json", lambda c: json.dumps(json.loads(c) | {"classes": ["A", "A"]}), "damaged"),
        ("card.json", lambda c: json.dumps(json.loads(c) | {"temperature": 0}), "damaged"),
    ],
)
def test_a_spoiled_model_is_refused(model, name, spoil, cause):
    files = model.files()
    with pytest.raises(InputError, match=cause):
        learning.Model.read((files | {name: spoil(files[name])}).get)
