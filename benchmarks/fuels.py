"""The default classifier on real CPMG curves of 12 fuels, against logistic regression."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cellwarden import learning
from cellwarden.assay import assays
from cellwarden.threads import one_blas_thread

CURVES = Path(__file__).resolve().parents[2] / "shared/data/mr/arts-fuels/curves.csv"
BASELINES = {
    "logistic regression": LogisticRegression(max_iter=5000),
    "the same, C = 100": LogisticRegression(C=100, max_iter=5000),
    "the same, standardised": make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000)),
}


@one_blas_thread()
def leave_one_repeat_out(path=CURVES, baselines=BASELINES):
    """Each method's accuracy, and the default's model card."""
    assay, examples = assays()["relaxometry"], []
    for source in assay.find(path, assay.options()):
        liquid, repeat = source.part.rsplit("_", 1)
        analysis = assay.analyse(source, assay.options())
        examples.append(learning.Example(source.part, liquid, repeat, analysis))
    # With five groups, the card's score is from leaving each out in turn.
    card = learning.train(assay, examples).card
    table = np.genfromtxt(path, delimiter=",", names=True, deletechars="", replace_space=" ")
    curves = np.array([table[example.name] for example in examples])
    labels, repeats = np.transpose([(example.label, example.group) for example in examples])
    accuracies = {"default": card.score.accuracy}
    for name in baselines:
        model = BASELINES[name]
        right = [
            model.fit(curves[~held], labels[~held]).predict(curves[held]) == labels[held]
            for held in repeats == np.unique(repeats)[:, None]
        ]
        accuracies[name] = float(np.mean(right))
    return accuracies, card


if __name__ == "__main__":
    accuracies, card = leave_one_repeat_out()
    for name, accuracy in accuracies.items():
        print(f"{name:24} {accuracy:.1%}")
    print(f"kept {card.method}; {card.score.validation}; {card.score.refused:.1%} called unknown")
