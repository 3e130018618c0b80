"""The usual traits of each kind of particle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    diameter_um: float
    """Of the main body."""
    phase: float
    """Radians by which the middle delays light."""
    darkness: float
    """The middle's optical density."""
    rim: float
    """The outline's optical density."""
    torn: float = 0
    """How unevenly the outline shows."""
    ragged: float = 0
    """How far the shape strays from an ellipse, as a share of its radius."""
    stretch: float = 0
    """The logarithm of length over width."""
    grains: float = 0
    """Fine texture."""
    patches: float = 0
    """Coarse texture: a nucleus, vacuoles."""
    lobes: float = 0
    """The mean number of blebs, buds or attached cells."""
    lobe_size: float = 0.35
    """As a share of the body's diameter."""
    size_spread: float = 0.11
    """The standard deviation of the diameter's logarithm."""
    canvas_px: int = 40
    dying: bool = False
    """Each such cell is some way from a live one's traits to these, so that the kinds overlap."""


_TRAITS = {
    "live": Kind(12.5, 5.0, 0.17, 0.34, 0.15, 0.025, 0.06, 0.07, 0.06, lobes=0.08),
    "dead": Kind(14.0, 1.8, 0.09, 0.14, 0.9, 0.075, 0.14, 0.09, 0.1, lobes=0.15, dying=True),
    "apoptotic": Kind(10.4, 4.2, 0.24, 0.28, 0.4, 0.06, 0.12, 0.2, 0.1, lobes=2.2, dying=True),
    "debris": Kind(3.4, 1.2, 0.3, 0.15, 0.8, 0.2, 0.45, 0.1, 0.1, 0.5, 0.6, 0.33, canvas_px=32),
    "aggregate": Kind(12.5, 4.5, 0.16, 0.3, 0.3, 0.04, 0.08, 0.09, 0.08, 3.5, 0.95, canvas_px=72),
    "bead": Kind(10.0, 10.0, 0.35, 1.1, size_spread=0.02),
    "fibre": Kind(10.5, 2.2, 0.25, 0.25, 0.4, 0.06, 1.5, 0.04, 0.08, canvas_px=56),
    "yeast": Kind(6.6, 4.5, 0.1, 0.45, 0.1, 0.01, 0.22, 0.03, 0.07, 2.2, 0.85, canvas_px=48),
    "droplet": Kind(11.5, 7.5, 0.02, 0.5, size_spread=0.18),
    "other line": Kind(15.5, 5.8, 0.2, 0.34, 0.2, 0.035, 0.1, 0.13, 0.14, 0.1, canvas_px=48),
}
KINDS = tuple(_TRAITS)
CELLS = ("live", "dead", "apoptotic")
FOREIGN = ("bead", "fibre", "yeast", "droplet", "other line")
"""Of a cell's size, and in no usual run: polystyrene, lint, budding yeast, silicone oil, and a
larger and more granular cell line."""


def traits(kind: str) -> Kind:
    return _TRAITS[kind]
