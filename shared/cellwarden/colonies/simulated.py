"""Simulated fields as a microscope's files, with their ground truth beside them."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from cellwarden import images
from cellwarden.colonies.options import Simulation
from cellwarden.colonies.simulator import LINES, Conditions, Scene, drawn, photograph
from cellwarden.colonies.terms import GRADES


def write_simulated(folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
    name, scene = simulated(index, settings)
    path = folder / f"{name}.tif"
    images.write_simulated(path, scene.pixels, um_per_px=scene.um_per_px)
    truth = {
        "format_version": 1,
        "um_per_px": scene.um_per_px,
        "line": scene.line,
        "confluence": float(scene.colony.mean()),
        "tiles": [asdict(tile) for tile in scene.tiles()],
        "nucleoli_px": scene.nucleoli_px.round(1).tolist(),
    }
    beside = path.with_suffix(".truth.json")
    beside.write_text(json.dumps(truth), encoding="utf-8")
    return path, beside


def simulated(index: int, settings: Simulation) -> tuple[str, Scene]:
    """Image number `index`, and its name."""
    culture, day = divmod(index, settings.days or 1)
    layout = np.random.default_rng([settings.seed, culture])
    lines = [line for line in LINES["testing"] if settings.line in (None, line.name)]
    good, moderate, poor = (float(settings.grade in (None, grade)) for grade in GRADES)
    conditions = Conditions(
        lines[culture % len(lines)],
        replace(drawn("testing", layout).microscope, um_per_px=settings.um_per_px),
        (settings.height_px * settings.um_per_px, settings.width_px * settings.um_per_px),
        settings.confluence,
        (good, moderate, poor),
    )
    name = f"culture-{settings.seed}-{culture + 1:03}"
    if settings.days:
        age = day / (settings.days - 1)
        worsening = (1 - 0.5 * age**2, 0.35 * age**2, 0.15 * age**4)
        conditions = replace(
            conditions,
            confluence=settings.confluence * 0.25 ** (1 - age),
            shares=conditions.shares if settings.grade else worsening,
            patch_um=110,
        )
        name += f"_day{day + 1}"
    rng = np.random.default_rng([settings.seed, culture, day + 1])
    return name, photograph(conditions, rng, layout)
