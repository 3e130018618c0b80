"""Models that grade the tiles of an image, and learn from the grades that people give them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cellwarden.assay import Analysis
from cellwarden.learning.agreement import Agreement, Votes
from cellwarden.learning.contract import Example
from cellwarden.learning.side import Learning

MAX_GRADES = 20
"""How many different grades one model can learn."""


class Tile(NamedTuple):
    """What a person grades at one time. It carries no model's answer, which would sway them."""

    name: str
    """Safe in an address. Another analysis of the same image may give it to another place."""
    row: int
    column: int


class TilePicture(NamedTuple):
    jpeg: bytes
    """The tile and its surroundings."""
    box: tuple[float, float, float, float]
    """The tile's left, top, width and height, as shares of the picture's width and height."""


@dataclass(frozen=True)
class Graded:
    """An image with the grades of some of its tiles. Each tile teaches its consensus."""

    name: str
    analysis: Analysis[Any]
    """The one whose tiles were shown."""
    votes: Mapping[str, Votes]
    """By the tile's name. Ties belong here too."""
    group: str | None = None
    """With none, the image is a group of its own."""
    line: str | None = None
    """The cell line, by which the score is broken down."""


class FromGrades[ExampleT](Learning[ExampleT | Graded | Example]):
    """`train` takes graded images, and labelled ones too, whose label holds for every tile."""

    grades: Mapping[str, str]
    """The grades to offer, best first, each with a sentence on how to know it."""

    @abstractmethod
    def tiles(self, analysis: Analysis[Any]) -> Sequence[Tile]:
        """Those that can be graded, row by row. There may be none."""

    @abstractmethod
    def picture(self, analysis: Analysis[Any], tile: Tile) -> TilePicture:
        """Of one of `tiles`."""

    @abstractmethod
    def agreement(self, card: Any) -> Agreement | None:
        """Of the graders who taught a model, with its held-out score beside each one's.

        A model's answers in stored results are no such score, since it learned from those tiles.
        """
