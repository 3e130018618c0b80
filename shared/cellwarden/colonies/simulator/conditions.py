"""What differs between cell lines and between microscopes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Family = Literal["tuning", "testing"]


@dataclass(frozen=True)
class CellLine:
    """Darkness and brightness are natural logarithms of a ratio of intensities."""

    name: str
    spacing_um: float
    nucleolus_um: float
    nucleolus_darkness: float
    paired_share: float
    """Of the cells with a nucleolus, those with two."""
    nucleus_darkness: float
    """Of an undifferentiated nucleus, against the cytoplasm."""
    border_brightness: float
    granularity: float
    crack_um: float
    crack_brightness: float
    differentiating_um: float
    differentiating_darkness: float


LINES: dict[Family, tuple[CellLine, ...]] = {
    "tuning": (
        CellLine("T1", 14.0, 3.6, 0.42, 0.15, -0.06, 0.10, 0.055, 1.6, 0.60, 9.3, 0.38),
        CellLine("T2", 16.0, 4.4, 0.55, 0.25, 0.03, 0.04, 0.075, 2.4, 0.75, 10.4, 0.50),
        CellLine("T3", 18.0, 5.1, 0.36, 0.20, -0.10, -0.05, 0.045, 2.0, 0.50, 11.0, 0.32),
    ),
    "testing": (
        CellLine("A", 15.0, 4.0, 0.48, 0.20, -0.03, 0.07, 0.065, 1.8, 0.68, 9.8, 0.44),
        CellLine("B", 17.0, 4.8, 0.40, 0.30, -0.08, 0.12, 0.050, 2.6, 0.55, 10.7, 0.35),
        CellLine("C", 13.5, 3.8, 0.58, 0.10, 0.04, -0.03, 0.080, 2.2, 0.80, 9.5, 0.53),
    ),
}
_UM_PER_PX: dict[Family, tuple[float, ...]] = {
    "tuning": (0.3, 0.45, 0.6, 0.9),
    "testing": (0.25, 0.33, 0.5, 0.65, 0.8),
}


@dataclass(frozen=True)
class Microscope:
    um_per_px: float = 0.5
    blur_um: float = 0.45
    halo: float = 0.5
    """The share of an object's contrast that comes back around it, reversed."""
    contrast: float = 1
    unevenness: float = 0.2
    noise: float = 0.02
    """Of a pixel of 0.5 µm, as a share of the background."""
    background: float = 2000
    """In the camera's counts."""
    dirt: float = 1
    """Dead cells, stacks, debris and scratches, as a multiple of the usual."""


@dataclass(frozen=True)
class Conditions:
    line: CellLine = LINES["testing"][0]
    microscope: Microscope = Microscope()
    size_um: tuple[float, float] = (400, 400)
    """Height and width."""
    confluence: float = 0.7
    shares: tuple[float, float, float] = (1 / 3, 1 / 3, 1 / 3)
    """Of good, moderate and poor patches."""
    patch_um: float = 250
    """The usual width of a region of one grade."""


def drawn(
    family: Family, rng: np.random.Generator, size_um: tuple[float, float] = (400, 400)
) -> Conditions:
    """Random conditions. The families share no cell line and no pixel size."""
    microscope = Microscope(
        um_per_px=float(rng.choice(_UM_PER_PX[family])),
        blur_um=rng.uniform(0.3, 0.7),
        halo=rng.uniform(0.3, 0.7),
        contrast=rng.uniform(0.7, 1.3),
        unevenness=rng.uniform(0.05, 0.35),
        noise=rng.uniform(0.01, 0.04),
        background=rng.uniform(600, 12_000),
        dirt=rng.uniform(0.5, 2),
    )
    line = LINES[family][rng.integers(len(LINES[family]))]
    return Conditions(line, microscope, size_um, confluence=rng.uniform(0.5, 1.1))
