"""Trains the colony mask's network on real tiles and on made-up fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from cellwarden.arrays import Numbers
from cellwarden.colonies.evening import Evened, blurred
from cellwarden.colonies.mask import cells_of, maps_of
from cellwarden.colonies.simulator import drawn, photograph
from cellwarden.colonies.training.sketches import sketch
from cellwarden.learning.networks import Muon, Network, Recipe, train_network

_CROP, _BATCH = 48, 12
_REAL_SHARE = 0.45


@dataclass(frozen=True)
class Masked:
    pixels: Numbers
    colony: Numbers


def real_tiles(archive: Path) -> list[Masked]:
    """From a zip with `images/` beside `masks/`, in the order of their names."""
    with ZipFile(archive) as files:

        def read(name: str) -> Numbers:
            stored = np.frombuffer(files.read(name), np.uint8)
            return np.asarray(cv2.imdecode(stored, cv2.IMREAD_UNCHANGED))

        names = sorted(n for n in files.namelist() if n.startswith("images/") and n[-4:] == ".png")
        return [Masked(read(n), read(n.replace("images/", "masks/")) > 0) for n in names]


def made_up(count: int = 600) -> list[Numbers]:
    """Lessons from the simulator's tuning family and from sketches, some with no cells."""
    lessons = []
    for number, rng in enumerate(np.random.default_rng(1).spawn(count)):
        if number % 3:
            scene = sketch(rng, 130, empty=number % 9 == 1)
        else:
            conditions, coarse = (
                drawn("tuning", rng),
                float(rng.choice([0.45, 0.6, 0.9, 1.3, 1.8, 2.4, 3.2])),
            )
            scope = replace(conditions.microscope, um_per_px=coarse)
            size_um, share = (max(200, 100 * coarse),) * 2, rng.uniform(-0.1, 1.2)
            changed = replace(conditions, microscope=scope, size_um=size_um, confluence=share)
            scene = photograph(changed, rng)
        known = Masked(scene.pixels, scene.colony)
        lessons += [_lesson(known, scene.um_per_px, rng) for _ in range(2)]
    return lessons


def train(real: Sequence[Masked], others: Sequence[Numbers], steps: int = 1800) -> Network:
    rng = np.random.default_rng(0)
    # Their pixel size is unknown, so they stand in for every usual one.
    lessons = [_lesson(one, rng.uniform(0.42, 0.95), rng) for one in real for _ in range(10)]
    recipe = Recipe(_UNet, _objective, partial(Muon, lr=1e-2, weight_decay=0.02), 1, _BATCH)
    crops = partial(_Crops, lessons, others)
    return train_network(recipe, crops(steps * _BATCH), crops(0), seed=0, progress=lambda *_: None)


def _lesson(known: Masked, um_per_px: float, rng: np.random.Generator) -> Numbers:
    """The network's maps and, last, the target, under another contrast, focus and noise."""
    pixels = known.pixels.astype(np.float32)
    pixels /= np.median(pixels)
    if rng.random() < 0.6:
        gain = np.exp(rng.uniform(-0.8, 0.6 if known.colony.any() else 2))
        pixels = blurred(1 + (pixels - 1) * np.float32(gain), rng.uniform(0.1, 1))
        noise = float(pixels.std()) * rng.uniform(0, 0.25)
        pixels += noise * rng.standard_normal(pixels.shape, np.float32)
    image = Evened.of(pixels.clip(0), um_per_px)
    rows, columns = cells_of(image)
    maps, _ = maps_of(image, (slice(0, rows), slice(0, columns)))
    target = cv2.resize(
        known.colony.astype(np.float32), (columns, rows), None, 0, 0, cv2.INTER_AREA
    )
    return np.concatenate([maps, target[None]])


@dataclass
class _Crops(Dataset[tuple[Tensor, ...]]):
    real: Sequence[Numbers]
    others: Sequence[Numbers]
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng(index)
        kind = self.real if rng.random() < _REAL_SHARE else self.others
        lesson = kind[int(rng.integers(len(kind)))]
        # A crop of half the side, mirrored, is what an image of one tile looks like.
        side = _CROP // 2 if rng.random() < 0.1 else _CROP
        top, left = (rng.integers(max(own - side, 0) + 1) for own in lesson.shape[1:])
        crop = lesson[:, top : top + side, left : left + side]
        crop = np.pad(crop, [(0, 0), *((0, _CROP - own) for own in crop.shape[1:])], "symmetric")
        crop = np.rot90(crop[:, :: rng.choice([-1, 1])], int(rng.integers(4)), (1, 2))
        both = torch.from_numpy(crop.copy())
        return both[:-1], both[-1:]


class _UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()

        def layers(*steps: tuple[int, int, int, int]) -> Iterator[nn.Module]:
            for inputs, outputs, stride, dilation in steps:
                yield nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
                yield from (nn.BatchNorm2d(outputs), nn.ReLU())

        self.down = nn.ModuleList(
            nn.Sequential(*layers(*steps))
            for steps in (
                [(4, 8, 1, 1)],
                [(8, 16, 2, 1), (16, 16, 1, 1)],
                [(16, 32, 2, 1), (32, 32, 1, 1)],
                [(32, 32, 2, 1), (32, 32, 1, 1), (32, 32, 1, 2)],
            )
        )
        self.up = nn.ModuleList(
            nn.Sequential(*layers((wide, narrow, 1, 1)))
            for wide, narrow in ((32, 16), (16, 8), (8, 8))
        )
        self.last = nn.Conv2d(8, 1, 1)

    def forward(self, maps: Tensor) -> Tensor:
        skips = []
        for stage in self.down:
            skips.append(maps := stage(maps))
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            maps = stage(skip + functional.interpolate(maps, scale_factor=2))
        logits: Tensor = self.last(maps)
        return logits


def _objective(logits: Tensor, target: Tensor) -> dict[str, Tensor]:
    """Dice's term gives a sliver of colony the weight of a whole one."""
    guess, axes = logits.sigmoid(), (1, 2, 3)
    dice = (2 * (guess * target).sum(axes) + 20) / ((guess + target).sum(axes) + 20)
    return {
        "loss": functional.binary_cross_entropy_with_logits(logits, target)
        + 0.5 * (1 - dice).mean()
    }
