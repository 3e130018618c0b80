"""Sets some marked images aside, to score a model on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cellwarden.counting.cells import Cells
from cellwarden.counting.training.marked import Marked
from cellwarden.errors import InputError

_SHARE = 0.2
_NARROWEST_PX = 16


@dataclass(frozen=True)
class Split:
    training: Sequence[Marked]
    held_out: Sequence[Marked]
    words: str
    independent: bool


def hold_out(images: Sequence[Marked], seed: int) -> Split:
    """By group, or else by image, or else part of the one image. Both sides get cells."""
    by_group = [image.group or index for index, image in enumerate(images)]
    for keys in (by_group, list(range(len(images)))):
        full = list(dict.fromkeys(k for k, i in zip(keys, images, strict=True) if len(i.marks)))
        if len(full) < 2:
            continue
        order = np.random.default_rng(seed).permutation(len(full))
        chosen = {full[index] for index in order[: max(round(_SHARE * len(full)), 1)]}
        training = [image for key, image in zip(keys, images, strict=True) if key not in chosen]
        held = [image for key, image in zip(keys, images, strict=True) if key in chosen]
        words = f"{len(held)} of {len(images)} images held out"
        if keys is by_group and any(image.group for image in images):
            words += ", by group"
        return Split(training, held, words, keys is by_group)
    only = max(images, key=lambda image: len(image.marks))
    left, right = _parts(only)
    others = [image for image in images if image is not only]
    return Split([left, *others], [right], "a part of the one image with cells held out", False)


def _parts(image: Marked) -> tuple[Marked, Marked]:
    assert isinstance(image.marks, Cells)
    x = image.marks.centres[:, 0]
    cut = int(np.quantile(x, 1 - _SHARE))
    if not (x < cut).any() or not _NARROWEST_PX <= cut <= image.pixels.shape[1] - _NARROWEST_PX:
        raise InputError("one image with so few cells cannot be scored; mark a second one")
    left = replace(image, pixels=image.pixels[:, :cut], marks=image.marks[x < cut])
    right = replace(image, pixels=image.pixels[:, cut:], marks=image.marks[x >= cut].moved(-cut, 0))
    return left, right
