"""The model card: everything about a model but its weights."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, JsonValue

from cellwarden.assay import Strict


class Settings(Strict):
    """What a user may set when training."""

    method: str = Field(
        default="auto",
        description="auto compares the assay's quick candidates and keeps the best. "
        "Any other name trains that one method.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same model.")


class View(Strict):
    """A way of turning an analysis into a model's input; the assay knows it by name."""

    name: str
    parameters: dict[str, JsonValue] = {}


class Member(Strict):
    """One sample that a model was trained on."""

    name: str
    label: str
    group: str | None


class Score(Strict):
    """How well a method does on samples that it did not see."""

    accuracy: float
    """Of the most probable class, whether or not the sample would be called unknown."""
    accuracy_interval: tuple[float, float]
    balanced_accuracy: float
    log_loss: float
    refused: float
    """The share that would be called unknown."""
    confusion: tuple[tuple[int, ...], ...]
    """True class × predicted class, in the order of `classes`."""
    validation: str
    """How the samples were held out, in words."""
    independently_validated: bool


class Card(Strict):
    format_version: Literal[1] = 1
    code_version: str
    assay: str
    protocol: str
    classes: tuple[str, ...]
    simulated: bool
    """Whether every training sample was simulated."""
    settings: Settings
    method: str
    """The candidate that was kept."""
    candidates: dict[str, float]
    """Each candidate's cross-validated accuracy, which is a little flattering to the winner."""
    score: Score
    warnings: tuple[str, ...]
    view: View
    temperature: float
    """The logits are divided by this, which calibrates the probabilities."""
    gate_view: View
    gate_limit: float
    """A sample further than this from every class is unknown."""
    samples: tuple[Member, ...]
