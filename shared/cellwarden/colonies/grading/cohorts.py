"""Simulated cultures to train on, with the grades that simulated graders gave them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellwarden.assay import Cell
from cellwarden.colonies.grading.sheet import MARKED
from cellwarden.colonies.grading.tiles import FEATURES
from cellwarden.colonies.options import Simulation
from cellwarden.colonies.simulator import LINES, Scene, drawn, photograph
from cellwarden.colonies.simulator.scene import TrueTile
from cellwarden.colonies.terms import GRADES
from cellwarden.images import write_simulated
from cellwarden.tables import write_csv

COHORTS = ("demo", "study")
_DEMO_IMAGES, _DEMO_UM = 18, 250
_STUDY_IMAGES, _STUDY_UM = 18, 400
_GRADERS = {"a": (0.1, 0.27), "b": (-0.2, 0.3), "c": (0.0, 0.33), "d": (0.15, 0.3)}
"""Each one's harshness and scatter, in steps of one grade."""
_Rows = list[dict[str, Cell]]


def write_cohort(name: str, folder: Path, settings: Simulation) -> Iterator[tuple[Path, Path]]:
    """demo has one grade in each image. In study they are mixed, and four graders see each tile."""
    is_demo, truth = name == "demo", folder / "truth.csv"
    lines = [line for line in LINES["testing"] if settings.line in (None, line.name)]
    labels: _Rows = []
    truths: _Rows = []
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(_DEMO_IMAGES if is_demo else _STUDY_IMAGES):
        rng = np.random.default_rng([settings.seed, 1 + COHORTS.index(name), index])
        flask, grade = divmod(index, len(GRADES))
        conditions = drawn("testing", rng, (_DEMO_UM if is_demo else _STUDY_UM,) * 2)
        good, moderate, poor = (float(not is_demo or grade == own) for own in range(len(GRADES)))
        conditions = replace(
            conditions,
            line=lines[flask % len(lines)],
            microscope=replace(conditions.microscope, um_per_px=settings.um_per_px),
            confluence=max(conditions.confluence, 0.8),
            shares=(good, moderate, poor),
        )
        scene = photograph(conditions, rng)
        path = folder / f"image-{index + 1:02}.tif"
        write_simulated(path, scene.pixels, um_per_px=scene.um_per_px)
        image: dict[str, Cell] = {"file": path.name, "group": f"flask-{flask + 1}"}
        image["line"] = scene.line
        own = [{"label": GRADES[grade]}] if is_demo else _graded(scene, rng)
        labels += [{**image, **row} for row in own]
        truths += [{"file": path.name, **vars(tile)} for tile in scene.tiles()]
        yield path, truth
    write_csv(folder / "labels.csv", labels)
    write_csv(truth, truths)


def _graded(scene: Scene, rng: np.random.Generator) -> Iterator[dict[str, Cell]]:
    for tile in scene.tiles():
        marked = {to: getattr(tile, name) for name, to in zip(FEATURES, MARKED, strict=True)}
        for grader, habits in _GRADERS.items():
            own = {"grader": grader, "label": _opinion(tile, *habits, rng)}
            yield {"row": tile.row, "column": tile.column, **own, **marked}


def _opinion(tile: TrueTile, harshness: float, scatter: float, rng: np.random.Generator) -> str:
    """A mixed tile is harder."""
    seen = GRADES.index(tile.label) + rng.normal(harshness, scatter / tile.purity)
    return GRADES[int(np.clip(round(seen), 0, len(GRADES) - 1))]
