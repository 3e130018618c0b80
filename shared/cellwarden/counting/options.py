"""What a user may tell the counter and the simulator."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from cellwarden.assay import Strict
from cellwarden.images.options import ImageOptions

Layout = tuple[int, int]
"""A chip's rows and columns."""
STANDARD: Layout = (14, 38)
MAX_LINES = 100
MAX_SIMULATED_SPOTS = 1000


def layout(chip: str) -> Layout:
    """The rows and columns in a text such as 14x38."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", chip)
    if not match or not all(1 <= int(number) <= MAX_LINES for number in match.groups()):
        message = f"give ROWSxCOLUMNS, such as 14x38, each from 1 to {MAX_LINES}"
        raise PydanticCustomError("chip", message)
    return int(match[1]), int(match[2])


def written(chip: Layout) -> str:
    return f"{chip[0]}x{chip[1]}"


ChipText = Annotated[str, AfterValidator(lambda chip: written(layout(chip)))]


class Options(ImageOptions):
    """Everything that `cellwarden count` accepts."""

    chip: ChipText | None = Field(
        default=None,
        description="ROWSxCOLUMNS of a stitched chip, or of a folder with one image a spot. "
        "A stitched 14x38 chip is recognised without it.",
    )
    diameter_px: float | None = Field(
        default=None, ge=3, le=500, description="A cell's diameter. Found if left out."
    )
    target: float | None = Field(
        default=None,
        ge=1,
        le=1e7,
        description="The cells meant to be on a spot. Without it there is no pass or fail.",
    )
    tolerance_percent: float = Field(
        default=15, ge=1, le=100, description="How far the mean may be from the target."
    )
    spot_tolerance_percent: float | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="How far one spot may be from the target. "
        "If left out, the tolerance plus what chance adds.",
    )
    max_cv_percent: float | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="The largest CV between spots. "
        "If left out, what chance gives at the target, with 15% from other causes.",
    )
    max_bad_spots: int = Field(
        default=0, ge=0, description="How many spots may be empty, off target or untrusted."
    )

    @field_validator("spot_tolerance_percent", "max_cv_percent", "max_bad_spots")
    @classmethod
    def _has_a_target(cls, limit: float | None, given: ValidationInfo) -> float | None:
        if limit and given.data.get("target") is None:
            raise PydanticCustomError("target", "give --target too, or there is no pass or fail")
        return limit


class Simulation(Strict):
    """Everything that `cellwarden simulate counting` accepts."""

    seed: int = Field(default=0, ge=0, description="The same seed gives the same files.")
    cells: int = Field(
        default=90, ge=0, le=300, description="The cells on a spot; on a chip, their mean."
    )
    chip: ChipText | None = Field(
        default=None, description="ROWSxCOLUMNS: write stitched chips in place of single spots."
    )
    seeding_cv_percent: float = Field(
        default=5, ge=0, le=50, description="How much a chip's spots vary beyond chance."
    )
    trend: Literal["row", "column"] = Field(
        default="column", description="Along which of the two the seeding drifts."
    )
    trend_percent: float = Field(
        default=0, ge=-100, le=100, description="The drift from first to last, of the mean."
    )
    empty_spots: int = Field(default=0, ge=0, description="Spots that the dispenser missed.")
    outlying_spots: int = Field(
        default=0, ge=0, description="Spots with twice or a quarter of the cells, in turn."
    )
    margin_px: int = Field(default=0, ge=0, le=1024, description="The border around a chip.")
    rotation_deg: float = Field(
        default=0, ge=-4, le=4, description="How far a chip is turned, clockwise."
    )

    @field_validator("chip")
    @classmethod
    def _fits_in_memory(cls, chip: str | None) -> str | None:
        if chip and layout(chip)[0] * layout(chip)[1] > MAX_SIMULATED_SPOTS:
            raise PydanticCustomError("chip", f"at most {MAX_SIMULATED_SPOTS} spots are simulated")
        return chip
