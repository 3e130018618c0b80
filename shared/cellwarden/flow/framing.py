"""How a model brings particles to tiles. `tiles` does the work."""

from pydantic import Field

from cellwarden.assay import Strict


class Framing(Strict):
    """Every particle gets the same scale, so that its size shows in its tile."""

    side_px: int = Field(ge=8, le=256)
    scale: float = Field(gt=0)
    """From an image's pixels to a tile's, at `um_per_px`."""
    um_per_px: float | None
    channels: int = Field(ge=1, le=3)
    gain: float = Field(gt=0)
    """Brings the usual contrast to about 1."""
