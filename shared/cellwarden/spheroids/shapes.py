"""What is measured of a spheroid, and what can be wrong with its picture."""

from typing import Literal

from cellwarden.assay import Strict

Flag = Literal["empty", "several", "out of focus", "cut off", "faint", "irregular", "featureless"]


class Shape(Strict):
    """One spheroid's outline and texture. Sizes in µm are there if the pixel size is known."""

    x_px: float
    y_px: float
    area_px: float
    diameter_px: float
    """Of a circle with that area."""
    volume_px3: float
    """Of the outline turned about its long axis."""
    perimeter_px: float
    area_um2: float | None = None
    diameter_um: float | None = None
    volume_um3: float | None = None
    circularity: float
    """4π × area / perimeter²."""
    solidity: float
    """The area over that of its convex hull."""
    aspect_ratio: float
    contrast: float
    """(inside − ground) / (inside + ground), of the mean greys: below 0 for a dark spheroid."""
    integrity: float
    """From 1 for a smooth skin to 0 for a rim of loose cells."""
    blur_px: float
    """The deviation of the Gaussian that would blur a sharp edge as much."""
    homogeneity: float
    energy: float
    correlation: float
    """These three are Haralick's measures of texture."""
    fragments: int
    """The loose cells and clumps around it."""
    fragment_area_px: float
