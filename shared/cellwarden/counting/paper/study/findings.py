"""What a study has found so far, and its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cellwarden.arrays import Ints, Numbers
from cellwarden.assay import Cell, Summary
from cellwarden.counting.matching import count_error
from cellwarden.counting.paper.options import Study
from cellwarden.counting.paper.study.split import Split
from cellwarden.counting.paper.training import CURVE_POINTS
from cellwarden.learning.networks import Epoch

CONTOUR, WATERSHED, UNET, DEFAULT = "Contour", "Watershed", "The paper's U-Net", "Cellwarden"
METHODS = (CONTOUR, WATERSHED, UNET, DEFAULT)
_PAPER_STEPS = (60_000, 100_000, 150_000)


@dataclass(frozen=True, order=True)
class Run:
    """One training of the paper's U-Net."""

    images: int
    steps: int


def plan(sizes: Sequence[int], longest_steps: int) -> list[Run]:
    """The paper's grid. The run that it found best is first, since the others are read by it."""
    exact = (longest_steps * steps / _PAPER_STEPS[-1] for steps in _PAPER_STEPS)
    # A learning curve's points are equally many steps apart.
    lengths = {
        CURVE_POINTS * round(n / CURVE_POINTS) if n > CURVE_POINTS else max(round(n), 1)
        for n in exact
    }
    return sorted((Run(images, steps) for images in sizes for steps in lengths), reverse=True)


@dataclass(frozen=True)
class Tested:
    """One method's answers."""

    method: str
    counts: Ints
    """For each test image."""
    outlines: Sequence[Sequence[Numbers]]
    """Of each cell, in each of the images that are shown."""
    run: Run | None = None
    curve: Mapping[int, Epoch] = field(default_factory=dict)


@dataclass
class Findings:
    split: Split
    settings: Study
    tested: list[Tested] = field(default_factory=list)

    @property
    def shown_rows(self) -> list[int]:
        """Of each density, the test image with the middle count."""
        return [int(rows[len(rows) // 2]) for rows in self.split.densities.values()]

    @property
    def runs(self) -> dict[Run, Tested]:
        return dict(sorted((one.run, one) for one in self.tested if one.run))

    @property
    def by_method(self) -> dict[str, Tested]:
        """The U-Net is that with the most images and steps, whatever its test error."""
        last = {one.method: one for one in self._in_order()}
        return {method: last[method] for method in METHODS if method in last}

    def errors(self, one: Tested) -> dict[str, float]:
        """The mean count error in each density."""
        return {
            density: count_error(one.counts[rows].tolist(), self.split.truth[rows].tolist())
            for density, rows in self.split.densities.items()
        }

    def summary(self) -> Summary:
        split = self.split
        facts = {
            "data": split.origin,
            "training images": str(len(split.training)),
            "validation images": str(len(split.validation)),
            "networks trained": str(len(self.runs)),
            "width": str(self.settings.width),
            "tiles a step": str(self.settings.tiles_per_step),
            "seed": str(self.settings.seed),
        }
        if not split.independent:
            facts["split"] = "not independently validated"
        rows = [
            [
                one.method + (f", {run.images} images, {run.steps:,} steps" if run else ""),
                *(f"{error:.1%}" for error in self.errors(one).values()),
            ]
            for one in self._in_order()
            for run in [one.run]
        ]
        headline = f"mean count error on {len(split.test)} {split.origin} test images"
        return Summary(headline, facts, ["Method", *split.densities], rows)

    def tables(self) -> dict[str, list[dict[str, Cell]]]:
        """Every count and every point of a learning curve, by file name."""
        counts: list[dict[str, Cell]] = []
        curves: list[dict[str, Cell]] = []
        for one in self._in_order():
            keys: dict[str, Cell] = {
                "format_version": 1,
                "data": self.split.origin,
                "method": one.method,
                "training_images": one.run.images if one.run else None,
                "steps": one.run.steps if one.run else None,
            }
            counts += [
                keys | {"image": image.name, "true_count": len(image.marks), "count": int(count)}
                for image, count in zip(self.split.test, one.counts, strict=True)
            ]
            curves += [
                keys
                | {"step": step, "training_loss": epoch.training["loss"]}
                | {"validation_loss": epoch.validation["loss"]}
                for step, epoch in one.curve.items()
            ]
        return {"counts.csv": counts, "learning-curves.csv": curves}

    def _in_order(self) -> list[Tested]:
        return sorted(self.tested, key=lambda one: (METHODS.index(one.method), one.run))
