"""What a study has found so far, and its tables."""

from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from cellwarden.assay import Cell, Summary
from cellwarden.relaxometry.classification.paper.methods import SVM
from cellwarden.relaxometry.classification.paper.options import Study
from cellwarden.relaxometry.classification.paper.study.plan import Plan, Setting
from cellwarden.relaxometry.classification.paper.study.pool import Pool

if TYPE_CHECKING:
    from cellwarden.learning.networks import Epoch


@dataclass(frozen=True)
class Run:
    """One network, trained on one split."""

    accuracy: float
    curve: tuple[Epoch, ...]


@dataclass
class Findings:
    pool: Pool
    plan: Plan
    options: Study
    method: str
    """Which network is trained."""
    svm: dict[int, list[float]] = field(default_factory=dict)
    """By the number of classes, the share of test centroids that each split got right."""
    runs: dict[Setting, list[Run]] = field(default_factory=dict)

    def accuracies(self, setting: Setting) -> list[float]:
        return [run.accuracy for run in self.runs.get(setting, [])]

    def summary(self) -> Summary:
        pool = self.pool
        facts = {
            "data": pool.origin,
            "splits": "not independently validated" if pool.warnings else "by group",
            "seed": str(self.options.seed),
        }
        if planned := len(self.plan.settings) * self.options.repeats:
            facts["networks trained"] = f"{sum(map(len, self.runs.values()))} of {planned}"
            facts["epochs"] = str(self.options.epochs)
        if pool.copies:
            facts["copies"] = "left out"
        if pool.left_out:
            facts["left out, with no cell peak"] = str(len(pool.left_out))
        scores = [(SVM, f"{count} classes", found) for count, found in self.svm.items()]
        scores += [(self.method, str(setting), self.accuracies(setting)) for setting in self.runs]
        rows = [
            [
                method,
                setting,
                f"{fmean(found):.1%}" + (f" ± {100 * stdev(found):.1f}" if len(found) > 1 else ""),
                str(len(found)),
            ]
            for method, setting, found in scores
        ]
        headline = f"{len(pool.examples)} {pool.origin} samples of {len(pool.classes)} classes"
        return Summary(headline, facts, ["Method", "Setting", "Test accuracy ± SD", "Splits"], rows)

    def tables(self) -> dict[str, list[dict[str, Cell]]]:
        """Every split's accuracy and every epoch's figures, by file name."""
        accuracy: list[dict[str, Cell]] = [
            self._keys(SVM, count, split) | {"accuracy": found}
            for count, splits in self.svm.items()
            for split, found in enumerate(splits, 1)
        ]
        curves: list[dict[str, Cell]] = []
        for setting, runs in self.runs.items():
            for split, run in enumerate(runs, 1):
                keys = self._keys(self.method, setting.class_count, split) | {
                    "map": "cropped" if setting.cropped else "uncropped",
                    "factor": setting.augmentation.factor,
                    "stretch": setting.augmentation.stretch[0],
                    "shift_s": setting.augmentation.shift_s[0],
                }
                accuracy.append(keys | {"accuracy": run.accuracy})
                curves += [
                    keys
                    | {"epoch": number}
                    | {f"training_{name}": value for name, value in epoch.training.items()}
                    | {f"validation_{name}": value for name, value in epoch.validation.items()}
                    for number, epoch in enumerate(run.curve, 1)
                ]
        return {"accuracy.csv": accuracy, "learning-curves.csv": curves}

    def _keys(self, method: str, class_count: int, split: int) -> dict[str, Cell]:
        return {
            "format_version": 1,
            "data": self.pool.origin,
            "method": method,
            "classes": class_count,
            "split": split,
        }
