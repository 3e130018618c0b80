"""Runs the studies that were asked for, quickest first."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from cellwarden.assay import Summary
from cellwarden.learning.contract import Example, Progress
from cellwarden.relaxometry.classification.paper.methods import MSC_NETWORK, NETWORK
from cellwarden.relaxometry.classification.paper.options import Part, Study
from cellwarden.relaxometry.classification.paper.study.findings import Findings
from cellwarden.relaxometry.classification.paper.study.on_centroids import (
    study_centroids,
    study_svm,
)
from cellwarden.relaxometry.classification.paper.study.on_networks import train_networks
from cellwarden.relaxometry.classification.paper.study.page import Page
from cellwarden.relaxometry.classification.paper.study.plan import Plan
from cellwarden.relaxometry.classification.paper.study.pool import Pool
from cellwarden.relaxometry.classification.paper.vgg import FOR_LINES, FOR_MSCS

_REDRAW_S = 30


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
    out.mkdir(parents=True, exist_ok=True)
    page = Page(out, findings)
    try:
        if "svm" in parts:
            page.add({"boundaries": study_svm(findings, partial(progress, 0))})
        if "centroids" in parts:
            page.add({"centroids": study_centroids(findings, partial(progress, 0))})
        if findings.plan.settings:
            page.write()
        drawn = time.monotonic()
        for _ in train_networks(findings, vgg, out / "tensorboard", progress):
            page.write_tables()
            if time.monotonic() - drawn > _REDRAW_S:
                page.write()
                drawn = time.monotonic()
    finally:
        page.write()
    return findings.summary()
