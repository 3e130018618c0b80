"""Trains the paper's U-Net, and counts the regions that it predicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from cellwarden.arrays import Numbers
from cellwarden.counting.matching import count_error
from cellwarden.counting.paper.classical import without_small
from cellwarden.counting.paper.frames import Kind, cut, joined
from cellwarden.counting.paper.options import Study
from cellwarden.counting.paper.tiles import Pair, Tiles, VariedTiles, inputs
from cellwarden.counting.paper.unet import Unet
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Epoch, Recipe, train_network
from cellwarden.threads import cores

CURVE_POINTS = 10
_WEIGHTS = {Kind.BACKGROUND: 1, Kind.INSIDE: 2, Kind.EDGE: 2, Kind.GAP: 4}
_CERTAINTIES = (0.5, 0.3, 0.7, 0.85)
_SMALLEST_PX = (16, 8, 4, 1, 24, 32, 48, 64, 128)
"""Of settings that tie, the earlier is taken."""
_CURVE_IMAGES = 6
_GPU_WORKERS = 4


@dataclass(frozen=True)
class UnetCounter:
    module: nn.Module
    certainty: float
    """A pixel is inside a cell if the network finds that at least this probable."""
    smallest_px: int
    curve: dict[int, Epoch]
    """By the number of steps done, which a time limit may leave short of those asked for."""

    def regions(self, frame: Numbers) -> Numbers:
        """A label image of the frame, with one region inside each cell."""
        return without_small(
            _regions(_inside(self.module, frame), self.certainty), self.smallest_px
        )


def train(
    training: Sequence[Pair],
    validation: Sequence[Pair],
    steps: int,
    settings: Study,
    progress: Progress,
    logs: Path | None = None,
    limit_s: float = math.inf,
) -> UnetCounter:
    """The validation images draw the learning curve, and settle which regions count."""
    on_gpu = torch.cuda.is_available()
    epochs = min(steps, CURVE_POINTS)
    epoch_steps = round(steps / epochs)
    done = 0

    def objective(logits: Tensor, kinds: Tensor) -> dict[str, Tensor]:
        nonlocal done
        done += logits.requires_grad
        return {"loss": _loss(logits, kinds)}

    recipe = Recipe(
        partial(Unet, settings.width),
        objective,
        partial(torch.optim.AdamW, lr=0.03 / math.sqrt(settings.width), weight_decay=0.05),
        epochs,
        settings.tiles_per_step,
        workers=min(_GPU_WORKERS, cores()) if on_gpu else 0,
        limit_s=limit_s,
    )
    network = train_network(
        recipe,
        VariedTiles(training, epoch_steps * settings.tiles_per_step),
        Tiles(validation[:_CURVE_IMAGES]),
        seed=settings.seed,
        progress=progress,
        logs=logs,
    )
    module = network.module.to("cuda" if on_gpu else "cpu")
    counts: dict[tuple[float, int], list[int]] = {
        both: [] for both in product(_CERTAINTIES, _SMALLEST_PX)
    }
    for pair in validation:
        progress(1, "choosing which regions count")
        inside = _inside(module, pair.frame)
        areas_px = {c: np.bincount(_regions(inside, c).ravel())[1:] for c in _CERTAINTIES}
        for (certainty, smallest_px), found in counts.items():
            found.append(int(np.count_nonzero(areas_px[certainty] >= smallest_px)))
    best = min(counts, key=lambda both: count_error(counts[both], [p.count for p in validation]))
    curve = {min(epoch_steps * n, done): epoch for n, epoch in enumerate(network.curve, 1)}
    return UnetCounter(module, *best, curve)


def _loss(logits: Tensor, kinds: Tensor) -> Tensor:
    weights = torch.tensor([_WEIGHTS[kind] for kind in Kind], device=logits.device).float()
    return cross_entropy(logits, kinds.long(), weights, reduction="none").mean()


@torch.inference_mode()
def _inside(module: nn.Module, frame: Numbers) -> Numbers:
    """Each pixel's probability, with the tiles put together so that no cell counts twice."""
    tiles = torch.from_numpy(inputs(cut(frame))).to(next(module.parameters()).device)
    return joined(module(tiles).softmax(dim=1)[:, Kind.INSIDE.value].cpu().numpy())


def _regions(inside: Numbers, certainty: float) -> Numbers:
    return cv2.connectedComponents((inside >= certainty).view(np.uint8), connectivity=4)[1]
