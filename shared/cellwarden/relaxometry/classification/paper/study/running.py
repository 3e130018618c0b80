"""Runs the studies that were asked for, quickest first."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from cellwarden.assay import Summary
from cellwarden.learning.contract import Example, Progress
from cellwarden.relaxometry.classification.paper.methods import MSC_NETWORK, NETWORK
from cellwarden.relaxometry.classification.paper.options import Part, Study
from cellwarden.relaxometry.classification.paper.study import charts
from cellwarden.relaxometry.classification.paper.study.findings import Findings
from cellwarden.relaxometry.classification.paper.study.on_centroids import (
    study_centroids,
    study_svm,
)
from cellwarden.relaxometry.classification.paper.study.on_networks import train_networks
from cellwarden.relaxometry.classification.paper.study.plan import Plan
from cellwarden.relaxometry.classification.paper.study.pool import Pool
from cellwarden.relaxometry.classification.paper.vgg import FOR_LINES, FOR_MSCS
from cellwarden.report.study import StudyFolder

_TITLES = {
    "classes": "Accuracy against the number of classes",
    "boundaries": "The SVM's decision boundaries",
    "centroids": "What augmentation does to the centroids",
    "augmentation": "Accuracy against the augmentation",
    "crop": "Cropped against uncropped maps",
    "learning-curves": "Learning curves",
}


def run_study(
    examples: Sequence[Example], out: Path, settings: Study, progress: Progress
) -> Summary:
    """Write tables, figures and `report.html` under `out`. What is finished outlasts a stop."""
    pool = Pool.of(examples, settings.classes)
    parts = settings.only or get_args(Part)
    for_mscs = (
        pool.has_two_cell_peaks() if settings.network == "auto" else settings.network == "mscs"
    )
    method, vgg = (MSC_NETWORK, FOR_MSCS) if for_mscs else (NETWORK, FOR_LINES)
    findings = Findings(pool, Plan.of(parts, pool.class_counts, vgg.augmentation), settings, method)
    folder = StudyFolder(out, __package__, _TITLES, pool.origin)

    def write() -> None:
        folder.write_tables(findings.tables())
        folder.write_figures(charts.draw(findings))
        folder.write_page(findings.summary(), warnings=pool.warnings, pool=pool)

    try:
        if "svm" in parts:
            folder.write_figures({"boundaries": study_svm(findings, partial(progress, 0))})
        if "centroids" in parts:
            folder.write_figures({"centroids": study_centroids(findings, partial(progress, 0))})
        if findings.plan.settings:
            write()
        for _ in train_networks(findings, vgg, out / "tensorboard", progress):
            folder.write_tables(findings.tables())
            if folder.stale:
                write()
    finally:
        write()
    return findings.summary()
