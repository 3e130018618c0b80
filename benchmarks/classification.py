"""The default classifier on the frozen cohorts, against the paper's SVM and the Bayes limit."""

import argparse
from dataclasses import replace

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC

from benchmarks.cohorts import examples
from cellwarden import learning, relaxometry
from cellwarden.assay import assays
from cellwarden.relaxometry.classification import cohorts, paper
from cellwarden.relaxometry.classification.paper.svm import fit_svc
from cellwarden.relaxometry.classification.paper.views import CENTROIDS
from cellwarden.threads import one_blas_thread

ASSAY = assays()["relaxometry"]
PRECISION = np.linalg.inv(cohorts.BIOLOGICAL_COVARIANCE + cohorts.GROUP_COVARIANCE)


def judge(taught, analyses):
    """The verdicts, and the most probable class of each."""
    verdicts = learning.Classifier(learning.train(ASSAY, taught)).classify(analyses)
    return verdicts, np.array([max(v.probabilities, key=v.probabilities.get) for v in verdicts])


def distances(points, centres):
    """In standard deviations of a line's samples."""
    offsets = points[:, None] - centres
    return np.sqrt(np.einsum("pci,ij,pcj->pc", offsets, PRECISION, offsets))


def bayes(name, seed):
    """The best label for each pellet, from its true peaks and the simulator's distributions."""
    pellets = cohorts.cohort(name, seed)
    if name == "mscs":
        return np.array([cohorts.MSC_CLASSES[len(p.peaks) - 2] for p in pellets])
    points = np.log([(p.peaks[0].t1_s, p.peaks[0].t2_s) for p in pellets])
    scores = np.log(cohorts.LINE_COUNTS) - distances(points, cohorts.LINE_CENTRES) ** 2 / 2
    return np.array(cohorts.LINES)[scores.argmax(axis=1)]


def errors(name, seed, repeats, by_group):
    samples, best = examples(name, seed), bayes(name, seed)
    labels = np.array([sample.label for sample in samples])
    targets = np.unique(labels, return_inverse=True)[1]
    groups = np.unique([sample.group for sample in samples], return_inverse=True)[1]
    if not by_group:
        groups = np.arange(len(samples))
    centroids = np.array([paper.encode(CENTROIDS, sample.analysis) for sample in samples])
    wrong = {"default": [], "paper's SVM": [], "the SVM on scaled times": [], "Bayes limit": []}
    confidence, refused = [], []
    for train, test in paper.protocol_splits("paper-svm", targets, groups, repeats=repeats):
        verdicts, called = judge([samples[i] for i in train], [samples[i].analysis for i in test])
        svm = fit_svc(centroids[train], targets[train])
        scaled = make_pipeline(MaxAbsScaler(), SVC(kernel="poly", degree=2, coef0=0, C=100))
        scaled.fit(centroids[train, 0], targets[train])
        wrong["default"] += list(called != labels[test])
        wrong["paper's SVM"] += list(svm.predict(centroids[test, 0]) != targets[test])
        wrong["the SVM on scaled times"] += list(
            scaled.predict(centroids[test, 0]) != targets[test]
        )
        wrong["Bayes limit"] += list(best[test] != labels[test])
        confidence += [max(verdict.probabilities.values()) for verdict in verdicts]
        refused += [verdict.label == "unknown" for verdict in verdicts]
    print(f"\n{name}: errors over {repeats} 50/50 splits by {'group' if by_group else 'sample'}")
    # The SVM cannot use an MSC's two peaks; benchmarks.paper_methods has the network for those.
    for method in wrong if name == "lines" else ("default", "Bayes limit"):
        share = np.mean(wrong[method])
        ratio = f"   default's ratio {np.mean(wrong['default']) / share:.2f}" if share else ""
        print(f"  {method:24} {share:6.1%}{ratio}")
    bins = np.minimum(np.array(confidence) * 10, 9).astype(int)
    gaps = np.bincount(bins, np.array(confidence) - ~np.array(wrong["default"]))
    print(
        f"  calibration error {np.abs(gaps).sum() / len(bins):.1%}; unknown {np.mean(refused):.1%}"
    )


def unknown(seed, repeats):
    """Train on half the days of a few lines, and offer the other half of every line."""
    samples = examples("lines", seed)
    rng = np.random.default_rng(seed)
    days = sorted({sample.group for sample in samples})
    known, strangers = [], []
    for _ in range(repeats):
        lines = rng.choice(10, rng.integers(2, 6), replace=False)
        names, early = {cohorts.LINES[i] for i in lines}, set(rng.permutation(days)[::2])
        gaps = distances(cohorts.LINE_CENTRES, cohorts.LINE_CENTRES[lines]).min(axis=1)
        offered = [sample for sample in samples if sample.group not in early]
        taught = [s for s in samples if s.label in names and s.group in early]
        verdicts, _ = judge(taught, [sample.analysis for sample in offered])
        for sample, verdict in zip(offered, verdicts, strict=True):
            gap = gaps[cohorts.LINES.index(sample.label)]
            (strangers if gap else known).append((gap, verdict.label == "unknown"))
    gap, refused = np.transpose(strangers)
    print(f"\nunknown, over {repeats} models of 2 to 5 lines")
    print(f"  known lines {np.mean([r for _, r in known]):.1%}")
    for low, high in ((0, 3), (3, 4), (4, 5), (5, np.inf), (4, np.inf)):
        rows = (gap >= low) & (gap < high)
        print(f"  a line {low} to {high} SD from any: {refused[rows].mean():.1%} of {rows.sum()}")


def conditions(seed):
    """Measure new pellets again: unchanged, in another medium, and at other sizes."""
    pellets = cohorts.cohort("lines", seed + 1000)[::4]

    def changed(pellet, index, medium=(1, 1), size=1):
        cell, liquid = pellet.peaks
        cell = replace(cell, fraction=cell.fraction * size)
        t1_s, t2_s = liquid.t1_s * medium[0], liquid.t2_s * medium[1]
        liquid = replace(liquid, t1_s=t1_s, t2_s=t2_s, fraction=1 - cell.fraction)
        return replace(pellet, peaks=(cell, liquid), seed=(*pellet.seed, index))

    changes = {
        "first measurement": {},
        "the same again": {},
        "medium: T1 × 0.75, T2 × 0.7": {"medium": (0.75, 0.7)},
        "medium: T1 × 1.2, T2 × 1.4": {"medium": (1.2, 1.4)},
        "half the pellet": {"size": 0.5},
        "1.6 times the pellet": {"size": 1.6},
    }
    analyses = [
        relaxometry.fit(changed(pellet, index, **change).measure().measurement())
        for index, change in enumerate(changes.values())
        for pellet in pellets
    ]
    verdicts, _ = judge(examples("lines", seed), analyses)
    labels = np.reshape([verdict.label for verdict in verdicts], (len(changes), -1))
    sure = np.array([max(v.probabilities.values()) >= 0.8 for v in verdicts[: len(pellets)]])
    print(f"\nlabels that change, of {len(pellets)} pellets, {sure.sum()} of them no close call")
    for name, row in list(zip(changes, labels, strict=True))[1:]:
        differs = row != labels[0]
        print(f"  {name:30} {differs.sum()}, of which no close call: {differs[sure].sum()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the cohorts'; tune on 1 and up")
    parser.add_argument("--repeats", type=int, default=30)
    arguments = parser.parse_args()
    with one_blas_thread():
        errors("lines", arguments.seed, arguments.repeats, by_group=False)
        errors("lines", arguments.seed, arguments.repeats, by_group=True)
        errors("mscs", arguments.seed, arguments.repeats, by_group=True)
        unknown(arguments.seed, arguments.repeats)
        conditions(arguments.seed)
