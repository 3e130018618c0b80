"""Fine-tunes the shipped model on a few images of a lab's own cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from cellwarden.counting.cells import Cells
from cellwarden.counting.counter import SHIPPED, Counter
from cellwarden.counting.matching import count_error
from cellwarden.counting.training import synthesis
from cellwarden.counting.training.crops import Crops, Original
from cellwarden.counting.training.holdout import hold_out
from cellwarden.counting.training.marked import Marked
from cellwarden.counting.training.targets import objective
from cellwarden.counting.training.unet import UNet
from cellwarden.errors import InputError
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Recipe, train_network

STEPS = 1500
_LONGEST_STEP_S = 0.16
"""On a slower machine steps are left out, so that the default always ends in five minutes."""
_BATCH, _RATE, _DISTORTION = 8, 6e-4, 0.15
_FIRST_STAGE = 0.6
_BLANKS, _BLANK_SHARE = 20, 0.03
_FEWEST_CELLS, _FEW_CELLS = 5, 50


@dataclass(frozen=True)
class HeldOut:
    name: str
    truth: int
    before: int
    """The shipped model's count."""
    after: int


@dataclass(frozen=True)
class Tuned:
    onnx: bytes
    held_out: Sequence[HeldOut]
    validation: str
    """How they were held out, in words."""
    independently_validated: bool
    warnings: tuple[str, ...]


def fine_tune(
    images: Sequence[Marked],
    *,
    seed: int = 0,
    steps: int = STEPS,
    progress: Progress = lambda _share, _step: None,
    logs: Path | None = None,
) -> Tuned:
    """Learn from most of the images, count the rest, and then go on with all of them."""
    if (marks := sum(len(image.marks) for image in images)) < _FEWEST_CELLS:
        raise InputError(f"only {marks} cells are marked; mark at least {_FEWEST_CELLS}")
    shipped, outlined = Counter(), []
    for image in images:
        progress(0, "Preparing the images")
        if not isinstance(image.marks, Cells):
            image = replace(image, marks=shipped.outlined(image.pixels, image.marks))
        outlined.append(image)
    split = hold_out(outlined, seed)

    def stage(onnx: bytes, some: Sequence[Marked], start: float, end: float, step: str) -> bytes:
        def tell(share: float, _: str) -> None:
            progress(start + share * (end - start), step)

        own_logs = logs and logs / step.lower().replace(" ", "-")
        return _learn(onnx, some, max(round(steps * (end - start)), 1), seed, tell, own_logs)

    onnx = stage(SHIPPED.read_bytes(), split.training, 0, _FIRST_STAGE, "Learning")
    tuned, held_out = Counter(onnx), []
    for image in split.held_out:
        progress(_FIRST_STAGE, "Counting the held-out images")
        before, after = (len(model.count(image.pixels).cells) for model in (shipped, tuned))
        held_out.append(HeldOut(image.name, len(image.marks), before, after))
    onnx = stage(onnx, outlined, _FIRST_STAGE, 1, "Learning from every image")
    return Tuned(onnx, held_out, split.words, split.independent, _cautions(held_out))


def _learn(
    onnx: bytes,
    images: Sequence[Marked],
    steps: int,
    seed: int,
    progress: Progress,
    logs: Path | None,
) -> bytes:
    cells = [image.marks for image in images if isinstance(image.marks, Cells)]
    diameter_px = float(np.median(Cells.joined(cells).diameters_px))
    originals = [
        Original.of(image.pixels, own, _DISTORTION, None if len(own) > 20 else diameter_px)
        for image, own in zip(images, cells, strict=True)
    ]
    weights = np.sqrt([image.pixels.size for image in images])
    # Without these, the network would forget that noise is not cells.
    originals += map(synthesis.blank, np.random.default_rng(seed).spawn(_BLANKS))
    weights = np.append(weights / weights.sum(), np.full(_BLANKS, _BLANK_SHARE / _BLANKS))
    crops = partial(Crops, originals, weights, odd_sizes=0.08, size_spread=0.1)
    recipe = Recipe(
        partial(UNet.from_onnx, onnx),
        objective,
        partial(torch.optim.Adam, lr=_RATE, fused=True),
        epochs=1,
        batch_size=_BATCH,
        bfloat16=True,
        limit_s=5 + steps * _LONGEST_STEP_S,
    )
    network = train_network(
        recipe, crops(steps * _BATCH), crops(0), seed=seed, progress=progress, logs=logs
    )
    assert isinstance(network.module, UNet)
    return network.module.onnx({"diameter_px": f"{diameter_px:.2f}"})


def _cautions(held_out: Sequence[HeldOut]) -> tuple[str, ...]:
    truths = [image.truth for image in held_out]
    before = count_error([image.before for image in held_out], truths)
    cautions = []
    if count_error([image.after for image in held_out], truths) > before:
        cautions.append("The shipped model counted the held-out images better than this one.")
    if sum(truths) < _FEW_CELLS:
        cautions.append(
            f"The held-out images have only {sum(truths)} cells, so the score is rough."
        )
    return tuple(cautions)
