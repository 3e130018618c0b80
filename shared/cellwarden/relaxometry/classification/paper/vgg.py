"""The paper's two networks. It gives the order of their layers, but no sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.utils.data import Dataset

from cellwarden.arrays import Ints, Numbers
from cellwarden.learning.classifier_card import View
from cellwarden.learning.contract import Lesson
from cellwarden.learning.networks import Network, Recipe, classification, train_network
from cellwarden.relaxometry.classification.paper.augmentation import Augmentation, Isolated
from cellwarden.relaxometry.classification.paper.options import EPOCHS
from cellwarden.relaxometry.classification.paper.splits import cell_type_aware
from cellwarden.relaxometry.classification.paper.views import CROPPED_MAP, image

_VALIDATION_SHARE = 0.2
_DENSE = (256, 128, 64)
"""The widths of the dense layers before the last."""


@dataclass(frozen=True)
class Vgg:
    blocks: Sequence[Sequence[int]]
    """The channels of each 3×3 convolution; a 2×2 max-pooling follows each block."""
    dropout: float
    augmentation: Augmentation
    learning_rate: float
    batch_size: int
    epochs: int = EPOCHS
    view: View = CROPPED_MAP

    def fit(self, lesson: Lesson) -> Network:
        """Set a fifth aside for the learning curve, and only then augment the rest."""
        rng = np.random.default_rng(lesson.seed)
        rows, held_out = cell_type_aware(lesson.targets, lesson.groups, _VALIDATION_SHARE, rng)
        recipe = Recipe(
            partial(self.build, lesson.inputs.shape[1:], lesson.class_count),
            classification,
            partial(torch.optim.Adamax, lr=self.learning_rate),
            self.epochs,
            self.batch_size,
        )
        return train_network(
            recipe,
            Images(lesson, rows, self.view, self.augmentation),
            Images(lesson, held_out, self.view, Augmentation(factor=0)),
            seed=lesson.seed,
            progress=lesson.progress,
            logs=lesson.logs,
        )

    def build(self, shape: Sequence[int], class_count: int) -> nn.Module:
        """The paper's final softmax is in the loss, and in whatever reads the logits."""
        layers: list[nn.Module] = []
        channels, height, width = shape
        for block in self.blocks:
            for before, after in pairwise([channels, *block]):
                convolution = nn.Conv2d(before, after, 3, padding=1, bias=False)
                layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
            layers.append(nn.MaxPool2d(2))
            channels, height, width = block[-1], height // 2, width // 2
        layers.append(nn.Flatten())
        for before, after in pairwise([channels * height * width, *_DENSE]):
            layers += [nn.Linear(before, after), nn.ReLU(inplace=True), nn.Dropout(self.dropout)]
        return nn.Sequential(*layers, nn.Linear(_DENSE[-1], class_count))


class Images(Dataset[tuple[Numbers, np.intp]]):
    """Some rows of a lesson, then their copies.

    A copy is made whenever it is asked for, and is the same each time. Kept, they would take
    gigabytes.
    """

    def __init__(self, lesson: Lesson, rows: Ints, view: View, augmentation: Augmentation) -> None:
        self._lesson, self._rows, self._view, self._augmentation = lesson, rows, view, augmentation
        self._isolated: dict[int, Isolated] = {}

    def __len__(self) -> int:
        return self._rows.size * (1 + self._augmentation.factor)

    def __getitem__(self, index: int) -> tuple[Numbers, np.intp]:
        lesson, row = self._lesson, self._rows[index % self._rows.size]
        if index < self._rows.size:
            return lesson.inputs[row], lesson.targets[row]
        if row not in self._isolated:
            self._isolated[row] = Isolated.of(lesson.analyses[row])
        rng = np.random.default_rng([lesson.seed, index])
        copy = self._isolated[row].augmented(self._augmentation, rng)
        return image(self._view, copy), lesson.targets[row]


FOR_LINES = Vgg(
    blocks=((16,), (32,), (64,), (64,)),
    dropout=0.25,
    augmentation=Augmentation(),
    learning_rate=5e-4,
    batch_size=16,
)
FOR_MSCS = Vgg(
    blocks=((8,), (16, 16), (32, 32), (64, 64)),
    dropout=0,
    augmentation=Augmentation(shift_s=(0.005, 0.005)),
    learning_rate=1e-3,
    batch_size=8,
)
