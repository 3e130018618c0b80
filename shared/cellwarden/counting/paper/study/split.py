"""Which images train, which validate and which test."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from cellwarden.arrays import Ints
from cellwarden.counting.paper.options import Study
from cellwarden.counting.training.marked import Marked
from cellwarden.errors import InputError
from cellwarden.learning.classes import some_of

PAPER_IMAGES = (15, 24, 39)
_VALIDATION_IMAGES = 12
_WANTED = PAPER_IMAGES[-1] + _VALIDATION_IMAGES
_LARGEST_SHARE_NOT_TESTED = 0.7
_FEWEST = 3


@dataclass(frozen=True)
class Split:
    training: Sequence[Marked]
    """A smaller training set is the first so many."""
    validation: Sequence[Marked]
    test: Sequence[Marked]
    independent: bool = True
    """Whether no test image can share a chip or a day with a training image."""
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, images: Sequence[Marked], settings: Study) -> Split:
        """Whole groups are held out for the test, unless there is only one."""
        images, warnings = _originals(images)
        if len(images) < _FEWEST:
            raise InputError(
                f"the study needs at least {_FEWEST} different marked images, and there are "
                f"{len(images)}"
            )
        named = {image.group for image in images}
        groups: dict[str | int, list[int]] = defaultdict(list)
        for row, image in enumerate(images):
            groups[image.group if image.group and len(named) > 1 else row].append(row)
        grouped = len(named) > 1 and None not in named
        if not (independent := grouped or all(image.simulated for image in images)):
            warnings.append(
                "Not independently validated: test images may share a chip or a day with training "
                "images, so the U-Net's errors may be too low. Give each chip or day a subfolder."
            )
        rng, members = np.random.default_rng(settings.seed), list(groups.values())
        spare = len(images) - min(_WANTED, int(_LARGEST_SHARE_NOT_TESTED * len(images)))
        held: set[int] = set()
        for index in rng.permutation(len(members)):
            if len(held) + len(members[index]) <= spare:
                held.update(members[index])
        held = held or {*sorted(members, key=len)[0]}
        order = rng.permutation(len(images))
        rest = [images[row] for row in order if row not in held][:_WANTED]
        test = [images[row] for row in order if row in held][: settings.test_images]
        aside = max(len(rest) * _VALIDATION_IMAGES // _WANTED, 1)
        if len(rest) < _WANTED:
            warnings.append(
                f"The U-Net had {len(rest) - aside} training images at most, and the paper's had "
                f"{PAPER_IMAGES[-1]}. Mark more images to match it."
            )
        return cls(rest[aside:], rest[:aside], test, independent, warnings)

    @property
    def sizes(self) -> list[int]:
        """The paper's numbers of training images, scaled down if there are too few."""
        return sorted({math.ceil(n * len(self.training) / PAPER_IMAGES[-1]) for n in PAPER_IMAGES})

    @property
    def origin(self) -> str:
        simulated = {image.simulated for image in (*self.training, *self.validation, *self.test)}
        return " and ".join("simulated" if kind else "real" for kind in sorted(simulated))

    @property
    def truth(self) -> Ints:
        return np.array([len(image.marks) for image in self.test])

    @property
    def densities(self) -> dict[str, Ints]:
        """Rows of the test images in order of true count, cut as near to thirds as ties allow."""
        truth = self.truth
        order = truth.argsort(kind="stable")
        rises, cuts = (np.flatnonzero(np.diff(truth[order])) + 1).tolist(), []
        for third in (1, 2)[: len(rises)]:
            cuts.append(rises.pop(np.abs(np.subtract(rises, third * len(truth) / 3)).argmin()))
        found = {}
        for rows in np.split(order, sorted(cuts)):
            low, high = truth[rows].min(), truth[rows].max()
            found[f"{low} cells" if low == high else f"{low} to {high} cells"] = rows
        return found


def _originals(images: Sequence[Marked]) -> tuple[list[Marked], list[str]]:
    """An image that is there twice could be tested on itself."""
    firsts: dict[bytes, Marked] = {}
    copies = [
        image.name
        for image in images
        if firsts.setdefault(sha256(image.pixels.tobytes()).digest(), image) is not image
    ]
    warnings = [f"Left out {some_of(copies)}, as copies of other images."] if copies else []
    return list(firsts.values()), warnings
