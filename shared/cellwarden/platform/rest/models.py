"""Trainings, and the models that they make."""

from typing import Annotated, Literal

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.learning.classifier_card import ClassifierCard as Card
from cellwarden.learning.classifier_card import Settings
from cellwarden.platform.manifest import Digest, RelativeName, Text
from cellwarden.platform.rest.base import Body, Failure, Id, Name, Stored

GroupField = Literal["donor", "flask", "passage", "medium", "instrument"]
TrainingState = Literal["queued", "running", "done", "failed", "cancelled"]
Version = Annotated[int, Field(ge=1, lt=2**31)]


class TrainingRequest(Body):
    """Train on the latest results of the project's labelled samples."""

    assay: Name
    group_by: GroupField | None
    """Samples that share this are never split between training and test."""
    protocol: Text | None = None
    """Needed only if the labelled samples have several."""
    labels: tuple[Name, ...] = Field(default=(), max_length=1000)
    """Train on only these. Left empty, on all."""
    settings: Settings = Field(default_factory=Settings)


class Training(Stored):
    assay: str
    protocol: str
    group_by: GroupField | None
    settings: Settings
    sample_count: int
    started_by: str
    state: TrainingState
    share: float
    """How much is done, from 0 to 1."""
    step: str
    failure: Failure | None
    model_version: int | None

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class Trainable(Strict):
    """The labelled samples that one model could be trained on."""

    assay: str
    protocol: str
    labels: dict[str, int]
    """How many samples have each."""
    group_fields: tuple[GroupField, ...]
    """The fields that every one of them has."""


class Model(Stored):
    version: int
    """Counts a project's models from 1."""
    training_id: Id
    group_by: GroupField | None
    promoted: bool
    """Whether it judges the project's new samples of its assay and protocol."""
    card: Card
    files: dict[RelativeName, Digest]
    """The folder that `cellwarden classify` reads."""
    logs: dict[RelativeName, Digest]
    """For TensorBoard."""
    data_sha256: Digest
    """A JSON file that lists the results which it was trained on."""


class RolledBack(Strict):
    promoted: Model | None
    """The model that serves in its place, if one was promoted before it."""
