"""The studies that need only the centroids, and take seconds."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from cellwarden.relaxometry.classification.paper.augmentation import Augmentation, Isolated
from cellwarden.relaxometry.classification.paper.methods import SVM
from cellwarden.relaxometry.classification.paper.splits import protocol_splits
from cellwarden.relaxometry.classification.paper.study import planes
from cellwarden.relaxometry.classification.paper.study.findings import Findings
from cellwarden.relaxometry.classification.paper.svm import as_points, fit_svc
from cellwarden.relaxometry.classification.paper.views import CENTROIDS, encode

_COPIES = 40
_STRETCH_PERCENT_AND_SHIFT_MS = (1, 5, 10)


def study_svm(findings: Findings, tell: Callable[[str], None]) -> Figure:
    """Add the accuracies to the findings, and draw the boundaries for few, some and all classes."""
    pool, options = findings.pool, findings.options
    inputs = np.stack([encode(CENTROIDS, example.analysis) for example in pool.examples])
    counts, panels = pool.class_counts, {}
    for count in counts:
        rows = pool.rows(count)
        centroids, targets = inputs[rows], pool.targets[rows]
        accuracies: list[float] = []
        for training, test in protocol_splits(
            SVM, targets, pool.groups[rows], repeats=options.svm_repeats, seed=options.seed
        ):
            tell(f"SVM, {count} classes")
            svc = fit_svc(centroids[training], targets[training])
            unseen = as_points(centroids[test], targets[test])
            if not accuracies and count in (counts[0], counts[len(counts) // 3], counts[-1]):
                panels[f"{count} classes"] = svc, unseen
            accuracies.append(float(np.mean(svc.predict(unseen[0]) == unseen[1])))
        findings.svm[count] = accuracies
    return planes.boundaries(panels, pool.classes)


def study_centroids(findings: Findings, tell: Callable[[str], None]) -> Figure:
    """Draw the centroids as measured, and under ever stronger augmentation."""
    pool, rng = findings.pool, np.random.default_rng(findings.options.seed)
    strengths = [Augmentation.alike(_COPIES, n, n) for n in _STRETCH_PERCENT_AND_SHIFT_MS]
    columns = {"As measured": Augmentation.alike(1, 0, 0)}
    columns |= {f"{_COPIES} copies at {strength.amounts}": strength for strength in strengths}
    samples = []
    for example in pool.examples:
        tell("Augmenting the centroids")
        isolated = Isolated.of(example.analysis)
        samples.append([isolated.centroids(strength, rng) for strength in columns.values()])
    panels = {
        title: (np.concatenate(found), np.repeat(pool.targets, list(map(len, found))))
        for title, found in zip(columns, zip(*samples, strict=True), strict=True)
    }
    return planes.augmented(panels, pool.classes)
