"""Alive or dead from Parent et al.'s tables of features, leaving out one experiment at a time."""

import argparse
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.base import is_regressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from cellwarden.spheroids.options import Options
from cellwarden.spheroids.viability import labelled
from cellwarden.spheroids.viability.gathering import gather
from cellwarden.spheroids.viability.grading import grade
from cellwarden.spheroids.viability.preparation import Preparation
from cellwarden.spheroids.viability.training import cross_validate

DATA = Path(__file__).resolve().parents[2] / "shared/data/spheroid/spheroid-parent2025"
AUTHORS = {"A673": 0.9774, "PDX": 0.9508}


def report(title, lessons):
    answers = cross_validate(lessons, 0, lambda _share, _step: None)
    score = grade(lessons, answers, "", independent=True)
    right = answers.logits.argmax(axis=1) == lessons.targets
    has_last_day = ~np.isnan(lessons.values[:, [c.endswith("day2") for c in lessons.columns]])
    whole, clear = has_last_day.all(axis=1), np.abs(lessons.measured_percent - 50) > 10
    each = ", ".join(f"{name} {share:.1%}" for name, share in score.group_accuracy.items())
    print(
        f"{title}: {right.sum()} of {len(right)}, {score.accuracy:.1%} ({score.interval}); {each}\n"
        f"  with day 2: {right[whole].sum()} of {whole.sum()}, {right[whole].mean():.1%}; "
        f"errors within 10 points of the cut: {(~right & ~clear).sum()}; "
        f"unknown {score.refused:.1%}\n"
        f"  viability within {score.viability.error_percent:.1f} points on average; "
        f"{score.viability.coverage:.0%} of intervals hold it"
    )


def peers(lessons):
    """Other learners on the same features and folds, none of them tuned."""
    forest = {"n_estimators": 200, "random_state": 0}
    learners = {
        "logistic regression": LogisticRegression(alpha=10),
        "random forest": RandomForestClassifier(**forest),
        "extra trees": ExtraTreesRegressor(**forest, min_samples_leaf=2, max_features=0.33),
    }
    hits = Counter()
    for rows, held in lessons.folds(5, 0):
        preparation = Preparation.of(lessons.values[rows], is_table=True)
        plain = preparation.likeliest(lessons.values)
        changes = plain @ preparation.changes(lessons.columns)
        inputs = np.hstack([plain, changes / changes[rows].std(axis=0)])
        for name, learner in learners.items():
            taught = lessons.measured_percent if is_regressor(learner) else lessons.targets
            called = learner.fit(inputs[rows], taught[rows]).predict(inputs[held])
            called = called <= 50 if is_regressor(learner) else called
            hits[name] += np.sum(called == lessons.targets[held])
    print(", ".join(f"{name} {count / len(lessons.targets):.1%}" for name, count in hits.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=DATA)
    data = parser.parse_args().data
    for cells, published in AUTHORS.items():
        print(f"{cells}, for which the authors give {published:.1%}")
        table = data / "processed" / f"{cells}_processed_data.csv"
        report("processed", lessons := gather(list(labelled.read(table, Options(), None))))
        peers(lessons)
        loose = [member.model_copy(update={"group": None}) for member in lessons.members]
        report("with the experiments mixed, which flatters", replace(lessons, members=loose))
        with TemporaryDirectory() as folder:
            for file in data.glob(f"raw/{cells}_*.csv"):
                shutil.copy(file, folder)
            examples = list(labelled.read(Path(folder), Options(), None))
        report("raw", gather(examples, alive_above_percent=50))


if __name__ == "__main__":
    main()
