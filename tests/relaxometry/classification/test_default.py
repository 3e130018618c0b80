from dataclasses import replace

import numpy as np
import pytest

from benchmarks.fuels import leave_one_repeat_out
from cellwarden import learning, relaxometry
from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden.relaxometry.classification import views
from cellwarden.relaxometry.classification.cohorts import cohort
from tests.learning.conftest import Lab

ASSAY = assays()["relaxometry"]


def fitted(pellet):
    return relaxometry.fit(pellet.measure().measurement())


def test_mscs_are_told_apart_in_any_medium_and_at_any_pellet_size():
    examples = [learning.Example(p.name, p.label, p.group, fitted(p)) for p in cohort("mscs", 1)]
    assert ASSAY.learning().candidates(examples, "auto")[0].name == "cell-shape"
    classifier = learning.Classifier(learning.train(ASSAY, examples))
    for pellet in cohort("mscs", 2)[::7]:
        *cells, medium = pellet.peaks
        for size, medium_size, t2_s in ((0.4, 1, 0.7), (1, 0.05, 2.2)):
            peaks = [replace(cell, fraction=cell.fraction * size) for cell in cells]
            other = replace(medium, t2_s=t2_s, fraction=medium.fraction * medium_size)
            (verdict,) = classifier.classify([fitted(replace(pellet, peaks=(*peaks, other)))])
            assert verdict.label == pellet.label


@pytest.mark.parametrize(
    ("cells", "others"),
    [
        ([(1.0, 0.5), (0.2, 0.05)], [(3.0, 2.0)]),
        ([(1.0, 0.1), (0.06, 0.02)], [(3.0, 2.0)]),
        ([(1.0, 0.1), (0.3, 0.1), (0.2, 0.02)], []),
        ([(1.2, 0.5)], []),
        ([(1.0, 0.1)], [(2.0, 0.5), (0.5, 0.002)]),
        ([], [(3.0, 1.0)]),
    ],
)
def test_cell_peaks_just_outside_the_window_count_and_a_medium_does_not(cells, others):
    fit = Lab().analysis(None).result
    peaks = [
        fit.peaks[0].model_copy(update={"name": None, "t1_s": t1_s, "t2_s": t2_s, "fraction": 0.3})
        for t1_s, t2_s in cells + others
    ]
    found = views.cell_peaks(fit.model_copy(update={"peaks": tuple(peaks)}))
    assert [(peak.t1_s, peak.t2_s) for peak in found] == cells


def curve(rng, t2_s, amplitude=1.0, echoes=1500, water=0.0):
    times_s = np.arange(1, echoes + 1) * 0.002
    decay = amplitude * np.exp(rng.normal(0, 0.01) - times_s / t2_s / rng.lognormal(0, 0.02))
    signal = decay + water * np.exp(-times_s / 1.5) + rng.normal(0, 0.003, echoes)
    return relaxometry.fit(relaxometry.Measurement.of(signal, None, times_s))


@pytest.mark.parametrize(("second", "uses_size"), [((0.6, 1.0), False), ((0.5, 0.8), True)])
def test_a_curves_size_counts_only_where_its_shape_is_not_enough(second, uses_size):
    rng = np.random.default_rng(0)
    examples = [
        learning.Example(f"{label}{n}", label, str(n % 2), curve(rng, *liquid))
        for label, liquid in {"a": (0.5, 1.0), "b": second}.items()
        for n in range(6)
    ]
    model = learning.train(ASSAY, examples)
    assert model.card.score.accuracy == 1
    assert ("receiver gain" in " ".join(model.card.warnings)) == uses_size
    louder, other = learning.Classifier(model).classify([curve(rng, 0.5, 3), curve(rng, 0.2)])
    assert (louder.label, other.label) == ("unknown" if uses_size else "a", "unknown")

    by_decay = learning.train(ASSAY, examples, learning.Settings(method="decay"))
    (refusal,) = learning.Classifier(by_decay).classify([curve(rng, 0.5, echoes=200)])
    assert isinstance(refusal, InputError)
    assert "ends at 0.39" in str(refusal)


@pytest.mark.parametrize(("water", "label"), [(0, "unknown"), (0.5, "oil")])
def test_a_slow_peak_is_ignored_only_if_the_training_curves_had_one(water, label):
    rng = np.random.default_rng(0)
    examples = [
        learning.Example(f"{name}{n}", name, str(n % 2), curve(rng, t2_s, water=water))
        for name, t2_s in {"oil": 0.08, "fat": 0.12}.items()
        for n in range(4)
    ]
    model = learning.train(ASSAY, examples)
    (verdict,) = learning.Classifier(model).classify([curve(rng, 0.08, water=2)])
    assert verdict.label == label
    assert ("taken to be cells in medium" in " ".join(model.card.warnings)) == bool(water)


def test_real_fuels_are_told_apart_as_well_as_by_logistic_regression(mr_data):
    accuracies, _ = leave_one_repeat_out(
        mr_data / "arts-fuels" / "curves.csv", ["logistic regression"]
    )
    assert accuracies["default"] >= accuracies["logistic regression"]
