"""Simulated pools of spheroids, each labelled with the viability that cytometry would find."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cellwarden.assay import Cell
from cellwarden.images import write_simulated
from cellwarden.spheroids.options import Simulation
from cellwarden.spheroids.simulator import (
    UM_PER_PX,
    Drop,
    draw_drop,
    own_viability,
    usual_conditions,
)
from cellwarden.spheroids.viability import bands
from cellwarden.tables import write_csv

_UNAFFECTED, _BETWEEN, _MILD, _AFFECTED = (82, 97), (62, 78), (42, 58), (3, 38)
_COHORTS = {
    "demo": (4, {_UNAFFECTED: 7, _BETWEEN: 3, _MILD: 6, _AFFECTED: 8}),
    "study": (20, {_UNAFFECTED: 20, _MILD: 20, _AFFECTED: 20}),
}
"""The spheroids in a pool, and the number of pools in each range of viability."""
COHORTS = tuple(_COHORTS)


@dataclass(frozen=True)
class Picture:
    name: str
    pool: str
    pooled_percent: float
    own_percent: float
    drop: Drop


def pictures(cohort: str, settings: Simulation) -> Iterator[Picture]:
    """Each pool has its own culture and its own session at the camera."""
    size, counts = _COHORTS[cohort]
    pooled = [round(p, 1) for ends, n in counts.items() for p in np.linspace(*ends, n).tolist()]
    for number, percent in enumerate(pooled, 1):
        rng = np.random.default_rng([settings.seed, 1 + COHORTS.index(cohort), number])
        conditions = usual_conditions(rng, settings.line, bright=settings.bright)
        pool = f"pool-{number:02}"
        for index in range(1, size + 1):
            own = own_viability(percent / 100, rng)
            drop = draw_drop(own, conditions, rng)
            yield Picture(f"{pool}/{index:02}.png", pool, percent, 100 * own, drop)


def write_cohort(name: str, folder: Path, settings: Simulation) -> Iterator[tuple[Path, Path]]:
    labels: list[dict[str, Cell]] = []
    truths: list[dict[str, Cell]] = []
    truth = folder / "truth.csv"
    for picture in pictures(name, settings):
        path = folder / picture.name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_simulated(path, picture.drop.pixels, um_per_px=UM_PER_PX)
        labels.append(
            {
                "file": picture.name,
                "label": bands.class_of(picture.pooled_percent, bands.PAPER),
                "group": picture.pool,
                "viability": f"{picture.pooled_percent}%",
            }
        )
        truths.append({"file": picture.name, "own_viability_percent": picture.own_percent})
        yield path, truth
    write_csv(folder / "labels.csv", labels)
    write_csv(truth, truths)
