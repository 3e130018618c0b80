"""Puts each method to the test images, and keeps the study's folder up to date."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from cellwarden.arrays import Numbers
from cellwarden.counting.counter import Counter
from cellwarden.counting.paper import classical, frames
from cellwarden.counting.paper.options import Study
from cellwarden.counting.paper.study import charts
from cellwarden.counting.paper.study.findings import (
    CONTOUR,
    DEFAULT,
    UNET,
    WATERSHED,
    Findings,
    Run,
    Tested,
)
from cellwarden.counting.paper.study.split import Split
from cellwarden.counting.paper.tiles import Pair
from cellwarden.counting.paper.training import UnetCounter, train
from cellwarden.counting.training.marked import Marked
from cellwarden.learning.contract import Progress
from cellwarden.report.study import StudyFolder
from cellwarden.threads import cores


class Comparison:
    def __init__(self, split: Split, settings: Study, out: Path) -> None:
        self.findings = Findings(split, settings)
        self._split, self._settings = split, settings
        self._shown = {row: split.test[row].pixels for row in self.findings.shown_rows}
        self._folder = StudyFolder(out, __package__, charts.TITLES, split.origin)

    def test_classical(self, tell: Callable[[str], None]) -> None:
        self._test_labels(CONTOUR, classical.contours, tell)
        self._test_labels(WATERSHED, classical.watershed, tell)

    def test_default(self, tell: Callable[[str], None]) -> None:
        counter, found = Counter(), []
        for image in self._split.test:
            tell(f"{DEFAULT}, counting {image.name}")
            found.append(counter.count(image.pixels).cells)
        outlines = [list(found[row].outlines) for row in self._shown]
        self._add(Tested(DEFAULT, np.array([len(cells) for cells in found]), outlines))

    def test_unet(
        self, run: Run, progress: Progress, logs: Path | None = None, limit_s: float = math.inf
    ) -> UnetCounter:
        """Train it first, for at most `limit_s`."""
        training, validation = self._pairs
        counter = train(
            training[: run.images], validation, run.steps, self._settings, progress, logs, limit_s
        )
        counts, outlines = [], {}
        for row, frame in enumerate(self._frames):
            progress(1, f"counting {self._split.test[row].name}")
            regions = counter.regions(frame)
            counts.append(regions.max())
            if row in self._shown:
                outlines[row] = _outlines(frames.regrown(regions, self._shown[row].shape))
        shown, done = [outlines[row] for row in self._shown], Run(run.images, max(counter.curve))
        self._add(Tested(UNET, np.array(counts), shown, done, counter.curve))
        return counter

    def write(self) -> None:
        """Tables are always up to date; this brings the figures and the page up to them."""
        self._folder.write_figures(charts.draw(self.findings))
        self._folder.write_page(self.findings.summary(), warnings=self._split.warnings)

    def _test_labels(
        self, method: str, label: Callable[[Numbers], Numbers], tell: Callable[[str], None]
    ) -> None:
        def count(image: Marked) -> int:
            return int(label(image.pixels).max())

        counts = _each(count, self._split.test, lambda name: tell(f"{method}, counting {name}"))
        outlines = [_outlines(label(pixels)) for pixels in self._shown.values()]
        self._add(Tested(method, np.array(counts), outlines))

    def _add(self, tested: Tested) -> None:
        self.findings.tested.append(tested)
        self._folder.write_tables(self.findings.tables())
        if self._folder.stale:
            self.write()

    @cached_property
    def _pairs(self) -> tuple[list[Pair], list[Pair]]:
        return _each(Pair.of, self._split.training), _each(Pair.of, self._split.validation)

    @cached_property
    def _frames(self) -> list[Numbers]:
        return _each(lambda image: frames.frame(image.pixels), self._split.test)


def _each[T](
    work: Callable[[Marked], T],
    images: Sequence[Marked],
    tell: Callable[[str], None] = lambda _: None,
) -> list[T]:
    pool = ThreadPoolExecutor(cores())
    try:
        results = []
        for image, result in zip(images, pool.map(work, images), strict=True):
            tell(image.name)
            results.append(result)
        return results
    finally:
        pool.shutdown(cancel_futures=True)


def _outlines(labels: Numbers) -> list[Numbers]:
    """Traced, since the polygons of `Cells` cannot follow a clump's bays."""
    return [
        outline[:, 0] + (box[1].start, box[0].start)
        for value, box in enumerate(ndimage.find_objects(labels), 1)
        if box
        for outline in cv2.findContours(
            (labels[box] == value).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )[0]
    ]
