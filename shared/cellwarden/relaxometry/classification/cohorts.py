"""Simulated cohorts of the paper's sizes.

The classes are invented: no T1 or T2 values are published for the paper's cell lines. Lines differ
only in where the cell peak lies. Its shape, its share and the medium are drawn as for any pellet.
The spread was set so that the paper's SVM scores about as published, before any model was tuned.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.assay import Cell
from cellwarden.relaxometry.options import Simulation
from cellwarden.relaxometry.simulator import Simulated, TruePeak, draw_pellet, measure
from cellwarden.tables import write_csv

LINES = tuple(f"sim-line-{letter}" for letter in "ABCDEFGHIJ")
"""In the order in which the studies add them, the easiest pair first."""
LINE_COUNTS = (62, 55, 44, 38, 34, 30, 27, 24, 22, 18)
LINE_CENTRES: Floats = np.log(
    np.column_stack(
        [
            np.geomspace(0.95, 1.9, 10)[[1, 8, 4, 6, 0, 9, 3, 5, 2, 7]],
            np.geomspace(0.06, 0.2, 10)[[2, 7, 5, 0, 6, 3, 9, 8, 4, 1]],
        ]
    )
)
"""ln T1 and ln T2 in seconds."""
MSC_CLASSES = ("sim-msc-undifferentiated", "sim-msc-differentiated")
_MSC_CENTRE = np.log([1.3, 0.11])
_SHAPE = np.array([[1.0, 0.4], [0.4, 1.0]])
BIOLOGICAL_COVARIANCE = 0.08**2 * _SHAPE
GROUP_COVARIANCE = 0.04**2 * _SHAPE
"""Of the shift that all samples of one day, or of one donor, share."""
_DAYS, _DONORS = 30, 8
COHORTS = ("demo", "lines", "mscs")


@dataclass(frozen=True)
class Pellet:
    name: str
    label: str
    group: str
    peaks: tuple[TruePeak, ...]
    seed: tuple[int, ...]

    def measure(self, *, snr: float = 100, samples_per_echo: int = 1) -> Simulated:
        rng = np.random.default_rng(self.seed)
        return measure(self.peaks, rng, snr=snr, samples_per_echo=samples_per_echo)


def cohort(name: str, seed: int = 0) -> list[Pellet]:
    """`lines`: 354 samples of 10 lines. `mscs`: 15 from 8 donors. `demo`: 8 of each of 3 lines."""
    stream = (seed, 1 + COHORTS.index(name))
    rng = np.random.default_rng(stream)
    if name == "mscs":
        plan = [
            (label, _MSC_CENTRE, 1 + stage, donor)
            for stage, label in enumerate(MSC_CLASSES)
            for donor in range(_DONORS - stage)
        ]
    else:
        counts, days = (LINE_COUNTS, _DAYS) if name == "lines" else ((8, 8, 8), 8)
        plan = [
            (label, centre, 1, int(day))
            for label, centre, count in zip(LINES, LINE_CENTRES, counts, strict=False)
            for day in np.resize(rng.permutation(days), count)
        ]
    shifts = rng.multivariate_normal([0, 0], GROUP_COVARIANCE, _DAYS, method="cholesky")
    pellets = []
    for index, (label, centre, cell_peaks, group) in enumerate(plan):
        own = rng.multivariate_normal([0, 0], BIOLOGICAL_COVARIANCE, method="cholesky")
        t1_s, t2_s = np.exp(centre + shifts[group] + own).tolist()
        water, *others = draw_pellet(rng, cell_peaks)
        pellets.append(
            Pellet(
                f"{name}-{seed}-{index + 1:03}",
                label,
                f"{'donor' if name == 'mscs' else 'day'}-{group + 1:02}",
                (replace(water, t1_s=t1_s, t2_s=t2_s), *others),
                (*stream, index + 1),
            )
        )
    return pellets


def write_cohort(name: str, folder: Path, settings: Simulation) -> Iterator[tuple[Path, Path]]:
    """Echoes are averaged, or the lines would fill 18 GB."""
    rows: list[dict[str, Cell]] = []
    for pellet in cohort(name, settings.seed):
        path = folder / f"{pellet.name}.npz"
        rows.append({"file": path.name, "label": pellet.label, "group": pellet.group})
        yield path, pellet.measure(snr=settings.snr).save(path)
    write_csv(folder / "labels.csv", rows)
