"""Models that work on raw pixels, and learn from the dots that people put on them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Source
from cellwarden.learning.side import Learning

Point = tuple[float, float]
"""(x, y) in a field's pixels; (0, 0) is the middle of the top left one."""
FEWEST_FIELDS = 2
"""One to learn from, and one to hold out."""


class Field(Protocol):
    """What a user corrects at one time: an image, or a part of one."""

    @property
    def name(self) -> str: ...
    @property
    def width_px(self) -> int: ...
    @property
    def height_px(self) -> int: ...
    @property
    def dots(self) -> Numbers:
        """What the model found, as points."""

    @property
    def outlines(self) -> Numbers:
        """For each dot, the points around it."""

    def picture(self) -> bytes:
        """A JPEG or PNG file."""


class FromMarks[ExampleT](Learning[ExampleT]):
    @abstractmethod
    def fields(self, analysis: Analysis[Any]) -> Sequence[Field]:
        """No two have the same name."""

    @abstractmethod
    def corrected(
        self,
        source: Source,
        options: Any,
        analysis: Analysis[Any],
        dots: Mapping[str, Sequence[Point]],
        *,
        name: str,
        group: str | None,
    ) -> Sequence[ExampleT]:
        """An example for each field that `dots` names, with its pixels from the raw files."""
