import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from sklearn.svm import SVC
from torch import nn

from cellwarden.assay import Analysis
from cellwarden.errors import InputError
from cellwarden.learning.applying import warned
from cellwarden.learning.classifier_card import View
from cellwarden.learning.contract import Example, Lesson, UnlikeAnyError
from cellwarden.relaxometry import Measurement, Simulation, fit, simulate
from cellwarden.relaxometry.classification import paper
from cellwarden.relaxometry.classification.cohorts import cohort
from cellwarden.relaxometry.classification.paper.augmentation import Augmentation, Isolated
from cellwarden.relaxometry.classification.paper.study.pool import Pool
from cellwarden.relaxometry.classification.paper.vgg import FOR_LINES, FOR_MSCS, Images

GATE = View(name="gate")
CENTROIDS, CROPPED, WHOLE = (View(name=name) for name in paper.VIEWS)


@pytest.fixture(scope="module")
def mscs():
    """Three donors before differentiation, and the same three after."""
    pellets = [p for p in cohort("mscs", 1) if p.group <= "donor-03"]
    return pellets, [fit(pellet.measure().measurement()) for pellet in pellets]


@pytest.fixture(scope="module")
def medium():
    return fit(simulate(Simulation(cell_peaks=0, samples_per_echo=1)).measurement())


def lesson(inputs, targets, class_count, analyses=()):
    rows = np.arange(len(targets))
    return Lesson(inputs, np.array(targets), rows, analyses, class_count, 0, lambda *_: None)


def msc_lesson(analyses, view):
    inputs = np.stack([paper.encode(view, analysis) for analysis in analyses])
    return lesson(inputs, [0, 0, 0, 1, 1, 1], 2, analyses)


def run(onnx, inputs):
    return onnxruntime.InferenceSession(onnx).run(["logits"], {"inputs": inputs})[0]


def test_the_centroids_are_those_of_the_true_cell_peaks(mscs):
    for pellet, analysis in zip(*mscs, strict=True):
        cells = [(peak.t1_s, peak.t2_s) for peak in pellet.peaks if peak.name == "cell"]
        assert paper.encode(CENTROIDS, analysis) == pytest.approx(np.take(cells, [0, -1], 0), 0.1)


def test_the_crop_is_the_papers_window_of_the_fitted_map(mscs):
    analysis = mscs[1][0]
    amplitude, t1_s, t2_s = (analysis.arrays[name] for name in ("amplitude", "t1_s", "t2_s"))
    window = amplitude[t1_s <= 3.0079][:, t2_s <= 0.4062]
    for view, expected in ((CROPPED, window), (WHOLE, amplitude)):
        image = paper.encode(view, analysis)
        assert image.dtype == np.float32
        np.testing.assert_allclose(image[0] ** 2, expected / expected.max(), atol=1e-5)


def test_a_map_on_another_grid_lands_in_the_same_place(mscs):
    analysis = mscs[1][0]
    arrays = analysis.arrays
    halved = {
        "amplitude": arrays["amplitude"][::2, 20::2],
        "t1_s": arrays["t1_s"][::2],
        "t2_s": arrays["t2_s"][20::2],
    }
    coarse, fine = (paper.encode(CROPPED, a) for a in (Analysis(analysis.result, halved), analysis))
    assert np.corrcoef(coarse.ravel(), fine.ravel())[0, 1] > 0.99


@pytest.mark.parametrize("view", [CENTROIDS, CROPPED, WHOLE])
def test_medium_alone_is_unknown_and_a_single_curve_is_refused(view, medium, pellet):
    with pytest.raises(UnlikeAnyError, match="No cell peak"):
        paper.encode(view, medium)
    curve = Measurement.of(pellet.signal[-1:], None, pellet.echo_times_s)
    with pytest.raises(InputError, match="T1–T2 maps"):
        paper.encode(view, fit(curve))


def test_each_cell_peak_is_isolated_with_its_true_share_and_the_medium_never_moves(mscs):
    for pellet, analysis in zip(*mscs, strict=True):
        isolated = Isolated.of(analysis)
        shares = [peak.fraction for peak in pellet.peaks if peak.name == "cell"]
        assert [peak.amplitude.sum() for peak in isolated.peaks] == pytest.approx(shares, abs=0.04)
        still, moved = (
            isolated.augmented(Augmentation.alike(1, n, n), np.random.default_rng(0))
            for n in (0, 5)
        )
        beyond = analysis.arrays["t2_s"] > 0.7
        np.testing.assert_allclose(moved[:, beyond], still[:, beyond], atol=1e-9)
        assert np.abs(moved - still).sum() > 0.005


def test_five_fixed_and_different_copies_join_each_training_sample_and_no_other(mscs):
    taught = msc_lesson(mscs[1], CROPPED)
    images = Images(taught, np.array([1, 4]), CROPPED, Augmentation())
    drawn = [images[index] for index in range(len(images))]
    assert len({image.tobytes() for image, _ in drawn}) == len(drawn) == 12
    assert np.array_equal(images[7][0], drawn[7][0])
    nearest = [np.abs(taught.inputs - image).sum(axis=(1, 2, 3)).argmin() for image, _ in drawn]
    assert nearest == [1, 4] * 6
    assert [target for _, target in drawn] == [0, 1] * 6


@pytest.mark.parametrize(
    ("vgg", "order", "dropout"),
    [(FOR_LINES, "cpcpcpcpdddd", 0.25), (FOR_MSCS, "cpccpccpccpdddd", 0)],
)
def test_the_layers_come_in_the_papers_order(vgg, order, dropout):
    layers = vgg.build((1, 210, 153), 10)
    letters = {nn.Conv2d: "c", nn.MaxPool2d: "p", nn.Linear: "d"}
    assert "".join(letters.get(type(layer), "") for layer in layers) == order
    assert {layer.p for layer in layers if isinstance(layer, nn.Dropout)} == {dropout}


@pytest.mark.parametrize("vgg", [FOR_LINES, FOR_MSCS])
def test_onnx_and_torch_agree_to_1e_4_for_any_batch(vgg, mscs, capfd):
    taught = msc_lesson(mscs[1], CROPPED)
    network = replace(vgg, epochs=2).fit(taught)
    onnx, expected = network.onnx(), network.logits(taught.inputs)
    assert np.ptp(expected, axis=0).min() > 0.01
    for count in (1, 6):
        np.testing.assert_allclose(run(onnx, taught.inputs[:count]), expected[:count], 0, 1e-4)
    assert b"site-packages" not in onnx
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("present", [[0, 1], [1, 3], [0, 1, 2, 3], [0, 2, 3]])
def test_the_svm_and_its_onnx_answer_as_scikit_learn_does(present, rng):
    targets = np.repeat(present, 20)
    points = (rng.normal(0.5 + 0.4 * targets, 0.2, (2, targets.size)).T * [1, 0.1]).astype("f4")
    inputs = np.stack([points, points], axis=1)
    fitted = paper.candidate("paper-svm", GATE).fit(lesson(inputs, targets, 4))
    peer = SVC(kernel="poly", degree=2, coef0=0, break_ties=True).fit(points, targets)
    logits = run(fitted.onnx(), inputs)
    np.testing.assert_allclose(logits, fitted.logits(inputs), atol=1e-5)
    assert np.array_equal(logits.argmax(axis=1), peer.predict(points))
    if len(present) > 2:
        np.testing.assert_allclose(logits[:, present], peer.decision_function(points), atol=1e-4)


def test_the_svm_learns_from_both_cell_peaks_of_a_sample(mscs):
    taught = msc_lesson(mscs[1], CENTROIDS)
    points = np.concatenate([taught.inputs[:, 0], taught.inputs[3:, 1]])
    peer = SVC(kernel="poly", degree=2, coef0=0).fit(points, [0] * 3 + [1] * 6)
    logits = paper.candidate("paper-svm", GATE).fit(taught).logits(np.stack([points] * 2, axis=1))
    margins = peer.decision_function(points)
    expected = (margins > 0) + margins / (1 + np.abs(margins)) / 3
    np.testing.assert_allclose(logits[:, 1], expected, atol=1e-4)


def test_a_study_leaves_out_samples_with_no_cell_peak_and_needs_two_of_each_class(mscs, medium):
    examples = [Example(p.name, p.label, p.group, a) for p, a in zip(*mscs, strict=True)]
    blank = replace(examples[-1], name="blank", analysis=medium)
    pool = Pool.of([*examples, blank], None)
    assert (pool.left_out, pool.warnings, pool.has_two_cell_peaks()) == (["blank"], (), True)
    assert len(Pool.of([*examples, examples[0]], None).examples) == len(examples)
    assert Pool.of([replace(e, group=e.label) for e in examples], None).warnings
    other = replace(blank, analysis=warned(medium, "Another blank."))
    with pytest.raises(InputError, match="at least two classes"):
        Pool.of([*examples[:3], blank, other], None)
    with pytest.raises(InputError, match="only one sample"):
        Pool.of([*examples[:4], blank], None)


def test_inference_can_encode_without_torch_or_sklearn():
    code = (
        "import sys; from cellwarden.relaxometry.classification import paper;"
        "paper.encode, paper.METHODS, paper.VIEWS;"
        "assert not {'torch', 'sklearn', 'onnx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
