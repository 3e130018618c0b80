"""What a user may set when training."""

from typing import Literal

from pydantic import Field

from cellwarden.colonies.paper.options import Study

METHODS = ("auto", "paper", "texture")


class Settings(Study):
    """What `cellwarden train colonies` accepts, besides how to read the images."""

    method: Literal["auto", "paper", "texture"] = Field(
        default="auto",
        description="paper is an SVM on the three features, and texture adds filters learned from "
        "your tiles. auto tries both, and keeps the better.",
    )
