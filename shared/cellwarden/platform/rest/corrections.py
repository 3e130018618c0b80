"""The dots that people put right on an image, from which a model learns."""

from datetime import datetime

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.platform.rest.base import Body, Id

MAX_DOTS = 20_000
Point = tuple[float, float]
"""(x, y) in the image's pixels; (0, 0) is the middle of the top left one."""


class Image(Strict):
    """What is corrected at one time: a small image, a part of a large one, or a chip's spot."""

    name: str
    result_id: Id
    """The result that it is cut from: the one on which it was corrected, or else the latest."""
    found: int
    """How many dots that result has on it."""
    corrected: int | None
    """How many the correction has; null if there is none."""


class ImageDots(Image):
    width_px: int
    height_px: int
    dots: tuple[Point, ...]
    """The correction's if there is one, or else the result's."""
    found_dots: tuple[Point, ...]
    outlines: tuple[tuple[Point, ...], ...]
    """Around each of `found_dots`."""
    revision: int
    """How often a correction was saved or withdrawn."""
    revised_by: str | None
    revised_at: datetime | None


class Correction(Body):
    """Every dot of one image. It changes no result."""

    result_id: Id
    revision: int = Field(ge=0, lt=2**31 - 1)
    """As it was read. If someone has saved since, the correction is refused."""
    dots: tuple[Point, ...] | None = Field(max_length=MAX_DOTS)
    """Null withdraws the correction."""
