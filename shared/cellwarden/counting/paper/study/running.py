"""Runs the whole study, quickest methods first."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cellwarden.assay import Summary
from cellwarden.counting.paper.options import Study
from cellwarden.counting.paper.study.comparison import Comparison
from cellwarden.counting.paper.study.findings import plan
from cellwarden.counting.paper.study.split import Split
from cellwarden.counting.training.marked import Marked
from cellwarden.learning.clock import Clock
from cellwarden.learning.contract import Progress


def run_study(images: Sequence[Marked], out: Path, settings: Study, progress: Progress) -> Summary:
    """Write tables, figures and `report.html` under `out`. What is finished outlasts a stop."""
    split = Split.of(images, settings)
    runs = plan(split.sizes, settings.steps)
    comparison = Comparison(split, settings, out)
    clock = Clock(sum(run.steps for run in runs), progress)
    try:
        comparison.test_classical(partial(progress, 0))
        comparison.test_default(partial(progress, 0))
        for number, run in enumerate(runs, 1):
            tell = partial(clock.tell, f"Network {number} of {len(runs)}", run.steps)
            logs = out / "tensorboard" / f"{run.images}-images-{run.steps}-steps"
            comparison.test_unet(run, tell, logs)
            clock.finished += run.steps
    finally:
        comparison.write()
    return comparison.findings.summary()
