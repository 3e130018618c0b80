"""The grades that people give to the tiles of images, from which a model learns."""

from typing import Annotated

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.learning.agreement import Agreement
from cellwarden.platform.rest.base import Body, Id, Name

SKIPPED = "skipped"
"""In place of a grade: the tile teaches nothing, and is not offered to that grader again."""
MAX_TILES_AT_ONCE = 100


class TileRequest(Body):
    limit: int = Field(default=12, ge=1, le=MAX_TILES_AT_ONCE)
    sample: Id | None = Field(default=None, description="Only this measurement's tiles.")
    held: list[Annotated[str, Field(pattern=r"^[0-9a-f]{32}\.[\w-]{1,40}$")]] = Field(
        default_factory=list,
        max_length=MAX_TILES_AT_ONCE,
        description="Tiles that the caller has in hand, each as MEASUREMENT_ID.NAME.",
    )


class Tile(Strict):
    """Nothing in it tells what a model or another grader has said."""

    measurement_id: Id
    result_id: Id
    name: str
    picture: str
    """The tile and its surroundings, as a JPEG in a `data:` address."""
    box: tuple[float, float, float, float]
    """The tile's left, top, width and height, as shares of the picture's width and height."""


class Grades(Body):
    """The caller's own, for some tiles of one measurement. They change no result."""

    result_id: Id
    """The one whose tiles were shown."""
    grades: dict[Name, Name | None] = Field(min_length=1, max_length=20_000)
    """By the tile's name: a grade, "skipped", or null to withdraw either."""


class ModelBeside(Strict):
    version: int
    agreement: Agreement
    """Of the grades that it was trained on, with its held-out score beside each grader's."""


class Grading(Strict):
    """How far a project's graders have got with one assay, and how well they agree."""

    assay: str
    grades: dict[str, str]
    """Those to choose from, each with a sentence on how to know it."""
    images: int
    """With a grade."""
    consensus: dict[str, int]
    """How many tiles have each."""
    agreement: Agreement
    model: ModelBeside | None
    """The newest that several graders have taught."""
