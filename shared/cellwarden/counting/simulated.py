"""Simulated spots and chips as the scanner's files, with their ground truth beside them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.counting import simulator
from cellwarden.counting.chips.simulator import simulate_chip
from cellwarden.counting.options import Simulation, layout

_DENSITIES = (1 / 3, 1, 5 / 3)
"""The paper's 30, 90 and 150 cells, as shares of the middle one."""


def write_simulated(folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
    rng = np.random.default_rng([settings.seed, index])
    truth: dict[str, Any] = {}
    if settings.chip:
        scene, truth["spots"] = simulate_chip(layout(settings.chip), settings, rng)
    else:
        scene = simulator.spot(settings.cells, rng)
    path = folder / f"{'chip' if settings.chip else 'spot'}-{settings.seed}-{index + 1:03}.jpg"
    _write_green(path, scene.pixels)
    centres = scene.cells.centres.astype(np.float64).round(1).tolist()
    truth = {"format_version": 1, "count": len(centres), **truth, "centres_px": centres}
    beside = path.with_suffix(".truth.json")
    beside.write_text(json.dumps(truth), encoding="utf-8")
    return path, beside


def write_marked(folder: Path, settings: Simulation, spots: int = 9) -> Iterator[tuple[Path, Path]]:
    """Spots of three densities as `images/` and `masks/`, to train on."""
    for index in range(spots):
        rng = np.random.default_rng([settings.seed, index, 1])
        scene = simulator.spot(round(settings.cells * _DENSITIES[index % 3]), rng)
        name = f"spot-{settings.seed}-{index + 1:03}"
        image, mask = folder / "images" / f"{name}.jpg", folder / "masks" / f"{name}.png"
        for path in (image, mask):
            path.parent.mkdir(parents=True, exist_ok=True)
        _write_green(image, scene.pixels)
        images.write_labels(mask, scene.cells.labels(scene.pixels.shape))
        yield image, mask


def _write_green(path: Path, grey: Numbers) -> None:
    colour = np.zeros((*grey.shape, 3), np.uint8)
    colour[..., 1] = grey
    images.write_simulated(path, colour, um_per_px=simulator.UM_PER_PX)
