"""What a simulated spot looks like."""

from dataclasses import dataclass

SPOT_PX = 512
UM_PER_PX = 1.5


@dataclass(frozen=True)
class Settings:
    """A spread is the standard deviation of a logarithm. Light is in units of a median cell's."""

    side_px: int = SPOT_PX
    dome_radius: float = 0.43
    """As a share of the side."""
    dome_height: float = 9
    """In cell diameters."""

    clumping: float = 170
    """With this many cells on the spot, every second one joins a clump. Fewer meet less often."""
    contact: float = 0.9
    """The distance between cells that touch, over the sum of their radii."""
    flattening: float = 0.6
    """Cells sink before the gel sets, so a clump is this much less deep than wide."""
    nearest: float = 0.4
    """Seen from above, centres are this many diameters apart or more: a count by eye, which is
    the paper's truth, has no cell that is wholly hidden."""

    diameter_px: float = 12
    size_spread: float = 0.14
    elongation: float = 0.12
    """The spread of the ratio of a cell's axes."""
    lumpiness: float = 0.04
    doming: float = 0.5
    """Light falls as (1 − ρ²) to this power from the middle: 0 for a disc, 0.5 for a ball."""
    texture: float = 0.12
    grain: float = 0.12
    """The size of the texture, in diameters."""
    membrane: float = 0
    """How much brighter a cell's edge is than its inside."""
    brightness_spread: float = 0.3
    opacity: float = 0.3
    """The share of light from behind that a cell stops."""

    blur_px: float = 0.8
    defocus: float = 0.04
    """The Gaussian blur that is added for each pixel of distance from the focal plane."""
    haze: float = 0.25
    """Light that the gel scatters."""
    gel: float = 0.08
    rim: float = 0.15
    mottling: float = 0.02
    debris: float = 12
    """The mean number of specks; a tenth as many fibres come with them."""
    shading: float = 0.25
    """The spread of the lamp's brightness over the image."""

    exposure: float = 120
    """The grey level of a median cell, of 255."""
    black: float = 8
    photons: float = 400
    """From one pixel of a median cell."""
    read_noise: float = 0.012


CHIP = Settings()
"""A549 cells of 18 µm on a pillar of 0.7 mm, through a 4× objective. The benchmark's settings."""
