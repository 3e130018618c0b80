"""Trainings, and the models that they make."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Literal, Union

from pydantic import Field, JsonValue

from cellwarden.assay import Strict, assays
from cellwarden.learning.card import Card
from cellwarden.platform.manifest import Digest, RelativeName, Text
from cellwarden.platform.rest.base import Body, Failure, Id, Name, Stored

GroupField = Literal["donor", "flask", "passage", "medium", "instrument"]
TrainingState = Literal["queued", "running", "done", "failed", "cancelled"]
Version = Annotated[int, Field(ge=1, lt=2**31)]
if TYPE_CHECKING:
    AnyCard = Card
else:
    AnyCard = Union[*(assay.training.card for assay in assays().values())]


class TrainingRequest(Body):
    """Train on the project's labelled samples, corrected images or graded tiles."""

    assay: Name
    group_by: GroupField | None
    """Samples that share this are never split between training and test."""
    protocol: Text | None = None
    """Needed only if the samples have several."""
    labels: tuple[Name, ...] = Field(default=(), max_length=1000)
    """Train on only these. Left empty, on the graded tiles if there are any, or else on all."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """Those of `cellwarden train` for this assay."""


class Training(Stored):
    assay: str
    protocol: str
    group_by: GroupField | None
    settings: dict[str, JsonValue]
    sample_count: int
    """Labelled samples, or corrected or graded images."""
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
    """The samples that one model could be trained on."""

    assay: str
    protocol: str
    labels: dict[str, int]
    """How many samples have each."""
    corrected_images: int
    graded_images: int = 0
    """These are a choice of their own, with no labels."""
    group_fields: tuple[GroupField, ...]
    """The fields that every one of them has."""

    def count(self, labels: Collection[str] = ()) -> int:
        """How much there is to learn from, with only these labels if any are given."""
        chosen = (count for name, count in self.labels.items() if name in labels or not labels)
        return self.corrected_images + self.graded_images + sum(chosen)


class Model(Stored):
    version: int
    """Counts a project's models from 1."""
    training_id: Id
    group_by: GroupField | None
    promoted: bool
    """Whether it serves the project's new samples of its assay and protocol."""
    card: AnyCard
    files: dict[RelativeName, Digest]
    """The folder that `--model` takes."""
    logs: dict[RelativeName, Digest]
    """For TensorBoard."""
    data_sha256: Digest
    """A JSON file that lists the results which it was trained on."""


class RolledBack(Strict):
    promoted: Model | None
    """The model that serves in its place, if one was promoted before it."""
