"""The studies that train networks, and take hours."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cellwarden.learning.clock import Clock
from cellwarden.learning.contract import Lesson, Progress
from cellwarden.relaxometry.classification.paper.splits import protocol_splits
from cellwarden.relaxometry.classification.paper.study.findings import Findings, Run
from cellwarden.relaxometry.classification.paper.study.plan import Setting
from cellwarden.relaxometry.classification.paper.vgg import Vgg
from cellwarden.relaxometry.classification.paper.views import CROPPED_MAP, WHOLE_MAP, encode


def train_networks(findings: Findings, vgg: Vgg, logs: Path, progress: Progress) -> Iterator[None]:
    """Add one run to the findings at each step. Every setting has a split before any has two."""
    pool, options, settings = findings.pool, findings.options, findings.plan.settings
    analyses = [example.analysis for example in pool.examples]
    views = {s: CROPPED_MAP if s.cropped else WHOLE_MAP for s in settings}
    inputs = {
        name: np.stack([encode(view, analysis) for analysis in analyses])
        for name, view in {view.name: view for view in views.values()}.items()
    }
    pixels = {
        s: inputs[views[s].name][0].size
        * pool.rows(s.class_count).size
        * (1 + s.augmentation.factor)
        for s in settings
    }
    clock = Clock(sum(pixels.values()) * options.repeats, progress)
    for repeat in range(options.repeats):
        for number, setting in enumerate(settings, 1 + repeat * len(settings)):
            rows, view = pool.rows(setting.class_count), views[setting]
            # Settings with the same classes share their splits, so that they can be compared.
            training, test = protocol_splits(
                findings.method,
                pool.targets[rows],
                pool.groups[rows],
                repeats=repeat + 1,
                seed=options.seed,
            )[-1]
            name = f"Network {number} of {len(settings) * options.repeats}"
            lesson = Lesson(
                inputs[view.name],
                pool.targets,
                pool.groups,
                analyses,
                setting.class_count,
                options.seed + repeat,
                partial(clock.tell, name, pixels[setting]),
                logs / _folder(setting) / f"split-{repeat + 1}",
            )
            varied = replace(
                vgg, augmentation=setting.augmentation, epochs=options.epochs, view=view
            )
            network = varied.fit(lesson.subset(rows[training]))
            answers = network.logits(lesson.inputs[rows[test]]).argmax(axis=1)
            accuracy = float(np.mean(answers == pool.targets[rows[test]]))
            findings.runs.setdefault(setting, []).append(Run(accuracy, network.curve))
            clock.finished += pixels[setting]
            yield


def _folder(setting: Setting) -> str:
    return re.sub(r"\W+", "-", str(setting).replace("%", "pc"))
