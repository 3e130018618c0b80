"""The paper's network and its augmentation.

The paper gives the layers, and names the kinds of augmentation. The amounts, the dropout, the
batch and the optimiser are not in it; these are the usual ones for such a network in Keras.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.utils.data import Dataset

from cellwarden.arrays import Ints, Numbers
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Network, Recipe, classification, train_network
from cellwarden.learning.splits import Split
from cellwarden.spheroids.paper import frames

_CHANNELS = (1, 32, 64, 64, 128)
_DENSE = 128
_DROPOUT = 0.5
_LEARNING_RATE = 5e-4
_BATCH = 16
_ROTATION_DEG, _SHEAR_DEG, _ZOOM = 40, 0.2, 0.2


def build(class_count: int) -> nn.Module:
    """The final softmax is in the loss, and in whatever reads the logits."""
    layers: list[nn.Module] = []
    height, width = frames.SHAPE
    for before, after in pairwise(_CHANNELS):
        layers += [nn.Conv2d(before, after, 3), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        height, width = (height - 2) // 2, (width - 2) // 2
    dense = nn.Linear(_CHANNELS[-1] * height * width, _DENSE)
    layers += [nn.Flatten(), dense, nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_DENSE, class_count)]
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            # Keras's own start.
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return nn.Sequential(*layers)


def augmented(frame: Numbers, draws: Sequence[float]) -> Numbers:
    """`draws` lie between −1 and 1: for the rotation, the shear, each axis's zoom, and the flip."""
    turn, shear = np.radians([_ROTATION_DEG * draws[0], _SHEAR_DEG * draws[1]])
    linear = (
        np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        @ np.array([[1, -np.sin(shear)], [0, np.cos(shear)]])
        @ np.diag([np.copysign(1 + _ZOOM * draws[2], draws[4]), 1 + _ZOOM * draws[3]])
    )
    size = frame.shape[::-1]
    middle = (np.array(size) - 1) / 2
    matrix = np.column_stack([linear, middle - linear @ middle])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


class _Frames(Dataset[tuple[Numbers, np.intp]]):
    def __init__(self, jpegs: Sequence[Numbers], targets: Ints, rows: Ints, vary: bool) -> None:
        self._jpegs, self._targets, self._rows, self._vary = jpegs, targets, rows, vary

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[Numbers, np.intp]:
        row = self._rows[index]
        frame = frames.unpacked(self._jpegs[row])
        if self._vary:
            # The training loop seeds torch's generator, and keeps it in a checkpoint.
            frame = augmented(frame, (2 * torch.rand(5) - 1).tolist())
        return frames.rescaled(frame), self._targets[row]


def fit(
    jpegs: Sequence[Numbers],
    targets: Ints,
    split: Split,
    *,
    epochs: int,
    seed: int,
    progress: Progress,
    logs: Path | None = None,
    checkpoint: Path | None = None,
) -> Network:
    """`split` gives the rows to learn from, and those that draw the learning curve."""
    optimiser = partial(torch.optim.Adam, lr=_LEARNING_RATE, fused=True)
    recipe = Recipe(
        partial(build, int(targets.max()) + 1), classification, optimiser, epochs, _BATCH
    )
    return train_network(
        recipe,
        _Frames(jpegs, targets, split[0], vary=True),
        _Frames(jpegs, targets, split[1], vary=False),
        seed=seed,
        progress=progress,
        logs=logs,
        checkpoint=checkpoint,
    )
