"""What a user may tell the analysis and the simulator."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.images.options import ImageOptions


class Options(ImageOptions):
    """Everything that `cellwarden colonies` accepts."""

    day: float | None = Field(
        default=None,
        ge=0,
        le=10_000,
        description="The culture's age in days, for its trend. If left out, it is read from a "
        "name such as well-A1_day3.tif.",
    )
    culture: str | None = Field(
        default=None,
        min_length=1,
        max_length=100,
        coerce_numbers_to_str=True,
        description="The culture's name. If left out, it is what precedes the day in the name.",
    )


class Simulation(Strict):
    """Everything that `cellwarden simulate colonies` accepts."""

    seed: int = Field(default=0, ge=0, description="The same seed gives the same files.")
    line: Literal["A", "B", "C"] | None = Field(
        default=None, description="The cell line. If left out, each in turn."
    )
    um_per_px: float = Field(default=0.5, ge=0.15, le=5, description="The width of a pixel in µm.")
    width_px: int = Field(default=1200, ge=100, le=4096, description="Of the image.")
    height_px: int = Field(default=900, ge=100, le=4096, description="Of the image.")
    confluence: float = Field(
        default=0.75, ge=0, le=1, description="The share of the dish that cells cover."
    )
    grade: Literal["good", "moderate", "poor"] | None = Field(
        default=None, description="One grade for every cell. If left out, patches of all three."
    )
    days: int | None = Field(
        default=None,
        ge=2,
        le=30,
        description="Follow each culture for this many days, an image a day, as it grows and "
        "starts to differentiate.",
    )
