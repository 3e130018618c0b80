"""What a user may set when training."""

from typing import Literal

from pydantic import Field

from cellwarden.spheroids.paper.options import Study

METHODS = ("auto", "paper")


class Settings(Study):
    """What `cellwarden train spheroids` accepts, besides how to read the pictures."""

    method: Literal["auto", "paper"] = Field(
        default="auto",
        description="auto learns from shape and texture in seconds. paper trains the paper's "
        "network, which takes hours without a GPU.",
    )
    alive_above_percent: float | None = Field(
        default=None,
        gt=0,
        lt=100,
        description="Call a viability above this alive, and any other dead. If left out, the "
        "labels' own classes are used, or else the paper's three.",
    )
    label_column: str | None = Field(
        default=None,
        max_length=250,
        description="In a table of features, the column to learn. If left out, the first with "
        "classes, or else the one with viability.",
    )
