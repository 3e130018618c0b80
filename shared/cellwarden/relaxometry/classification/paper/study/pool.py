"""The samples that a study draws on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Ints
from cellwarden.errors import InputError
from cellwarden.learning.contract import Example, UnlikeAnyError
from cellwarden.learning.grouping import group
from cellwarden.learning.originals import originals
from cellwarden.relaxometry.classification.paper.maps import cell_centroids


@dataclass(frozen=True)
class Pool:
    examples: Sequence[Example]
    classes: Sequence[str]
    """Those with most samples first, which is the order in which the studies add them."""
    targets: Ints
    groups: Ints
    warnings: Sequence[str]
    """Why the scores are not independently validated; empty if they are."""
    left_out: Sequence[str]
    """The names of the samples that show no cell peak."""
    copies: Sequence[str]
    """A sentence about any samples that repeat others, which are left out too."""

    @classmethod
    def of(cls, examples: Sequence[Example], most_classes: int | None) -> Pool:
        examples, copies = originals(examples)
        usable, left_out = [], []
        for example in examples:
            try:
                cell_centroids(example.analysis)
            except UnlikeAnyError:
                left_out.append(example.name)
            except InputError as error:
                raise InputError(f"{example.name}: {error}") from error
            else:
                usable.append(example)
        counts = Counter(sorted(example.label for example in usable)).most_common(most_classes)
        if len(counts) < 2:
            raise InputError("a study needs samples with a cell peak in at least two classes")
        if counts[-1][1] < 2:
            raise InputError(f"the class {counts[-1][0]} has only one sample with a cell peak")
        classes = [label for label, _ in counts]
        kept = [example for example in usable if example.label in classes]
        targets = np.array([classes.index(example.label) for example in kept])
        grouping = group(kept)
        return cls(kept, classes, targets, grouping.groups, grouping.warnings, left_out, copies)

    @property
    def class_counts(self) -> range:
        return range(2, len(self.classes) + 1)

    @property
    def origin(self) -> str:
        simulated = {example.analysis.result.simulated for example in self.examples}
        if len(simulated) > 1:
            return "partly simulated"
        return "simulated" if simulated.pop() else "real"

    def rows(self, class_count: int) -> Ints:
        """The samples of the first classes."""
        return np.flatnonzero(self.targets < class_count)

    def has_two_cell_peaks(self) -> bool:
        """Whether most samples of some class do."""
        two = [len(cell_centroids(example.analysis)) > 1 for example in self.examples]
        return bool(np.any(np.bincount(self.targets, two) > np.bincount(self.targets) / 2))
