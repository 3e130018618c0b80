"""What a model's card holds of its monitor, and what a result holds of the monitor's test."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.flow.fingerprint.card import Extent
from cellwarden.flow.framing import Framing

LIMIT = 1.0
"""The control chart's line. A run that scores above it raises an alert."""
FEWEST_REFERENCES = 5
FEWEST_PARTICLES = 200
"""In a run, whether it is a reference or is tested."""

Cause = Literal["new kind", "mix", "size", "focus", "lighting"]


class Reference(Strict):
    name: str
    particles: int
    score: float | None
    """Against the other references. None if they are too few."""


class Monitor(Strict):
    framing: Framing
    references: tuple[Reference, ...]
    extent: Extent
    """Of the map."""
    points: tuple[tuple[float, float], ...]
    """A sample of the references on the map, from which `densities.density` draws them."""
    warnings: tuple[str, ...] = ()
    """Sentences for whoever trains it."""


class Drift(Strict):
    """One run against the references."""

    score: float | None = Field(ge=0)
    """On the scale of `LIMIT`. None if there is no verdict, and the message says why."""
    alert: bool
    cause: Cause | None
    """Of an alert."""
    message: str
    """The verdict, in a sentence or two."""
    particles: int
    """How many were tested."""
