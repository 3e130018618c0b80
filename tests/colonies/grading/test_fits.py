"""Training on made-up tiles, whose right answers follow from how they were made."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cellwarden.assay import Analysis, Result
from cellwarden.colonies.grading import LEARNING, Grader, Tiles, patch
from cellwarden.colonies.grading.options import Settings
from cellwarden.colonies.grading.svm import Svm
from cellwarden.errors import InputError
from cellwarden.learning import Example
from cellwarden.learning.from_grades import Graded
from cellwarden.learning.runtime import Session


def grain(rng, spots=0):
    pixels = gaussian_filter(rng.normal(size=(100, 100)), 1.5) + 20
    for y, x in rng.integers(0, 90, (spots, 2)):
        pixels[y : y + 8, x : x + 4] -= 0.7
    return pixels


def image(rng, features, spots=None):
    pixels = [grain(rng, n) for n in spots or [0] * len(features)]
    places = [(1, n + 1) for n in range(len(features))]
    return Analysis(Result(), Tiles(places, np.abs(features), list(map(patch, pixels))).arrays())


def train(examples, **settings):
    return LEARNING.train(examples, Settings(**settings), lambda *_: None, None)


@pytest.mark.parametrize("present", [(0, 1, 2, 3), (0, 2, 3), (1, 3)])
def test_the_exported_svm_answers_as_scikit_learn_does_even_with_classes_missing(present):
    rng = np.random.default_rng(0)
    targets = rng.choice(present, 150)
    features = (rng.normal(size=(150, 3)) + 2 * np.eye(4)[targets, :3]) * (10, 0.1, 0.01)
    scaled = StandardScaler().fit_transform(features)
    expected = SVC(C=10, gamma=0.1, class_weight="balanced").fit(scaled, targets).predict(scaled)
    machine = Svm.fit(features, targets, class_count=4, setting=(1, -1))
    logits = Session(machine.onnx()).run("logits", features)
    decided = logits.max(axis=1) > 0
    assert decided.mean() > 0.95
    assert (logits.argmax(axis=1) == expected)[decided].all()
    assert logits == pytest.approx(machine.logits(features), abs=1e-3)


def test_texture_is_kept_where_the_features_say_nothing_and_ignores_turns_and_exposure():
    rng = np.random.default_rng(1)
    votes = {f"r1c{n + 1}": {"": "plain" if n < 10 else "spotted"} for n in range(20)}
    images = [image(rng, rng.random((20, 3)), [0] * 10 + [14] * 10) for _ in range(2)]
    model = train([Graded(f"image {n}", own, votes) for n, own in enumerate(images)])
    assert model.card.fit.method == "texture"
    assert model.card.score.candidates["paper"] < 0.7 < 0.9 < model.card.score.accuracy

    spotted, stripes = grain(rng, 14), np.sin(np.arange(100) / 2) * np.ones((100, 1))
    pixels = [spotted, np.rot90(spotted), 300 * spotted + 32768, grain(rng), stripes, 0 * stripes]
    tiles = Tiles(np.ones((6, 2)), np.full((6, 3), 0.5), np.array(list(map(patch, pixels))))
    grades = Grader(model).grade(tiles)
    assert grades.labels == (*["spotted"] * 3, "plain", "unknown", "unknown")
    assert np.log(grades.probabilities[1:3] / grades.probabilities[0]) == pytest.approx(0, abs=0.05)


def test_grades_that_only_tell_the_image_earn_no_score_and_neither_do_copies():
    """Neighbours in the feature have opposite grades, so only a leak could get one right."""
    rng = np.random.default_rng(2)
    images = [image(rng, rng.normal((n, 1, 1), (0.02, 0, 0), (6, 3))) for n in range(10)]
    graded = [
        Graded(
            f"{name} {n}", own, {f"r1c{c}": dict.fromkeys("xy", "ab"[n % 2]) for c in range(1, 7)}
        )
        for name in ("image", "copy")
        for n, own in enumerate(images)
    ]
    model = train(graded, method="paper")
    card = model.card
    assert (len(card.samples), card.score.independently_validated) == (10, True)
    assert card.score.accuracy < 0.6
    for standing in LEARNING.agreement(card).graders:
        assert standing.model.mean_f_measure < 0.6 < standing.own.mean_f_measure == 1
    assert "as copies of other images" in card.warnings[0]


def test_a_tile_grade_outranks_its_image_and_ties_teach_nothing():
    rng = np.random.default_rng(3)
    images = [image(rng, rng.normal([[1] * 3] * 3 + [[5] * 3] * 2, 0.1)) for _ in range(2)]
    opinions = ("Good good", "good GOOD", "good poor", "poor poor", "poor poor", "poor poor")
    votes = {f"r1c{n}": dict(zip("xy", o.split(), strict=True)) for n, o in enumerate(opinions, 1)}
    graded = [Graded(f"image {n}", own, votes, line="H9") for n, own in enumerate(images)]
    card = train([Example("image 0", "poor", None, images[0]), *graded], method="paper").card
    assert (card.classes, card.score.confusion) == (("good", "poor"), ((4, 0), (0, 4)))
    assert card.score.f_measure_by_line == {"H9": {"good": 1, "poor": 1}}
    assert card.warnings[:2] == (
        "Left out 2 graded tiles that lack colony or are off their image.",
        "Left out 2 ties, for which the graders have no consensus.",
    )
    with pytest.raises(InputError, match="one image is here twice, as 'a' with the label good"):
        train([Example("a", "good", None, images[0]), Example("b", "poor", None, images[0])])
